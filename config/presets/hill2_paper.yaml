# Column "Sim1" of Table I in Hartmann et al. (2012), and our tuning of what it leaves out.
/**:
  ros__parameters:
    babble_seconds: 1014.06  # 16,000 steps, after 901 of warm-up and stage 1
    step: {seconds: 0.06, delay: 1}
    kernel: {points: 800, iterations: 20, offset_relevance: 0.11}
    echo: {seconds: 0.03, units: 200, spectral_radius: 0.7, sensor_gain: 0.3, command_gain: 0.03}
    experts: {capacity: 800, count: 5, blend: 3, min_closeness: 0.7}
    action:
      lift: 1
      relax: 1
      spread: 0.27
      spread_hold: 4
      noise: 0.3
      noise_share: 0.8
      noise_hold: 1
      reach: 1
      lead: 1
