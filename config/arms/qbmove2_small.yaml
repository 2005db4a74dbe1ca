# The bench arm of Angelini et al. (2020), with 0.1 m links. Friction and loads are assumed.
extends: qbmove2
urdf: ../../urdf/qbmove2_small.urdf
damping: 0.05
friction: 0.01

force_field: {constant: [0.314, 0], stiffness: [0.2, 0.04], cubic: [0.1, 0.1]}
viscous_field: {constant: [-0.015, 0.015], damping: [0.05, 0.05]}
springs: {stiffness: [0.15, 0.15]}
