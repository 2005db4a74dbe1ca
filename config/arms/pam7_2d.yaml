# pam7 as a camera above it sees it: the hand's height is neither measured nor controlled.
extends: pam7
outputs: [x, y]
output_low: [-0.1, -0.55]
output_high: [0.65, 0.45]
path_center: [0.34, -0.02]
