# From a coordinate search on a random path, for the least error that does not shake the arm.
ilc:
  ros__parameters:
    pid: {kp: 0.7, ki: 2, kd: 0.05}
