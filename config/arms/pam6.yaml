# Six joints and twelve McKibben muscles behind slow valves, watched by a noisy marker.
kind: muscle
stack: babble
urdf: ../../urdf/arm6.urdf
hand: hand
period: 0.1
law: mckibben
dead_time: 0.1
sensors: [pressure]
noise: {marker: 0.001, pressure: 0.005}
output_low: [-0.45, -0.55, -0.72]
output_high: [0.65, 0.55, -0.1]
path_center: [0.13, 0, -0.55]
path_size: 0.15

joints:
  - {name: shoulder_roll, spring: 1, damping: 0.25, stop_spring: 40}
  - {name: shoulder_pitch, spring: 1, damping: 0.25, stop_spring: 40}
  - {name: elbow_roll, spring: 1.5, damping: 0.1, stop_spring: 20}
  - {name: elbow_pitch, spring: 1.5, damping: 0.1, stop_spring: 20}
  - {name: wrist_roll, spring: 0.5, damping: 0.015, stop_spring: 4}
  - {name: wrist_pitch, spring: 0.5, damping: 0.015, stop_spring: 4}

# Four muscles cross each universal joint, 90 degrees apart. No two valves are alike.
muscles:
  - name: shoulder_front
    route:
      - {link: base, at: [0.057449, 0, -0.01999]}
      - {link: upper_arm, at: [0.06, 0, -0.12]}
    radius: 0.0035
    braid_length: 0.28
    fill_time: 0.2
    vent_time: 0.3
  - name: shoulder_left
    route:
      - {link: base, at: [0.004794, 0.06, 0.008776]}
      - {link: upper_arm, at: [0, 0.06, -0.12]}
    radius: 0.0035
    braid_length: 0.28
    fill_time: 0.22026
    vent_time: 0.3304
  - name: shoulder_back
    route:
      - {link: base, at: [-0.047861, 0, 0.037541]}
      - {link: upper_arm, at: [-0.06, 0, -0.12]}
    radius: 0.0035
    braid_length: 0.28
    fill_time: 0.17012
    vent_time: 0.25517
  - name: shoulder_right
    route:
      - {link: base, at: [0.004794, -0.06, 0.008776]}
      - {link: upper_arm, at: [0, -0.06, -0.12]}
    radius: 0.0035
    braid_length: 0.28
    fill_time: 0.22381
    vent_time: 0.33572
  - name: elbow_front
    route:
      - {link: upper_arm, at: [0.01555, 0, -0.231811]}
      - {link: forearm, at: [0.05, 0, -0.1]}
    radius: 0.003
    braid_length: 0.24
    fill_time: 0.19477
    vent_time: 0.29216
  - name: elbow_left
    route:
      - {link: upper_arm, at: [-0.00713, 0.05, -0.276371]}
      - {link: forearm, at: [0, 0.05, -0.1]}
    radius: 0.003
    braid_length: 0.24
    fill_time: 0.1839
    vent_time: 0.27585
  - name: elbow_back
    route:
      - {link: upper_arm, at: [-0.029809, 0, -0.320932]}
      - {link: forearm, at: [-0.05, 0, -0.1]}
    radius: 0.003
    braid_length: 0.24
    fill_time: 0.22897
    vent_time: 0.34345
  - name: elbow_right
    route:
      - {link: upper_arm, at: [-0.00713, -0.05, -0.276371]}
      - {link: forearm, at: [0, -0.05, -0.1]}
    radius: 0.003
    braid_length: 0.24
    fill_time: 0.17337
    vent_time: 0.26006
  - name: wrist_front
    route:
      - {link: forearm, at: [0.022655, 0, -0.233066]}
      - {link: palm, at: [0.028, 0, -0.05]}
    radius: 0.002
    braid_length: 0.14
    fill_time: 0.2103
    vent_time: 0.31545
  - name: wrist_left
    route:
      - {link: forearm, at: [-0.001918, 0.028, -0.24649]}
      - {link: palm, at: [0, 0.028, -0.05]}
    radius: 0.002
    braid_length: 0.14
    fill_time: 0.21144
    vent_time: 0.31716
  - name: wrist_back
    route:
      - {link: forearm, at: [-0.02649, 0, -0.259914]}
      - {link: palm, at: [-0.028, 0, -0.05]}
    radius: 0.002
    braid_length: 0.14
    fill_time: 0.17283
    vent_time: 0.25925
  - name: wrist_right
    route:
      - {link: forearm, at: [-0.001918, -0.028, -0.24649]}
      - {link: palm, at: [0, -0.028, -0.05]}
    radius: 0.002
    braid_length: 0.14
    fill_time: 0.22863
    vent_time: 0.34294
