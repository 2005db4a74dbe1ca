# Tuned on pam6, with the ellipse and the star.
/**:
  ros__parameters:
    warmup_seconds: 38.9
    inverse:
      horizon_weight: 0.95
      ridge: 0.0235
      noise: 0.0276
      warmup_noise: 0.0976
      context_weight: 0.12
      length_scale: 13.2
      cosine_weight: 0.414
      reservoir_weight: 0.0502
      lift: 0.0528
      lags: 4
