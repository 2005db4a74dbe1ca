# Tuned on pam7, with the ellipse and the star.
/**:
  ros__parameters:
    warmup_seconds: 35
    inverse:
      horizon_weight: 0.952
      ridge: 0.492
      noise: 0.0474
      warmup_noise: 0.138
      context_weight: 0.277
