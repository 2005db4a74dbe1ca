# Tuned on hill2, with the ellipse and the star.
/**:
  ros__parameters:
    warmup_seconds: 30
    inverse:
      horizons: [1, 2, 3, 4, 5, 6, 7, 8]
      lags: 2
      horizon_weight: 1.63
      ridge: 0.0289
      noise: 0.0242
      warmup_noise: 0.0752
      context_weight: 0.221
      cosine_weight: 0.33
