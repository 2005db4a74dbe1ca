"""A finite-rank Gaussian process in which each output sees only a prefix of the features."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from supple.arm import Matrix

_BLOCK = 64


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that the GP needs of its data: X'X (features, features) and X'Y (features, outputs)."""

    gram: Matrix
    cross: Matrix

    @classmethod
    def none(cls, features: int, outputs: int) -> "Evidence":
        return cls(np.zeros((features, features)), np.zeros((features, outputs)))

    def plus(self, rows: Matrix, targets: Matrix, keep: float = 1.0) -> "Evidence":
        """Add `rows` (n, features) and `targets` (n, outputs) to the past, weighted by `keep`."""
        gram = rows.T @ rows
        gram += keep * self.gram
        return Evidence(gram, keep * self.cross + rows.T @ targets)


def posterior_weights(evidence: Evidence, noise: float, prefix: NDArray[np.int64]) -> Matrix:
    """The posterior mean (features, outputs) of weights with a unit prior.

    Output j is regressed on the first `prefix[j]` features alone. A Cholesky factor's leading
    block is the factor of the leading block, so one factorisation serves every prefix exactly.

    Args:
        noise: the variance of the targets' noise.
    """
    system = evidence.gram.copy()
    system.flat[:: len(system) + 1] += noise
    factor = np.linalg.cholesky(system).astype(float, copy=False)
    whitened = solve_lower(factor, evidence.cross)
    whitened[np.arange(len(factor))[:, None] >= prefix] = 0.0
    return solve_lower(factor, whitened, transposed=True)


def solve_lower(factor: Matrix, right: Matrix, transposed: bool = False) -> Matrix:
    """Solve L x = right, or L' x = right, for a lower-triangular L.

    SciPy's solver holds the interpreter lock, which would stall the control loop beside it.
    """
    result = np.empty_like(right)
    starts = range(0, len(factor), _BLOCK)
    for start in reversed(starts) if transposed else starts:
        block = slice(start, start + _BLOCK)
        done = slice(start + _BLOCK, None) if transposed else slice(0, start)
        rows = factor.T[block] if transposed else factor[block]
        result[block] = np.linalg.solve(rows[:, block], right[block] - rows[:, done] @ result[done])
    return result
