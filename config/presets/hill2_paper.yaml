/**:
  ros__parameters:
    babble_seconds: 1014.06
    step: {seconds: 0.06, delay: 1}
    kernel: {points: 800, iterations: 20}
    echo: {seconds: 0.03, units: 200, spectral_radius: 0.7, sensor_gain: 0.3}
    experts: {capacity: 800, count: 5, blend: 3, min_closeness: 0.7}
    action: {relax: 1, spread: 0.27, spread_hold: 4, noise: 0.3, noise_share: 0.8, noise_hold: 1, lead: 1, learn_on_path: false}
