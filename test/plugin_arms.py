"""Small arms for `module:Class`, sound and unsound."""

import time

import numpy as np


class Springs:
    """Two outputs in odd units behind a lag, with a constant sensor and a marker that blinks."""

    simulated = True
    actuators = ("a", "b", "c")
    outputs = ("u", "v")
    low, high, rest = np.full(3, 100.0), np.full(3, 500.0), np.full(3, 250.0)
    period = 0.1

    def __init__(self):
        self.steps, self.pressure, self.position = 0, self.rest.copy(), np.zeros(2)

    def step(self, command):
        self.steps += 1
        self.pressure += 0.5 * (command - self.pressure)
        pull = np.array([[1.0, -1.0, 0.2], [0.3, 0.5, -1.0]]) @ (self.pressure - self.rest)
        self.position += 0.4 * (400 * np.tanh(pull / 400) - self.position)
        outputs = self.position + 1000 if self.steps % 37 else np.full(2, np.nan)
        return outputs, np.append(self.pressure, 7.0)


class Slow(Springs):
    rate_limit = 100.0


class Real(Springs):
    simulated = False

    def step(self, command):
        raise AssertionError("a real arm was moved")


class BrokenLimit(Springs):
    @property
    def rate_limit(self):
        return self.misspelt


class Failing(Springs):
    """Goes wrong, as `fail` says, after there is a model."""

    def step(self, command):
        answer = super().step(command)
        return self.fail(*answer) if self.steps > 200 else answer


class Raises(Failing):
    def fail(self, outputs, sensors):
        raise RuntimeError("hose\nburst")


class WrongShape(Failing):
    def fail(self, outputs, sensors):
        return outputs[:1], sensors


class Blind(Failing):
    def fail(self, outputs, sensors):
        return outputs * np.nan, sensors


class Hangs(Failing):
    def fail(self, outputs, sensors):
        time.sleep(1000)
