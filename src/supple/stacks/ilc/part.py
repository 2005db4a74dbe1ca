"""The ILC node's part, which all of the stack's methods share."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from supple.arm import Vector
from supple.control.follower import Follower
from supple.control.nominal import Nominal, Probe
from supple.control.trial import TrialLearner, section
from supple.run.part import Job, Learned, Method, Part
from supple.run.paths import find_path
from supple.run.settings import Section
from supple.signals import Command, Segment, Signal, Tick
from supple.stacks.ilc.planner_part import PLANNER_SECTIONS, PlannerPart

# From the job, the bounds of the set points, and the learner's stored arrays.
LearnerMaker = Callable[[Job, tuple[Vector, Vector], Learned], TrialLearner]

_PROBE_REACH = 0.25  # of the path's extent
_TINY = 0.02  # of the command range


def known_nominal(job: Job) -> Nominal | None:
    """A stored relation of commands to outputs, or the identity if they seem to be the same."""
    spec = job.spec
    if stored := section(job.stored.get("ilc", {}), "nominal."):
        return Nominal(**stored)
    if spec.actuators != spec.outputs:
        return None
    curve = find_path(job.settings.run.path, spec, job.settings)
    if curve and not np.isfinite(spec.output_low).all():
        # A path that is beyond the commands, or tiny beside them, may be in another unit.
        inside = np.all((spec.low <= curve.points) & (curve.points <= spec.high))
        if not inside or (np.ptp(curve.points, axis=0) / (spec.high - spec.low)).max() < _TINY:
            return None
    return Nominal.identity(len(spec.outputs))


def probe_ticks(job: Job) -> int:
    """How long the planner must wait before its first plan."""
    return 0 if known_nominal(job) else Probe(job.spec, np.inf).ticks


class IlcPart(Part):
    """Probes the arm if its commands may be in another unit than its outputs, then follows plans.

    Attributes:
        follower: None until the probe is over.
    """

    inputs = (Tick, Segment)
    outputs = (Command,)

    def __init__(self, make_learner: LearnerMaker, job: Job) -> None:
        self._job, self._make_learner = job, make_learner
        curve = find_path(job.settings.run.path, job.spec, job.settings)
        extent = float(np.ptp(curve.points, axis=0).max()) if curve else 0.0
        self._probe = Probe(job.spec, _PROBE_REACH * extent or np.inf)
        self.follower: Follower | None = None
        if nominal := known_nominal(job):
            self._follow(nominal)
        else:
            # Bad parameters are refused before anything moves.
            make_learner(job, (job.spec.output_low, job.spec.output_high), {})

    def step(self, tick: Tick, segment: Segment) -> Sequence[Signal]:
        if self.follower:
            return [Command(tick.index, self.follower.step(tick, segment))]
        values = self._probe.step(tick.outputs, tick.applied) if tick.enabled else tick.applied
        if self._probe.done:
            self._follow(self._probe.result())
        return [Command(tick.index, values)]

    def learned(self) -> Learned | None:
        if not self.follower:
            return None
        nominal = {f"nominal.{name}": array for name, array in vars(self._nominal).items()}
        return nominal | self.follower.knowledge.arrays

    def status(self) -> Mapping[str, object]:
        return self.follower.status() if self.follower else {}

    def _follow(self, nominal: Nominal) -> None:
        job, self._nominal = self._job, nominal
        learner = self._make_learner(job, nominal.bounds(job.spec), job.stored.get("ilc", {}))
        self.follower = Follower(job.spec, nominal, learner, job.settings.run.laps)
        self.follower.learning = not job.settings.run.freeze


def ilc_method(make_learner: LearnerMaker, *sections: Section[Any]) -> Method:
    def planner(job: Job) -> Part:
        return PlannerPart(job, wait=probe_ticks(job))

    parts = {"planner": planner, "ilc": partial(IlcPart, make_learner)}
    return Method(parts, (*PLANNER_SECTIONS, *sections))  # type: ignore[arg-type]
