"""A task-space PID with feedforward, on a Jacobian that is identified while babbling."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import lsq_linear

from supple.arm import ArmSpec, Matrix, Vector
from supple.learning.dither import Dither
from supple.learning.evidence import Evidence
from supple.learning.jacobian import JacobianFit
from supple.learning.noise import SmoothNoise
from supple.learning.scales import Scale, command_scale, output_scale
from supple.parameters import param
from supple.signals import Estimate, Phase

_REFIT_SECONDS = 2.0


@dataclass
class JacobianPidParams:
    """The gains act on outputs, so that 1 undoes an error at rest. The defaults are cautious."""

    proportional: float = param(0.0, "Gain on the error.", "", -1, 100, live=True)
    integral: float = param(0.6, "Gain on its integral.", "1/s", 0, 1000, live=True)
    derivative: float = param(0.0, "Gain on its rate.", "s", -10, 10, live=True)
    smoothing: float = param(0.05, "Time constant of that rate.", "s", 0.001, 10, live=True)
    feedforward: float = param(1.0, "Gain on the reference.", "", 0, 10, live=True)
    lead: float = param(0.3, "How far ahead that reference is taken.", "s", 0, 10, live=True)
    damping: float = param(0.03, "Of the Jacobian's inverse.", "largest gains", 1e-6, 10, live=True)
    lift: float = param(0.0, "Mean command: 0 at rest, 1 mid-range.", "", 0, 1)
    warmup_noise: float = param(0.1, "Noise in the warm-up.", "command ranges", 0.001, 0.5)
    noise: float = param(0.06, "And in goal babbling.", "command ranges", 0, 0.5)
    lag: float = param(0.3, "Time scale of the noise and the identification.", "s", 0.001, 100)
    ridge: float = param(3e-4, "Shrinks the Jacobian.", "", 1e-12, 100)
    memory: float = param(300.0, "Time in which old data fades to 1/e.", "s", 1, 1e9)


class PidLearner:
    """Turns estimates and a preview of the reference into commands, in the arm's own units.

    Without noise, feedback hides the arm's gains, so the Jacobian is learned only in babbling.

    Attributes:
        jacobian: (outputs, actuators), between scaled values; None before the warm-up ends.
    """

    def __init__(
        self,
        spec: ArmSpec,
        params: JacobianPidParams,
        rng: np.random.Generator,
        stored: Mapping[str, Matrix] | None = None,
    ) -> None:
        self._spec, self._params = spec, params
        noise = SmoothNoise(len(spec.rest), params.lag / spec.period, rng)
        self._dither = Dither(spec, params.lift, spec.period, noise)
        self._commands = Scale(self._dither.center, command_scale(spec).unit)
        keep = np.exp(-spec.period / params.memory)
        self._fit = JacobianFit(len(spec.outputs), len(spec.rest), params.lag / spec.period, keep)
        self.jacobian: Matrix | None = None
        self._exploring, self._unfitted = False, 0
        self.pause()
        if stored is not None:
            self._outputs = Scale(*stored["outputs"])
            self._fit.evidence = Evidence(stored["gram"], stored["cross"])
            self.jacobian = self._fit.solve(params.ridge)

    def pause(self) -> None:
        self._fit.restart()
        self._dither.restart()
        self._position: Vector | None = None
        self._aim: Vector | None = None

    def observe(self, estimates: Sequence[Estimate], learn: bool) -> None:
        """Take this tick's estimates. The first ones must be the warm-up's, unless resuming."""
        if not estimates:
            return
        if new := self.jacobian is None:
            outputs = np.array([estimate.outputs for estimate in estimates[len(estimates) // 8 :]])
            self._outputs = output_scale(self._spec, outputs)
        learn = learn and self._exploring
        for estimate in estimates:
            self._position = self._outputs(estimate.outputs)
            self._fit.observe(self._position, self._commands(estimate.applied), learn)
        self._unfitted += learn
        if new or self._unfitted * self._spec.period >= _REFIT_SECONDS:
            self.jacobian, self._unfitted = self._fit.solve(self._params.ridge), 0

    def command(self, phase: Phase, preview: Matrix, applied: Vector) -> Vector:
        params, self._exploring = self._params, phase in (Phase.WARMUP, Phase.BABBLE)
        if phase is Phase.WARMUP:
            return self._dither.around(self._dither.center, params.warmup_noise, applied)
        if self.jacobian is None or self._position is None or not np.isfinite(preview).all():
            self._aim = None
            return applied
        scaled = self._control(self.jacobian, self._position, self._outputs(preview), applied)
        noise = params.noise if self._exploring else 0.0
        return self._dither.around(self._commands.undo(scaled), noise, applied)

    def learned(self) -> dict[str, Matrix] | None:
        if self.jacobian is None:
            return None
        return {"outputs": self._outputs.stacked(), **vars(self._fit.evidence)}

    def _control(
        self, jacobian: Matrix, position: Vector, preview: Matrix, applied: Vector
    ) -> Vector:
        params, period = self._params, self._spec.period
        times = period * np.arange(1, len(preview) + 1)
        forward = params.feedforward * np.array(
            [np.interp(params.lead, times, axis) for axis in preview.T]
        )
        if self._aim is None:  # take over from the command that the arm holds
            self._aim, self._smooth = position, np.zeros(len(position))
            self._integral = jacobian @ self._commands(applied) - forward
        error, self._aim = self._aim - position, preview[0]
        rate = -np.expm1(-period / params.smoothing) * (error - self._smooth) / period
        self._smooth = self._smooth + period * rate
        self._integral = self._integral + params.integral * period * error
        wanted = forward + params.proportional * error + self._integral + params.derivative * rate
        command, shortfall = self._allocate(jacobian, wanted)
        self._integral -= shortfall  # no wind-up at the limits
        return command

    def _allocate(self, jacobian: Matrix, wanted: Vector) -> tuple[Vector, Vector]:
        """The least command in range that gives `wanted`, and what the limits cost of it."""
        low, high = self._commands(self._spec.low), self._commands(self._spec.high)
        damping = self._params.damping * max(float(np.linalg.norm(jacobian, 2)), 1e-9)
        system = np.vstack([jacobian, damping * np.eye(len(low))])
        fit = lsq_linear(system, np.pad(wanted, (0, len(low))), (low, high), method="bvls")
        return fit.x, jacobian @ (fit.unbounded_sol[0] - fit.x)
