"""Exploration noise."""

import numpy as np

from supple.arm import Vector


class SmoothNoise:
    """Ornstein-Uhlenbeck noise that starts at 0 and settles to a standard deviation of 1.

    Args:
        correlation: its correlation time, in ticks.
    """

    def __init__(self, size: int, correlation: float, rng: np.random.Generator) -> None:
        self._keep, self._rng = float(np.exp(-1 / max(correlation, 1e-9))), rng
        self._value = np.zeros(size)

    def draw(self) -> Vector:
        fresh = self._rng.standard_normal(len(self._value))
        self._value = self._keep * self._value + np.sqrt(1 - self._keep**2) * fresh
        return self._value
