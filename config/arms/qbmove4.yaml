# Four qbmoves under gravity: a redundant arm for reaching in three dimensions.
kind: qbmove
stack: ilc
urdf: ../../urdf/qbmove4.urdf
hand: hand
settle: 3
preset: 0.55
damping: 0.1
friction: 0.01
output_low: [-2.4, -1.6, -2.2, -2.2]
output_high: [2.4, 1.2, 2.2, 2.2]
path_center: [0, 0.2, -0.8, -0.4]
path_size: 0.4

force_field: {constant: [0.3, 0, 0, 0], stiffness: [0.2, 0.2, 0.1, 0], cubic: [0.1, 0.1, 0.1, 0]}
viscous_field: {damping: [0.1, 0.1, 0.1, 0.1]}
springs: {stiffness: [0.3, 0.3, 0.3, 0.3]}
