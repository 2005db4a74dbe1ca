"""A finite-rank Gaussian process: Bayesian regression on fixed features."""

from dataclasses import dataclass

import numpy as np

from supple.arm import Matrix, Vector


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

    def weights(self, noise: float | Vector) -> Matrix:
        """The posterior mean (features, outputs) of weights with a unit prior.

        Args:
            noise: the variance of the targets' noise; one for each feature sets their priors apart.
        """
        system = self.gram.copy()
        system.flat[:: len(system) + 1] += noise
        # SciPy's solvers hold the interpreter lock, which would stall a control loop beside them.
        return np.linalg.solve(system, self.cross).astype(float, copy=False)
