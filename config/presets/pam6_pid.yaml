# Tuned on pam6, with the ellipse and the star.
/**:
  ros__parameters:
    jacobian_pid:
      proportional: 0.11
      integral: 1.74
      derivative: 0.0192
      feedforward: 1.11
      lead: 0.607
      damping: 0.0243
      lift: 0.324
      noise: 0.096
      ridge: 0.000258
      smoothing: 0.05
