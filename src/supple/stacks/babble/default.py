"""The default method: an echo state network, and a forward GP that is inverted at each tick."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from supple.arm import Matrix, Vector
from supple.control.inversion import InversionParams
from supple.learning.dynamics import DriftParams
from supple.learning.estimator import EchoEstimator, EstimatorParams
from supple.learning.exploration import ExplorationParams
from supple.learning.forward_model import ModelParams
from supple.learning.learner import ForwardLearner, LearnerParams
from supple.run.part import Job, Learned, Method, Part
from supple.run.paths import find_path
from supple.run.settings import Section
from supple.signals import Command, Estimate, Phase, Reference, Signal, State, Tick
from supple.stacks.babble.babbler import BABBLER, GOALS, WARMUP, Babbler, warmup_ticks

ESTIMATOR = Section("estimator", EstimatorParams)
MODEL = Section("learner", ModelParams, "forward")
DRIFT = Section("learner", DriftParams, "drift")
INVERSION = Section("learner", InversionParams, "control")
EXPLORATION = Section("learner", ExplorationParams, "explore")


class Estimator(Protocol):
    """What another method may put in the place of `EchoEstimator`."""

    def observe(self, tick: Tick) -> Sequence[Estimate]: ...
    def learned(self) -> Learned | None: ...


class Learner(Protocol):
    """What another method may put in the place of `ForwardLearner`."""

    def observe(self, estimates: Sequence[Estimate], learn: bool) -> None: ...
    def command(self, phase: Phase, preview: Matrix, applied: Vector) -> Vector: ...
    def pause(self) -> None: ...
    def learned(self) -> Learned | None: ...


class EstimatorPart(Part):
    """The estimator node's work: a `State` for each tick."""

    inputs = (Tick,)
    outputs = (State,)

    def __init__(self, job: Job, estimator: Estimator | None = None) -> None:
        params, stored = job.settings.get(ESTIMATOR), job.stored.get("estimator")
        self._estimator = estimator or EchoEstimator(
            job.spec, params, job.rng("estimator"), warmup_ticks(job), stored
        )

    def step(self, tick: Tick) -> Sequence[Signal]:
        return [State(tick.index, tuple(self._estimator.observe(tick)) if tick.enabled else ())]

    def learned(self) -> Learned | None:
        return self._estimator.learned()


def forward_learner(job: Job, spread: Vector | None = None) -> ForwardLearner:
    """`spread` is that of the motion to come; by default the path's."""
    get = job.settings.get
    params = LearnerParams(get(MODEL), get(DRIFT), get(INVERSION), get(EXPLORATION))
    if spread is None:
        region = find_path(get(BABBLER).region or job.settings.run.path, job.spec, job.settings)
        spread = region.lap(region.duration / 1000).std(axis=0) if region else None
    return ForwardLearner(job.spec, params, job.rng("learner"), spread, job.stored.get("learner"))


class LearnerPart(Part):
    """The learner node's work: it learns from each `State`, and commands in the arm's units."""

    inputs = (Tick, State, Reference)
    outputs = (Command,)

    def __init__(self, job: Job, learner: Learner | None = None) -> None:
        self._run, self.learner = job.settings.run, learner or forward_learner(job)

    def step(self, tick: Tick, state: State, reference: Reference) -> Sequence[Signal]:
        if not tick.enabled:
            self.learner.pause()
            return [Command(tick.index, tick.applied)]
        exploring = reference.phase in (Phase.WARMUP, Phase.BABBLE)
        self.learner.observe(state.estimates, learn=exploring or not self._run.freeze)
        values = self.learner.command(reference.phase, reference.preview, tick.applied)
        return [Command(tick.index, values)]

    def learned(self) -> Learned | None:
        return self.learner.learned()

    def prepare(self) -> None:
        if isinstance(self.learner, ForwardLearner):
            self.learner.prepare()

    def status(self) -> Mapping[str, object]:
        return self.learner.status() if isinstance(self.learner, ForwardLearner) else {}


METHOD = Method(
    parts={"estimator": EstimatorPart, "babbler": Babbler, "learner": LearnerPart},
    sections=(WARMUP, ESTIMATOR, BABBLER, GOALS, MODEL, DRIFT, INVERSION, EXPLORATION),
    babble_seconds=120.0,
)
