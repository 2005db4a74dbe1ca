"""Choose feedback that a learned model says is stable, and no stiffer than the paper's."""

import numpy as np

from supple.arm import Matrix
from supple.control.feedback import PAPER_FEEDBACK, RATE_FILTER_HZ, Gains, smoothing
from supple.learning.joint_model import JointModel

_POSTURES = 6
_PHASE_DOUBT = np.radians(20)
_LARGEST_LOOP_GAIN = 0.5  # where the loop's phase is that near to a half turn
# Shares of the paper's gains on position and speed, the most wanted first.
_CHOICES = (1, 1), (0.5, 1), (0.5, 0.5), (0, 1), (0, 0.5), (0.25, 0.25), (0, 0.25), (0, 0.1)


def safe_gains(
    model: JointModel, positions: Matrix, period: float, tick: float, stiffness: float
) -> Gains:
    """The strongest gains that leave a margin at several points of a motion.

    Args:
        period: between the motion's rows, s.
        tick: the controller's period, s.
    """
    rows = np.linspace(0, len(positions) - 1, _POSTURES).astype(int)
    bends = model.springs("deflection", model.load(positions, period, stiffness)[rows])
    slopes = model.springs("slope", bends)
    still = np.repeat(positions[rows], 3, axis=0)
    # Dry friction damps only small motions, so the load is linearised about a brisk drift.
    drift = np.tile([-1, 0, 1], len(rows))[:, None] * model.basis.size * model.basis.usual[0]
    moving = model.load_slopes(still + 0.5 * period * drift, period, stiffness)[:, 1::3]
    weight, drag, inertia = moving / slopes[:, :, None]
    lag, delay, gain = np.array([(d.lag, d.delay, d.gain) for d in model.drives]).T
    s = 1j * np.geomspace(1.0, 0.9 * np.pi / tick, 200)[:, None]
    keep = np.exp(-period / lag)
    motor = gain * np.exp(-s * delay) * (1 - keep) / (1 - keep * np.exp(-s * period))
    turn = s[..., None, None]
    links = np.eye(len(lag)) + weight + drag * turn + inertia * turn**2
    arm = np.linalg.eigvals(np.linalg.inv(links) * motor[:, None, None, :]).reshape(len(s), -1)
    back, quick = np.exp(-s * tick), smoothing(RATE_FILTER_HZ, tick)
    rate = (1 - back) / tick * quick / (1 - (1 - quick) * back)
    most = min(1 / gain.max(), 1.0) if gain.max() > 1.1 else 1.0
    for position, speed in most * np.array(_CHOICES) * PAPER_FEEDBACK[:2]:
        loop = arm * back * (position + speed * rate)
        opposed = np.abs(np.angle(-loop)) < _PHASE_DOUBT
        if not np.any(opposed & (np.abs(loop) > _LARGEST_LOOP_GAIN)):
            return Gains(float(position), float(speed))
    return Gains()
