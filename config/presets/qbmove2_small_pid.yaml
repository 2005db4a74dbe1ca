# From a coordinate search on a random path, for the least error that does not shake the arm.
ilc:
  ros__parameters:
    pid: {kp: 2, ki: 22, kd: 0.14}
