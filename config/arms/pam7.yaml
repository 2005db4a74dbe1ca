# A human-like arm: 7 joints and 17 McKibben muscles with pressure and tension sensors.
# Hartmann et al. (2012) give only these counts, so the layout is our own approximation.
# Dead time, friction and noise are those of pam6, and the valves are as slow and as uneven.
extends: pam6
urdf: ../../urdf/arm7.urdf
sensors: [pressure, tension]
noise: {marker: 0.001, pressure: 0.005, tension: 0.5}
output_low: [-0.1, -0.55, -0.68]
output_high: [0.65, 0.45, 0]
path_center: [0.34, -0.02, -0.41]
path_size: 0.15

joints:
  - {name: shoulder_flexion, spring: 1, damping: 0.25, stop_spring: 40}
  - {name: shoulder_abduction, spring: 1, damping: 0.25, stop_spring: 40}
  - {name: shoulder_rotation, spring: 1, damping: 0.1, stop_spring: 20}
  - {name: elbow_flexion, spring: 1, damping: 0.1, stop_angle: 0.9, stop_spring: 20}
  - {name: forearm_pronation, spring: 0.2, damping: 0.015, stop_spring: 2}
  - {name: wrist_flexion, spring: 0.5, damping: 0.015, stop_spring: 4}
  - {name: wrist_deviation, spring: 0.5, damping: 0.015, stop_angle: 0.6, stop_spring: 4}

muscles:
  # Shoulder
  - name: deltoid_front
    route:
      - {link: base, at: [0.06, 0.01, 0.01]}
      - {link: upper_arm, at: [0.03, 0, -0.14]}
    radius: 0.0035
    braid_length: 0.28
    fill_time: 0.202
    vent_time: 0.303
  - name: deltoid_side
    route:
      - {link: base, at: [0, -0.06, 0.01]}
      - {link: upper_arm, at: [0, -0.03, -0.14]}
    radius: 0.004
    braid_length: 0.28
    fill_time: 0.223
    vent_time: 0.334
  - name: deltoid_back
    route:
      - {link: base, at: [-0.06, -0.01, 0.01]}
      - {link: upper_arm, at: [-0.025, 0, -0.14]}
    radius: 0.003
    braid_length: 0.28
    fill_time: 0.171
    vent_time: 0.257
  - name: pectoralis
    route:
      - {link: base, at: [0.06, 0.14, -0.02]}
      - {link: upper_arm, at: [0.015, 0.01, -0.07]}
    radius: 0.003
    braid_length: 0.28
    fill_time: 0.227
    vent_time: 0.34
  - name: latissimus
    route:
      - {link: base, at: [-0.05, 0.14, -0.14]}
      - {link: upper_arm, at: [-0.01, 0.01, -0.06]}
    radius: 0.0025
    braid_length: 0.28
    fill_time: 0.197
    vent_time: 0.295
  - name: subscapularis
    route:
      - {link: base, at: [0.045, 0.15, 0]}
      - {link: upper_arm, at: [0.045, 0, -0.01]}
    radius: 0.0035
    braid_length: 0.24
    fill_time: 0.185
    vent_time: 0.278
  - name: infraspinatus
    route:
      - {link: base, at: [-0.045, 0.15, 0]}
      - {link: upper_arm, at: [-0.045, 0, -0.01]}
    radius: 0.0035
    braid_length: 0.24
    fill_time: 0.232
    vent_time: 0.348
  # Shoulder and elbow; the biceps also turns the forearm.
  - name: biceps
    route:
      - {link: base, at: [0.035, 0, 0.01]}
      - {link: upper_arm, at: [0.04, 0, -0.1]}
      - {link: radius, at: [0.012, 0.01, -0.05]}
    radius: 0.0035
    braid_length: 0.32
    fill_time: 0.174
    vent_time: 0.262
  - name: triceps_long
    route:
      - {link: base, at: [-0.025, 0.01, -0.01]}
      - {link: upper_arm, at: [-0.04, 0, -0.12]}
      - {link: ulna, at: [-0.025, 0, 0.035]}
    radius: 0.0025
    braid_length: 0.32
    fill_time: 0.213
    vent_time: 0.319
  # Elbow
  - name: brachialis
    route:
      - {link: upper_arm, at: [0.02, 0, -0.12]}
      - {link: ulna, at: [0.012, 0, -0.045]}
    radius: 0.004
    braid_length: 0.24
    fill_time: 0.214
    vent_time: 0.321
  - name: triceps_short
    route:
      - {link: upper_arm, at: [-0.02, -0.015, -0.1]}
      - {link: ulna, at: [-0.025, 0, 0.035]}
    radius: 0.003
    braid_length: 0.24
    fill_time: 0.174
    vent_time: 0.261
  # Forearm; the pronator also crosses the elbow.
  - name: pronator
    route:
      - {link: upper_arm, at: [0.015, 0.04, -0.29]}
      - {link: radius, at: [0.028, -0.01, -0.1]}
    radius: 0.002
    braid_length: 0.14
    fill_time: 0.232
    vent_time: 0.347
  - name: supinator
    route:
      - {link: ulna, at: [0.02, -0.04, -0.01]}
      - {link: radius, at: [0.028, 0.01, -0.09]}
    radius: 0.002
    braid_length: 0.14
    fill_time: 0.186
    vent_time: 0.28
  # Wrist
  - name: flexor_radialis
    route:
      - {link: radius, at: [0.02, 0.02, -0.08]}
      - {link: palm, at: [0.022, 0.02, -0.03]}
    radius: 0.0022
    braid_length: 0.14
    fill_time: 0.195
    vent_time: 0.293
  - name: flexor_ulnaris
    route:
      - {link: radius, at: [-0.02, 0.02, -0.08]}
      - {link: palm, at: [-0.022, 0.02, -0.03]}
    radius: 0.0018
    braid_length: 0.14
    fill_time: 0.227
    vent_time: 0.341
  - name: extensor_radialis
    route:
      - {link: radius, at: [0.02, -0.02, -0.08]}
      - {link: palm, at: [0.022, -0.02, -0.03]}
    radius: 0.0022
    braid_length: 0.14
    fill_time: 0.171
    vent_time: 0.257
  - name: extensor_ulnaris
    route:
      - {link: radius, at: [-0.02, -0.02, -0.08]}
      - {link: palm, at: [-0.022, -0.02, -0.03]}
    radius: 0.0018
    braid_length: 0.14
    fill_time: 0.222
    vent_time: 0.333
