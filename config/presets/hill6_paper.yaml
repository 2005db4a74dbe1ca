# Column "Sim2" of Table I in Hartmann et al. (2012), and our tuning of what it leaves out.
/**:
  ros__parameters:
    babble_seconds: 1842.12  # 30,000 steps, after 702 of warm-up and stage 1
    step: {seconds: 0.06, delay: 2}
    kernel: {points: 600, iterations: 3, state_relevance: 0.5, offset_relevance: 0.05}
    echo: {seconds: 0.03, units: 180, spectral_radius: 0.6, sensor_gain: 0.3, command_gain: 0.03}
    experts: {capacity: 1500, count: 25, blend: 3, min_closeness: 0.3, closeness_power: 10}
    action:
      substitute: false
      lift: 1
      relax: 1
      spread: 0.27
      spread_hold: 4
      noise: 0.33
      noise_share: 0.8
      noise_hold: 1
      reach: 1.5
      lead: 2
      gain: 1.7
