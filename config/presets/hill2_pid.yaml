# Tuned on hill2, with the ellipse and the star.
/**:
  ros__parameters:
    jacobian_pid:
      proportional: 0.00222
      integral: 1.64
      derivative: 0.129
      feedforward: 0.981
      lead: 0.0179
      damping: 0.0852
      lift: 0.0
      noise: 0.0392
      ridge: 0.000443
      smoothing: 0.0322
