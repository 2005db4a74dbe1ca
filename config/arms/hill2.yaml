# The simple arm of Hartmann et al. (2012): one universal joint and four Hill muscles (their eq. 7).
# The hand moves on a sphere, so only x and y are tracked.
extends: hill6
urdf: ../../urdf/arm2.urdf
outputs: [x, y]
output_low: [-0.35, -0.35]
output_high: [0.35, 0.35]
path_center: [0, 0]
path_size: 0.15

joints:
  - {name: roll, spring: 1, damping: 0.15, stop_spring: 40}
  - {name: pitch, spring: 1, damping: 0.15, stop_spring: 40}

muscles:
  - name: front
    route:
      - {link: base, at: [0.06, 0, -0.19]}
      - {link: limb, at: [0.06, 0, -0.12]}
  - name: left
    route:
      - {link: base, at: [0, 0.06, -0.19]}
      - {link: limb, at: [0, 0.06, -0.12]}
  - name: back
    route:
      - {link: base, at: [-0.06, 0, -0.19]}
      - {link: limb, at: [-0.06, 0, -0.12]}
  - name: right
    route:
      - {link: base, at: [0, -0.06, -0.19]}
      - {link: limb, at: [0, -0.06, -0.12]}
