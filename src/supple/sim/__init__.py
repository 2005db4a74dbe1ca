"""Simulated arms: a URDF skeleton in PyBullet, moved by a model of its actuators."""
