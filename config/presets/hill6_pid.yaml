# Tuned on hill6, with the ellipse and the star.
/**:
  ros__parameters:
    jacobian_pid:
      feedforward: 1.0
      lead: 0.09
      noise: 0.08
      ridge: 0.0007
      proportional: 0.139
      integral: 1.91
      derivative: 0.0738
      damping: 0.025
      lift: 1.0
      smoothing: 0.00612
