"""Invert a linear prediction: the commands that best give the wanted outputs."""

from dataclasses import dataclass

import numpy as np

from supple.arm import Matrix, Vector
from supple.parameters import param

_ROUNDS = 4  # of pinning the commands that leave their range
_SLACK = 0.01


@dataclass
class InversionParams:
    horizon: int = param(11, "Steps planned beyond the dead time.", "", 2, 40)
    effort: float = param(0.04, "Penalty on commands that move nothing.", "", 1e-6, 100, live=True)
    useful_effort: float = param(0.0001, "Penalty on those that do.", "", 1e-6, 100, live=True)
    smoothness: float = param(0.002, "Penalty on changes of command.", "", 0, 100, live=True)
    steadiness: float = param(0.005, "Penalty on changes of plan.", "", 0, 100, live=True)
    caution: float = param(
        1.0, "Growth of all these with the GP's variance.", "", 0, 100, live=True
    )
    revision: float = param(
        0.025, "Larger changes of plan raise the smoothness.", "command ranges", 1e-4, 1, live=True
    )
    taper: float = param(0.95, "Share of that penalty kept at each later step.", "", 0, 1)


def invert(
    gain: Matrix,
    wanted: Vector,
    plan: Matrix,
    last: Vector,
    bounds: tuple[Matrix, Matrix],
    synergies: Matrix,
    params: InversionParams,
    weight: float = 1.0,
) -> Matrix:
    """The commands (steps, actuators) that bring `gain @ commands.ravel()` nearest to `wanted`.

    The problem is solved in its dual, whose size is that of `wanted`, so that many actuators
    cost little more than few.

    Args:
        plan: (steps, actuators), the former plan, and `last`: (actuators,), the command before it.
        bounds: the lowest and highest of each command, (steps, actuators).
        synergies: (actuators, outputs), the orthonormal patterns of command that are useful.
        weight: a factor on every penalty.
    """
    steps, actuators = plan.shape
    change = np.eye(steps) - np.eye(steps, k=-1)
    # The end of the former plan was a guess, so it binds least.
    steadiness = params.steadiness * params.taper ** np.arange(steps)
    in_time = params.smoothness * change.T @ change + np.diag(steadiness)
    useful, idle = (
        np.linalg.inv(in_time + effort * np.eye(steps))
        for effort in (params.useful_effort, params.effort)
    )

    def ease(pulls: Matrix) -> Matrix:
        """How far the penalties let the commands yield to each row of `pulls`."""
        pulls = pulls.reshape(-1, steps, actuators)
        along = ((useful - idle) @ (pulls @ synergies)) @ synergies.T
        return (idle @ pulls + along).reshape(len(pulls), -1)

    pull = steadiness[:, None] * plan
    pull[0] += params.smoothness * last
    unforced, (low, high) = ease(pull)[0], (bound.ravel() for bound in bounds)
    rows, yields, softness = gain, ease(gain), np.full(len(wanted), weight)
    for _ in range(_ROUNDS):
        forces = np.linalg.solve(rows @ yields.T + np.diag(softness), wanted - rows @ unforced)
        commands = unforced + forces @ yields
        (outside,) = np.nonzero((commands < low - _SLACK) | (commands > high + _SLACK))
        if not len(outside):
            break
        pins = (outside[:, None] == np.arange(len(commands))).astype(float)
        rows, yields = np.vstack([rows, pins]), np.vstack([yields, ease(pins)])
        wanted = np.append(wanted, commands.clip(low, high)[outside])
        softness = np.append(softness, np.full(len(outside), 1e-4))
    return commands.clip(low, high).reshape(steps, actuators)
