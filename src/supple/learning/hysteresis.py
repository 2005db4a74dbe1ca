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


def travel_slopes(states: Matrix, moves: Matrix, weights: Matrix) -> Matrix:
    """How each state depends on each earlier position along its own direction.

    Args:
        states: (steps + 1, units), before and after each of `moves` (steps, outputs).

    Returns:
        (steps + 1, steps, units): by the position after each move.
    """
    along = moves @ weights
    gone = np.cumsum(np.abs(along), axis=0)
    fresh = (1 - np.sign(along) * states[:-1]) * np.exp(-np.abs(along))
    slopes = np.zeros((len(states), *along.shape))
    slopes[1:] = np.exp(np.minimum(gone - gone[:, None], 0)) * fresh * np.tri(len(moves))[..., None]
    slopes[:, :-1] -= slopes[:, 1:]
    return slopes
