"""Invert a linear prediction: the commands that best give the wanted displacements."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dposv

from supple.arm import Matrix, Vector
from supple.parameters import param


@dataclass
class InversionParams:
    effort: float = param(0.015, "Penalty on commands that move nothing.", "", 1e-6, 100, live=True)
    useful_effort: float = param(0.12, "Share of it on those that do.", "", 0, 1, live=True)
    smoothness: float = param(0.004, "Penalty on changes of command.", "", 0, 100, live=True)
    integral: float = param(0.3, "Gain on the summed tracking error.", "1/s", 0, 10, live=True)


def invert(
    gain: Matrix, wanted: Vector, last: Vector, low: Vector, high: Vector, params: InversionParams
) -> Matrix:
    """Return the commands (steps, actuators) within `low` and `high`."""
    actuators = len(last)
    steps = len(gain) // actuators
    total = gain.reshape(steps, actuators, steps, -1).sum(axis=(0, 2))
    useful = total @ np.linalg.solve(total.T @ total + 1e-9 * np.eye(total.shape[1]), total.T)
    effort = params.effort * (np.eye(actuators) - (1 - params.useful_effort) * useful)
    hessian = gain @ gain.T
    blocks, step, eye = (
        hessian.reshape(steps, actuators, steps, actuators),
        np.arange(steps),
        np.eye(actuators),
    )
    blocks[step, :, step] += effort + 2 * params.smoothness * eye
    blocks[-1, :, -1] -= params.smoothness * eye
    blocks[step[1:], :, step[:-1]] -= params.smoothness * eye
    blocks[step[:-1], :, step[1:]] -= params.smoothness * eye
    slope = gain @ wanted
    slope[:actuators] += params.smoothness * last
    low, high = np.tile(low, steps), np.tile(high, steps)
    pin, pinned_at = np.zeros((2, len(gain)))
    for _ in range(3):
        commands = dposv(hessian + np.diag(pin), slope + pin * pinned_at)[1]
        outside = ((commands < low) | (commands > high)) & (pin == 0)
        if not outside.any():
            break
        pin[outside], pinned_at[outside] = 1e3, commands.clip(low, high)[outside]
    return commands.clip(low, high).reshape(steps, actuators)
