"""A GP that learns online how the next commands will move the outputs."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from supple.arm import Matrix, Vector
from supple.deferred import Deferred
from supple.learning.causal_gp import Evidence, posterior_weights
from supple.learning.features import History, StateFeatures
from supple.parameters import param


@dataclass
class ModelParams:
    step_seconds: float = param(
        0.08, "The model's time step, rounded to whole periods.", "s", 0, 10
    )
    horizon: int = param(8, "Steps predicted.", "", 1, 40)
    lags: int = param(4, "Steps remembered.", "", 1, 40)
    cosines: int = param(400, "Rank of the squared-exponential kernel.", "", 0, 4000)
    length_scale: float = param(4.5, "Its length scale.", "", 0.01, 1000)
    cosine_weight: float = param(0.5, "Its amplitude.", "", 0, 100)
    reservoir_weight: float = param(0.1, "Amplitude of each reservoir unit.", "", 0, 100)
    context_weight: float = param(0.1, "How much gains may vary with position.", "", 0, 100)
    noise: float = param(0.008, "Variance of what cannot be predicted.", "", 1e-8, 100)
    memory: float = param(300.0, "Time in which old data fades to 1/e.", "s", 1, 1e9, live=True)
    refit_seconds: float = param(2.0, "Time between fits.", "s", 0, 1000, live=True)


class Prediction(NamedTuple):
    """Commands (horizon * actuators,) give the displacements `free + commands @ gain`."""

    free: Vector
    gain: Matrix


class ForwardModel:
    """Predicts the displacement of the outputs at each of the next `horizon` steps.

    Everything in and out is scaled to about 1. A step is `stride` ticks. The prediction is
    nonlinear in the state and linear in the coming commands, so that it is cheap to invert.
    Each step is regressed only on the commands before it: under feedback, later commands betray
    earlier disturbances, and a model that used them would learn false gains.

    Args:
        sizes: the numbers of outputs, actuators, sensors and reservoir units.
        speed_unit: a typical displacement in one step.
        wait: see `Deferred`.
    """

    def __init__(
        self,
        sizes: tuple[int, int, int, int],
        period: float,
        speed_unit: float,
        params: ModelParams,
        rng: np.random.Generator,
        wait: bool = True,
    ) -> None:
        outputs, actuators, sensors, units = sizes
        width = 2 * outputs + sensors + actuators
        frequencies = (
            rng.standard_normal((params.cosines, width)) * np.sqrt(30 / width) / params.length_scale
        )
        frequencies[:, :outputs] *= 1.7
        curved = params.cosine_weight * np.sqrt(2 / max(params.cosines, 1))
        self._features = StateFeatures(
            frequencies,
            rng.uniform(0, 2 * np.pi, params.cosines),
            np.array([1 / np.sqrt(30), params.reservoir_weight, curved]),
        )
        self.stride, self.horizon, self._lags = (
            stride_of(period, params),
            params.horizon,
            params.lags,
        )
        self._params, self._period, self._speed_unit = params, period, speed_unit
        self._wait = wait
        self._outputs, self._actuators, self._sensors = outputs, actuators, sensors
        self._state_size = 1 + params.lags * width + units + params.cosines
        block = (1 + outputs) * actuators
        self._prefix = self._state_size + block * np.repeat(np.arange(1, self.horizon + 1), outputs)
        self._evidence = Evidence.none(int(self._prefix[-1]), len(self._prefix))
        self._fits: Deferred[tuple[Evidence, Matrix]] = Deferred(wait)
        self._rows: list[tuple[Vector, Vector]] = []
        self._in_fit = 0
        self._adopt(self._evidence, self._evidence.cross)
        self.restart()

    def restart(self) -> None:
        """Forget the recent past, after a gap in time."""
        length = (max(self._lags, self.horizon) + 1) * self.stride
        self._history = History(length, self._outputs + self._actuators + self._sensors + 1)
        self._waiting: deque[tuple[Vector, Vector, Vector]] = deque(
            maxlen=self.horizon * self.stride + 1
        )

    def observe(
        self, outputs: Vector, command: Vector, features: Vector, seen: bool, learn: bool
    ) -> None:
        """Take one tick: outputs, the command that led to them, and the estimator's features."""
        n, stride = self._outputs, self.stride
        self._history.push(np.concatenate([outputs, command, features[: self._sensors], [seen]]))
        blocks = self._history.blocks(self._lags + 1, stride)[:, :-1]
        speeds = np.diff(blocks[:, :n], axis=0) / self._speed_unit
        self.position = blocks[-1, :n].copy()
        lags = np.hstack([blocks[1:], speeds])
        self._state = self._features(lags, features[self._sensors :])
        self._context = np.concatenate(
            [[1.0], self._params.context_weight * self.position]
        ) / np.sqrt(30)
        self._waiting.append((self._state, self._context, self.position))
        ready = self._history.count > (self.horizon + self._lags) * stride
        if learn and ready and self._history.count % self._every == 0:
            state, context, origin = self._waiting[0]
            after = self._history.blocks(self.horizon, stride)
            if after[:, -1].mean() > 0.7:
                commands = context[:, None] * after[:, None, n : n + self._actuators]
                self._rows.append(
                    (np.concatenate([state, commands.ravel()]), (after[:, :n] - origin).ravel())
                )

    @property
    def _every(self) -> int:
        return max(self.stride // 2, 1)

    def tick(self) -> None:
        """Start and take up fits. Call it once a tick."""
        if (fit := self._fits.tick()) is not None:
            del self._rows[: self._in_fit]
            self._adopt(*fit)
        due = max(round(self._params.refit_seconds / self._period / self._every), 1)
        if len(self._rows) >= due and not self._fits.busy:
            rows, self._in_fit = list(self._rows), len(self._rows)
            self._fits.start(lambda: self._fit(rows), max(round(0.2 / self._period), 1))

    def fit_now(self) -> None:
        self._fits = Deferred(self._wait)
        self._adopt(*self._fit(self._rows))
        self._rows = []

    def predict(self) -> Prediction:
        gain = (self._context @ self._gains).reshape(-1, len(self._prefix))
        return Prediction(self._state @ self._free, gain)

    def learned(self) -> dict[str, Matrix]:
        evidence = self._with(self._rows) if self._rows else self._evidence
        return {"gram": evidence.gram, "cross": evidence.cross, **vars(self._features)}

    def restore(self, stored: Mapping[str, Matrix]) -> None:
        if stored["gram"].shape != self._evidence.gram.shape:
            raise ValueError("its sizes differ from those that the parameters give")
        self._features = StateFeatures(*(stored[name] for name in vars(self._features)))
        self._evidence = Evidence(stored["gram"], stored["cross"])
        self.fit_now()

    def _with(self, rows: list[tuple[Vector, Vector]]) -> Evidence:
        inputs, targets = (
            np.sqrt(self._every / self.stride) * np.array(side) for side in zip(*rows, strict=True)
        )
        elapsed = len(rows) * self._every * self._period
        return self._evidence.plus(inputs, targets, np.exp(-elapsed / self._params.memory))

    def _fit(self, rows: list[tuple[Vector, Vector]]) -> tuple[Evidence, Matrix]:
        evidence = self._with(rows) if rows else self._evidence
        return evidence, posterior_weights(evidence, self._params.noise, self._prefix)

    def _adopt(self, evidence: Evidence, weights: Matrix) -> None:
        self._evidence, self._free = evidence, weights[: self._state_size]
        by_step = weights[self._state_size :].reshape(self.horizon, 1 + self._outputs, -1)
        self._gains = by_step.transpose(1, 0, 2).reshape(1 + self._outputs, -1)


def stride_of(period: float, params: ModelParams) -> int:
    return max(round(params.step_seconds / period), 1)
