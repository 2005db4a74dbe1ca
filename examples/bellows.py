"""An arm as a Python class: three bellows bend a trunk, and a camera watches its tip.

supple run examples/bellows.py:Bellows
"""

import numpy as np


class Bellows:
    simulated = True  # without this line the arm counts as real, and `supple run` refuses it
    actuators = ("north", "southwest", "southeast")
    outputs = ("x", "y")  # m
    low, high, rest = np.zeros(3), np.full(3, 200.0), np.full(3, 80.0)  # kPa
    period = 0.05  # s

    # Optional.
    sensor_names = ("north_kpa", "southwest_kpa", "southeast_kpa")
    output_low, output_high = (-0.15, -0.15), (0.15, 0.15)
    path_center, path_size = (0.0, 0.0), 0.05

    def __init__(self):
        self.pressure = self.rest.copy()
        self.tip = np.zeros(2)

    def step(self, command):
        """Hold the command for one period; return the outputs and the sensors."""
        self.pressure += 0.2 * (command - self.pressure)
        push = np.array([[0.0, 0.87, -0.87], [-1.0, 0.5, 0.5]]) @ self.pressure
        self.tip += 0.3 * (0.15 * np.tanh(push / 150) - self.tip)
        return self.tip.copy(), self.pressure.copy()
