"""Control and planning algorithms: arrays in, arrays out. No ROS, PyBullet or files."""
