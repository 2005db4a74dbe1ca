# Three pneumatic muscles, each across both segments, and a camera that looks up at the tip.
#   supple run examples/tentacle/tentacle.yaml
urdf: tentacle.urdf.xacro
hand: tip
outputs: [x, y]
period: 0.05
law: mckibben
dead_time: 0.05
sensors: [pressure]
noise: {marker: 0.0005, pressure: 0.005}
output_low: [-0.3, -0.3]
output_high: [0.3, 0.3]
path_center: [0, 0]
path_size: 0.08

joints:
  - {name: upper_roll, spring: 6, damping: 0.4}
  - {name: upper_pitch, spring: 6, damping: 0.4}
  - {name: lower_roll, spring: 6, damping: 0.1}
  - {name: lower_pitch, spring: 6, damping: 0.1}

muscles:
  - name: front
    braid_length: 0.3
    radius: 0.004
    route:
      - {link: base, at: [0.04, 0, 0.05]}
      - {link: upper, at: [0.04, 0, -0.2]}
      - {link: lower, at: [0.04, 0, -0.05]}
  - name: left
    braid_length: 0.3
    radius: 0.004
    route:
      - {link: base, at: [-0.02, 0.035, 0.05]}
      - {link: upper, at: [-0.02, 0.035, -0.2]}
      - {link: lower, at: [-0.02, 0.035, -0.05]}
  - name: right
    braid_length: 0.3
    radius: 0.004
    route:
      - {link: base, at: [-0.02, -0.035, 0.05]}
      - {link: upper, at: [-0.02, -0.035, -0.2]}
      - {link: lower, at: [-0.02, -0.035, -0.05]}
