# Tuned on hill6, with the ellipse and the star.
/**:
  ros__parameters:
    warmup_seconds: 30
    inverse:
      horizons: [1, 2, 3, 4, 5, 6, 7, 8]
      lags: 2
      horizon_weight: 0.735
      ridge: 0.066
      noise: 0.0303
      warmup_noise: 0.0745
      context_weight: 0.157
      cosine_weight: 0.72
