# From a coordinate search on a random path, for the least error that does not shake the arm.
ilc:
  ros__parameters:
    pid: {kp: 5.6, ki: 5.7, kd: 0.2}
