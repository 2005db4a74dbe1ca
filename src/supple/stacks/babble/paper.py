"""The method of Hartmann et al. (2012): an echo state network, local GPs and goal babbling."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from supple.arm import Vector
from supple.errors import InputError
from supple.learning.echo_learner import ActionParams, EchoLearner, Stages, StepParams
from supple.learning.itinerary import Leg
from supple.learning.local_gps import ExpertParams
from supple.learning.local_inverse import KernelParams
from supple.learning.sensor_echo import EchoParams, SensorEcho
from supple.parameters import param
from supple.run.part import Job, Method
from supple.run.settings import EVERY_NODE, Section
from supple.signals import Goal, Phase, Reference, Signal, Tick
from supple.stacks.babble.babbler import BABBLER, Babbler
from supple.stacks.babble.default import EstimatorPart, LearnerPart

_FEWEST_STEPS = 10  # in each part of the warm-up


@dataclass
class JumpParams:
    enlarge: float = param(1.25, "Goals lie on the region's outline, enlarged by this.", "", 0, 5)
    near: float = param(0.24, "A goal is reached within this.", "region radii", 0, 10)
    patience: int = param(20, "And given up after this.", "steps", 1, 10_000)


STEP = Section(EVERY_NODE, StepParams, "step")
KERNEL = Section(EVERY_NODE, KernelParams, "kernel")
ECHO = Section("estimator", EchoParams, "echo")
JUMPS = Section("babbler", JumpParams, "jumps")
ACTION = Section("learner", ActionParams, "action")
EXPERTS = Section("learner", ExpertParams, "experts")


def stages(job: Job) -> Stages:
    """The warm-up and stage 1 shrink to half of a short babbling time. A model needs neither."""
    step = job.settings.get(STEP)
    end = job.babble_ticks // step.ticks(job.spec)
    if "learner" in job.stored:
        return Stages(0, 0, 0, end)
    if end < (least := 2 * (3 * _FEWEST_STEPS + step.delay)):
        seconds = least * step.ticks(job.spec) * job.spec.period
        raise InputError(
            f"without a model, this method needs babble_seconds of {seconds:g} or more"
        )
    points = job.settings.get(KERNEL).points
    share = min((end / 2 - step.delay) / (2 * step.settle + points), 1.0)
    settle, points = (max(int(share * steps), _FEWEST_STEPS) for steps in (step.settle, points))
    fit = settle + step.delay + points
    return Stages(settle, fit, fit + settle, end)


class JumpingBabbler(Babbler):
    """The first lines of Algorithm 1: a goal stands still until it is reached or too old."""

    def __init__(self, job: Job) -> None:
        hold = job.settings.get(STEP).ticks(job.spec)
        # The first goal comes at the first tick of a step.
        super().__init__(job, (warmup := stages(job).babble * hold) and warmup + 1)
        self._jumps, self._rng = job.settings.get(JUMPS), job.rng("goals")
        self._patience, self._ticks_left = self._jumps.patience * hold, 0
        self._goal = np.full(len(job.spec.outputs), np.nan)

    def babbling(self, start: Vector, ticks: int) -> Iterator[Leg]:
        """Only marks the time: goals depend on the arm, so they cannot be laid out ahead."""
        spec, settings = self.job.spec, self.job.settings
        region = self.curve(settings.get(BABBLER).region or settings.run.path)
        outline = region.at(np.linspace(0, region.duration, 1000))
        center = outline.mean(axis=0)
        self._goals = (center + self._jumps.enlarge * (outline - center)).clip(
            spec.output_low, spec.output_high
        )
        self._near = self._jumps.near * region.radius
        if ticks > 0:
            yield Leg(Phase.BABBLE, 0, np.broadcast_to(center, (ticks, len(center))))

    def step(self, tick: Tick) -> Sequence[Signal]:
        goal, reference = cast(tuple[Goal, Reference], super().step(tick))
        if goal.phase is not Phase.BABBLE:
            return goal, reference
        if self._ticks_left == 0 or np.linalg.norm(self._goal - tick.outputs) <= self._near:
            self._goal, self._ticks_left = self._rng.choice(self._goals), self._patience
        self._ticks_left -= 1
        return replace(goal, position=self._goal), replace(reference, preview=self._goal[None])


def estimator(job: Job) -> EstimatorPart:
    get, stored = job.settings.get, job.stored.get("estimator")
    warmup = stages(job).warm * get(STEP).ticks(job.spec)
    return EstimatorPart(job, SensorEcho(job.spec, get(ECHO), job.rng("estimator"), warmup, stored))


def learner(job: Job) -> LearnerPart:
    get, stored = job.settings.get, job.stored.get("learner")
    params = get(STEP), get(ACTION), get(KERNEL), get(EXPERTS)
    return LearnerPart(job, EchoLearner(job.spec, params, stages(job), job.rng("learner"), stored))


METHOD = Method(
    parts={"estimator": estimator, "babbler": JumpingBabbler, "learner": learner},
    sections=(STEP, KERNEL, ECHO, BABBLER, JUMPS, ACTION, EXPERTS),
    babble_seconds=2050.6,  # Table I's 20,000 steps, after 506 of warm-up and stage 1
    ticks_per_step=2,
)
