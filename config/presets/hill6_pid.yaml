# Tuned on hill6, with the ellipse and the star.
/**:
  ros__parameters:
    jacobian_pid:
      proportional: 0.117
      integral: 1.25
      derivative: 0.0772
      feedforward: 0.984
      lead: 0.0993
      damping: 0.0148
      lift: 0.552
      noise: 0.0793
      ridge: 0.000738
      smoothing: 0.0681
