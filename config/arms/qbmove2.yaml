# The simulated arm of Angelini et al. (2020): two qbmoves and 0.5 m links in a level plane.
kind: qbmove
stack: ilc
urdf: ../../urdf/qbmove2.urdf
hand: hand
preset: 0.45
damping: 1.2
output_low: [-2.4, -2.4]
output_high: [2.4, 2.4]
path_center: [0.785, 0.785]

# The paper's two fields (section 5.1.1), and springs that pull towards zero.
force_field: {constant: [3.14159, 0], stiffness: [2, 0.4], cubic: [1, 1]}
viscous_field: {constant: [-0.15, 0.15], damping: [0.5, 0.5]}
springs: {stiffness: [0.5, 0.5]}
