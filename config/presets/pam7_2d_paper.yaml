# Column "Real" of Table I in Hartmann et al. (2012), and our tuning of what it leaves out.
/**:
  ros__parameters:
    babble_seconds: 2050.6  # 20,000 steps, after 506 of warm-up and stage 1
    step: {seconds: 0.1, delay: 6}
    kernel: {points: 400}
    echo: {seconds: 0.05, units: 200, spectral_radius: 0.7}
    experts: {capacity: 1100, count: 10, blend: 3, min_closeness: 0.35}
    action: {lift: 1, relax: 1, spread: 0.35, lead: 5, gain: 1.4, path_steps: 1600}
