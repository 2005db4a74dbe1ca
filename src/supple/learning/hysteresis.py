"""A reservoir of friction: units that remember distance travelled, and not time passed."""

import numpy as np

from supple.arm import Matrix, Vector


def hysteresis_weights(
    rng: np.random.Generator, outputs: int, directions: int, travels: tuple[float, ...]
) -> Matrix:
    """Input weights (outputs, units): each direction once for each distance in `travels`."""
    axes = np.hstack([np.eye(outputs), rng.standard_normal((outputs, directions))])[:, :directions]
    axes /= np.linalg.norm(axes, axis=0)
    return np.kron(1 / np.array(travels), axes)


def travel(state: Vector, moves: Matrix, weights: Matrix) -> Matrix:
    """The states (steps, units) after each of `moves` (steps, outputs), by Dahl's friction law.

    Each unit tends to 1 while the outputs move along its direction, and to -1 against it.
    """
    along = moves @ weights
    kept = np.exp(-np.abs(along))
    states = np.sign(along) * (1 - kept)
    for row, keep in zip(states, kept, strict=True):
        row += keep * state
        state = row
    return states
