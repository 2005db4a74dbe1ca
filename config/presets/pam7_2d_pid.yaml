# Tuned on pam7, with the ellipse and the star.
/**:
  ros__parameters:
    jacobian_pid:
      proportional: 0.25
      integral: 2.54
      derivative: -0.0104
      feedforward: 1.05
      lead: 0.555
      damping: 0.00381
      lift: 0.0
      noise: 0.0532
      ridge: 0.0007
      smoothing: 0.0499
