"""The noise that the default learner adds to its commands while it explores."""

from dataclasses import dataclass

import numpy as np

from supple.arm import ArmSpec, Matrix, Vector
from supple.learning.noise import SmoothNoise
from supple.parameters import param
from supple.signals import Phase


@dataclass
class ExplorationParams:
    warmup_noise: float = param(0.085, "Noise in the warm-up.", "command ranges", 0.001, 0.5)
    final_noise: float = param(
        0.01, "What it fades to in babbling.", "command ranges", 0, 0.5, live=True
    )
    synergy_noise: float = param(
        0.03, "More, along what moves the outputs.", "command ranges", 0, 0.5, live=True
    )
    fade_seconds: float = param(8.0, "Time constant of that fade.", "s", 0.1, 1e6)
    correlation_seconds: float = param(0.28, "The noise's correlation time.", "s", 0, 10)
    ramp_seconds: float = param(1.0, "Time for the noise to grow from nothing.", "s", 0.01, 100)


class Exploration:
    """Noise on every actuator in the warm-up, then mostly along the synergies, then none."""

    def __init__(self, spec: ArmSpec, params: ExplorationParams, rng: np.random.Generator) -> None:
        self._spec, self._params, self._ticks, self._babbled = spec, params, 0, 0
        size = len(spec.actuators) + len(spec.outputs)
        self._noise = SmoothNoise(size, params.correlation_seconds / spec.period, rng)

    @property
    def ramp(self) -> float:
        """From 0 at a start to 1."""
        return min(self._ticks * self._spec.period / self._params.ramp_seconds, 1.0)

    def restart(self) -> None:
        self._ticks = 0

    def draw(self, phase: Phase, synergies: Matrix | None) -> Vector:
        """This tick's noise (actuators,), in the arm's units."""
        spec, params = self._spec, self._params
        self._ticks += 1
        if phase not in (Phase.WARMUP, Phase.BABBLE):
            return np.zeros(len(spec.actuators))
        each, along = np.split(self._noise.draw(), [len(spec.actuators)])
        self._babbled += phase is Phase.BABBLE
        fade = np.exp(-self._babbled * spec.period / params.fade_seconds)
        noise = (params.final_noise + (params.warmup_noise - params.final_noise) * fade) * each
        if synergies is not None:
            noise += params.synergy_noise * (1 - fade) * synergies @ along
        return self.ramp * (spec.high - spec.low) * noise
