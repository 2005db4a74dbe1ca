"""Plan commands on the forward model, a little further at each step."""

from dataclasses import replace

import numpy as np

from supple.arm import Matrix, Vector
from supple.control.inversion import InversionParams, invert
from supple.learning.dynamics import Dynamics
from supple.learning.forward_model import ForwardModel

_RESTRAINT_RISE, _RESTRAINT_FALL, _MOST_RESTRAINT = 0.1, 0.02, 1e4
_LEASH = 1.0  # the model is linearised no further than this from the reference
_LARGEST_CHANGE = 0.6  # of a command in one step


class PredictiveControl:
    """One Gauss-Newton step on the plan for each step of the arm. All values are scaled.

    Args:
        start: (actuators,), the command that the arm holds.
        bounds: (actuators,) each: the lowest and highest command, and its largest change a step.

    Attributes:
        doubt: the GP's variance along the latest plan, in units of its noise.
        shortfall: how far that plan expects to end up from the reference.
        restraint: the factor by which smoothness has been raised to keep the loop calm.
    """

    def __init__(
        self, start: Vector, bounds: tuple[Vector, Vector, Vector], params: InversionParams
    ) -> None:
        self._bounds, self._params = bounds, params
        self._last, self._plan = start, start[None]
        self._errors: Matrix | None = None
        self.doubt = self.shortfall = 0.0
        self.restraint = 1.0

    def horizon(self, dynamics: Dynamics) -> int:
        return self._params.horizon + round(dynamics.actuation.delay)

    def command(self, model: ForwardModel, dynamics: Dynamics, reference: Matrix) -> Vector:
        """The next command (actuators,), given where to be after each step (steps, outputs)."""
        held = np.arange(len(reference))
        plan = self._plan[held.clip(max=len(self._plan) - 1)]
        errors = model.position - reference if self._errors is None else self._errors
        course = reference + errors[held.clip(max=len(errors) - 1)].clip(-_LEASH, _LEASH)
        free, gain, self.doubt = model.predict(dynamics, plan, course)
        low, high, rate = self._bounds
        reach = np.outer(held + 1, np.minimum(rate, _LARGEST_CHANGE))
        bounds = (self._last - reach).clip(low, high), (self._last + reach).clip(low, high)
        weight = 1 + self._params.caution * min(self.doubt, 20.0)
        wanted, synergies = reference.ravel() - free, dynamics.actuation.synergies
        calm = replace(self._params, smoothness=self._params.smoothness * self.restraint)
        meant, plan = (
            plan[0],
            invert(gain, wanted, plan, self._last, bounds, synergies, calm, weight),
        )
        self._restrain(plan[0] - meant)
        errors = (gain @ plan.ravel() - wanted).reshape(reference.shape)
        self._last, self._plan = plan[0], plan[1:]
        self._errors = (errors + course - reference)[1:] / 2  # a whole step would overshoot
        self.shortfall = float(np.linalg.norm(errors[-2]))
        return self._last

    def _restrain(self, revision: Vector) -> None:
        """A plan that keeps being overturned means that the loop rings, as with backlash."""
        allowed = np.minimum(4 * self._params.revision, self._bounds[2] / 5)
        excess = min(float(np.sqrt(np.mean((revision / allowed) ** 2))), 3.0) - 1
        pace = _RESTRAINT_RISE if excess > 0 else _RESTRAINT_FALL
        self.restraint = float(np.clip(self.restraint * np.exp(pace * excess), 1, _MOST_RESTRAINT))
