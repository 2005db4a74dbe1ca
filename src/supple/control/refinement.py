"""Norm-optimal ILC through a nonlinear inverse model, by a few banded Gauss-Newton steps."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sparse
from scipy.sparse.linalg import splu

from supple.arm import Matrix, Vector
from supple.learning.joint_model import JointModel

_STEPS = 4
_SMOOTHNESS = 2e-8  # s^4, the price of the set point's acceleration against the error


class Start(NamedTuple):
    """A motion, its set points, and the load in it that the model does not know; (rows, joints)."""

    positions: Matrix
    set_points: Matrix
    surprise: Matrix


def surprise(
    model: JointModel, positions: Matrix, set_points: Matrix, period: float, stiffness: float
) -> Matrix:
    """The force that the springs gave in a trial, less the load that the model expects."""
    force = model.springs("force", model.motors(set_points, period) - positions)
    return force - model.load(positions, period, stiffness)


def refine(
    model: JointModel,
    plan: Matrix,
    start: Start,
    caution: float,
    bounds: tuple[Vector, Vector],
    period: float,
    stiffness: float,
) -> Matrix:
    """The set points that minimise error^2 + caution change^2 + smoothness acceleration^2.

    Motion and set points are both unknowns, tied by the model. Inverting the model outright
    would ask a soft joint's motor to leap each time that the load changes sign.
    """
    rows, joints = plan.shape
    speed, acceleration = _differences(rows, joints, period)
    unlag, identity = _unlag(model, rows, period), sparse.identity(plan.size, format="csr")
    rough = _SMOOTHNESS * (acceleration.T @ acceleration)
    positions, set_points = start.positions, start.set_points
    for step in range(_STEPS):
        bend = model.motors(set_points, period) - positions
        slope = model.springs("slope", bend)
        lack = model.load(positions, period, stiffness) + start.surprise
        lack -= model.springs("force", bend)
        by_position, by_speed, by_acceleration = map(
            _blocks, model.load_slopes(positions, period, stiffness) / slope[:, :, None]
        )
        bending = by_position + by_speed @ speed + by_acceleration @ acceleration
        # The change of set points is `mend + response @ shift`, for a shift of the motion.
        response, mend = unlag @ (identity + bending), unlag @ (lack / slope).ravel()
        # Set points at the end of their range are dear to move.
        beyond = (set_points - np.clip(set_points, *bounds)).ravel()
        price = sparse.diags(caution + 10.0 * (beyond != 0)) + rough
        pull = caution * (set_points - start.set_points).ravel() + 10.0 * beyond
        pull += rough @ set_points.ravel() + price @ mend
        normal = (identity + response.T @ price @ response).tocsc()
        # SuperLU releases the interpreter lock, which LAPACK's banded solvers in SciPy do not.
        factor = splu(normal, "NATURAL", diag_pivot_thresh=0.0)
        shift = factor.solve((plan - positions).ravel() - response.T @ pull)
        linear = lack / slope + (bending @ shift).reshape(plan.shape)
        # A hardening spring needs less than the linear step says.
        exact = model.springs("deflection", model.springs("force", bend) + slope * linear) - bend
        excess = np.where(np.abs(exact) < np.abs(linear), linear - exact, 0.0)
        change = mend + response @ shift - unlag @ excess.ravel() * (step < _STEPS - 1)
        positions = positions + shift.reshape(plan.shape)
        set_points = set_points + change.reshape(plan.shape)
    return np.clip(set_points, *bounds)


def _blocks(matrices: Matrix) -> sparse.csr_matrix:
    rows = np.arange(len(matrices) + 1)
    return sparse.bsr_matrix((matrices, rows[:-1], rows)).tocsr()


def _shift(rows: int, by: int) -> sparse.csr_matrix:
    """Takes each row from `by` rows later; the ends are held."""
    each = np.arange(rows)
    taken = np.clip(each + by, 0, rows - 1)
    return sparse.csr_matrix((np.ones(rows), (each, taken)), shape=(rows, rows))


def _differences(rows: int, joints: int, period: float) -> tuple[sparse.csr_matrix, ...]:
    """The rates of `with_rates` as matrices, for signals that are flattened row by row."""
    before, now, after = (_shift(rows, by) for by in (-1, 0, 1))
    operators = (after - before) / (2 * period), (after - 2 * now + before) / period**2
    return tuple(sparse.kron(operator, sparse.identity(joints), "csr") for operator in operators)


def _unlag(model: JointModel, rows: int, period: float) -> sparse.csr_matrix:
    """`JointModel.set_points` as a matrix, for changes of the motors."""
    parts = []
    for drive, own in zip(model.drives, np.eye(len(model.drives)), strict=True):
        keep, (whole, part) = np.exp(-period / drive.lag), divmod(drive.delay / period, 1)
        early = (1 - part) * _shift(rows, int(whole)) + part * _shift(rows, int(whole) + 1)
        quick = (_shift(rows, 0) - keep * _shift(rows, -1)) / (1 - keep)
        parts.append(sparse.kron(early @ quick / drive.gain, sparse.diags(own), "csr"))
    return sum(parts[1:], parts[0])
