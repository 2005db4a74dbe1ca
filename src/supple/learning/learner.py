"""The default learner: explore, learn the forward model, and invert it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from supple.arm import ArmSpec, Matrix, Vector
from supple.control.inversion import InversionParams, invert
from supple.errors import InputError
from supple.learning.features import History
from supple.learning.forward_model import ForwardModel, ModelParams, stride_of
from supple.learning.noise import SmoothNoise
from supple.learning.scales import Scale, command_scale, output_scale
from supple.parameters import param
from supple.signals import Estimate, Phase


@dataclass
class ExplorationParams:
    warmup_noise: float = param(0.07, "Noise in the warm-up.", "command ranges", 0.001, 0.5)
    final_noise: float = param(
        0.01, "What it fades to in babbling.", "command ranges", 0, 0.5, live=True
    )
    fade_seconds: float = param(30.0, "Time constant of that fade.", "s", 0.1, 1e6)
    correlation_seconds: float = param(0.17, "The noise's correlation time.", "s", 0, 10)
    ramp_seconds: float = param(1.0, "Time for the warm-up to grow from nothing.", "s", 0.01, 100)


class ForwardLearner:
    """Turns estimates and a preview of the reference into commands, in the arm's own units."""

    def __init__(
        self,
        spec: ArmSpec,
        model: ModelParams,
        inversion: InversionParams,
        exploration: ExplorationParams,
        rng: np.random.Generator,
        stored: Mapping[str, Matrix] | None = None,
    ) -> None:
        self._spec, self._rng, self._commands = spec, rng, command_scale(spec)
        self._model_params, self._inversion, self._exploration = model, inversion, exploration
        self._noise = SmoothNoise(
            len(spec.actuators), exploration.correlation_seconds / spec.period, rng
        )
        self.model: ForwardModel | None = None
        self._ticks = self._babbled = 0
        self._planned: Vector | None = None
        self._offset = np.zeros(len(spec.outputs))
        self._lag = 0.0
        if stored is not None:
            self._build(
                Scale(*stored["outputs"]), float(stored["speed_unit"]), int(stored["units"])
            ).restore(stored)

    def observe(self, estimates: Sequence[Estimate], learn: bool) -> None:
        """Take this tick's estimates. The first ones must be the warm-up's, unless resuming."""
        if not estimates:
            return
        model, new = self.model, self.model is None
        if model is None:
            outputs = np.array([e.outputs for e in estimates[len(estimates) // 8 :]])
            scale, stride = (
                output_scale(self._spec, outputs),
                stride_of(self._spec.period, self._model_params),
            )
            speed = float((scale(outputs)[stride:] - scale(outputs)[:-stride]).std())
            model = self._build(scale, speed, len(estimates[0].features) - len(self._spec.sensors))
        for estimate in estimates:
            scaled = self._outputs(estimate.outputs), self._commands(estimate.applied)
            model.observe(*scaled, estimate.features, estimate.seen, learn)
        self._lag = estimates[-1].lag
        model.fit_now() if new else model.tick()

    def pause(self) -> None:
        """Note a gap in time. The next command starts from the one that the arm then holds."""
        self._planned, self._ticks = None, 0
        self._offset[:] = 0.0
        if self.model:
            self.model.restart()

    def command(self, phase: Phase, preview: Matrix, applied: Vector) -> Vector:
        """The next command (actuators,), given the reference for the coming ticks."""
        explore, period = self._exploration, self._spec.period
        if self._planned is None:
            self._planned = self._start = self._commands(applied)
            self._past = History(self._spec.ticks(2.0) + 2, len(self._spec.outputs))
        self._ticks += 1
        ramp = min(self._ticks * period / explore.ramp_seconds, 1.0)
        noise = 0.0
        if phase is Phase.WARMUP:
            self._planned, noise = (1 - ramp) * self._start, explore.warmup_noise
        elif self.model and np.isfinite(preview).all():
            self._planned = self._plan(self.model, self._outputs(preview), self._planned)
        if phase is Phase.BABBLE:
            fade = np.exp(-self._babbled * period / explore.fade_seconds)
            noise = explore.final_noise + (explore.warmup_noise - explore.final_noise) * fade
            self._babbled += 1
        span = self._spec.high - self._spec.low
        command = self._commands.undo(self._planned) + ramp * noise * span * self._noise.draw()
        return command.clip(self._spec.low, self._spec.high)

    @property
    def horizon_ticks(self) -> int:
        """How many commands `forecast` needs."""
        return self._model_params.horizon * stride_of(self._spec.period, self._model_params)

    def forecast(self, commands: Matrix) -> tuple[Vector, Matrix]:
        """Predict from the latest estimate, given the coming commands (horizon_ticks, actuators).

        Returns ticks from now (steps,), which may lie between two, and outputs (steps, outputs).
        """
        if (model := self.model) is None:
            raise InputError("nothing has been learned yet")
        held = self._commands(commands).reshape(model.horizon, model.stride, -1).mean(axis=1)
        free, gain = model.predict()
        moves = (free + held.ravel() @ gain).reshape(model.horizon, -1)
        ticks = model.stride * np.arange(1.0, model.horizon + 1) - (model.stride - 1) / 2
        return ticks, self._outputs.undo(model.position + moves)

    def refit(self) -> None:
        """Fit all that has been observed, at once."""
        if self.model:
            self.model.fit_now()

    def learned(self) -> dict[str, Matrix] | None:
        if self.model is None:
            return None
        own = {"speed_unit": np.array(self._speed_unit), "units": np.array(self._units)}
        return {"outputs": self._outputs.stacked(), **own, **self.model.learned()}

    def _build(self, outputs: Scale, speed_unit: float, units: int) -> ForwardModel:
        spec = self._spec
        self._outputs, self._speed_unit, self._units = outputs, speed_unit, units
        sizes = len(spec.outputs), len(spec.actuators), len(spec.sensors), units
        self.model = ForwardModel(
            sizes, spec.period, speed_unit, self._model_params, self._rng, spec.simulated
        )
        return self.model

    def _plan(self, model: ForwardModel, preview: Matrix, last: Vector) -> Vector:
        spec, stride, period = self._spec, model.stride, self._spec.period
        # A late camera shows the past, so it is compared with the reference of that time.
        self._past.push(preview[0])
        back = min(round(self._lag / period) + stride, spec.ticks(2.0))
        rows = np.arange((model.horizon + 1) * stride)
        timeline = np.vstack([self._past.last(back + 1)[:-1], preview])
        now, *ahead = (
            timeline[rows.clip(max=len(timeline) - 1)]
            .reshape(-1, stride, len(spec.outputs))
            .mean(axis=1)
        )
        error = now - model.position
        self._offset = (
            self._offset * np.exp(-period / 5) + self._inversion.integral * period * error
        ).clip(-0.2, 0.2)
        free, gain = model.predict()
        wanted = (np.array(ahead) - model.position + self._offset).ravel() - free
        first = invert(
            gain, wanted, last, self._commands(spec.low), self._commands(spec.high), self._inversion
        )[0]
        return last + (first - last) * min(2 / stride, 1.0)
