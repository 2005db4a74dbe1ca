"""The babbler's part: warm-up, goal babbling, the path, and live requests."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from supple.arm import Matrix, Vector
from supple.curve import Curve
from supple.errors import InputError
from supple.glitches import believable
from supple.learning.babbling import GoalParams, reaches
from supple.learning.itinerary import Itinerary, Leg, laps_of
from supple.live import LiveMotion
from supple.parameters import param
from supple.run.part import Job, Learned, Part
from supple.run.paths import LIVE, find_path
from supple.run.settings import EVERY_NODE, Section
from supple.shapes import Placement
from supple.signals import Goal, Phase, Reference, Request, Signal, Tick

_FEWEST_WARMUP_TICKS = 30
_SETTLE_SECONDS = 2.0
_TOO_EARLY = {
    Phase.START: "the arm has not started yet",
    Phase.HOME: "the arm is still settling",
    Phase.WARMUP: "the arm is still warming up",
    Phase.BABBLE: "the arm is still babbling",
    Phase.PAUSED: "the arm is not enabled",
    Phase.DONE: "the run is over",
}


@dataclass
class WarmupParams:
    warmup_seconds: float = param(
        15.0, "Motor noise before the first goal; part of babbling.", "s", 1, 1e4
    )


@dataclass
class BabblerParams:
    region: str = param("", "Shape or CSV file to babble around; empty takes the path.")
    approach_seconds: float = param(4.0, "Unscored time to get onto the path.", "s", 0.1, 600)
    preview_seconds: float = param(
        2.0, "How far ahead the learner is told the reference.", "s", 0, 60
    )


WARMUP = Section(EVERY_NODE, WarmupParams)
BABBLER = Section("babbler", BabblerParams)
GOALS = Section("babbler", GoalParams, "goals")


def warmup_ticks(job: Job) -> int:
    """How many of the babbling ticks are motor noise. A stored model needs none."""
    if "learner" in job.stored:
        return 0
    if job.babble_ticks < _FEWEST_WARMUP_TICKS:
        least = _FEWEST_WARMUP_TICKS * job.spec.period
        raise InputError(f"without a model, babble_seconds must be at least {least:g} for this arm")
    wanted = max(job.spec.ticks(job.settings.get(WARMUP).warmup_seconds), 100)
    return min(wanted, max(job.babble_ticks // 2, _FEWEST_WARMUP_TICKS))


def preview_ticks(job: Job) -> int:
    return max(job.spec.ticks(job.settings.get(BABBLER).preview_seconds), 16)


class Babbler(Part):
    """Gives the goal and the reference at every tick. Time stands still while the gate is shut.

    Args:
        warmup: ticks before the first goal; by default `warmup_ticks`.
    """

    inputs = (Tick,)
    outputs = (Goal, Reference)
    takes_requests = True

    def __init__(self, job: Job, warmup: int | None = None) -> None:
        self.job, self._params = job, job.settings.get(BABBLER)
        self._warmup = warmup_ticks(job) if warmup is None else warmup
        # A resumed model first needs a little history of this run.
        self._lead_in = self._warmup or job.spec.ticks(_SETTLE_SECONDS)
        self._preview = preview_ticks(job)
        self._approach = max(job.spec.ticks(self._params.approach_seconds), 2)
        self._nowhere = np.full((1, len(job.spec.outputs)), np.nan)
        self._ticks, self._paused, self._phase = 0, False, Phase.START
        self._seen: deque[Vector] = deque(maxlen=max(self._warmup * 7 // 8, 1))
        self._itinerary: Itinerary | None = None
        stored = job.stored.get("babbler")
        self.placement = Placement(stored["center"], stored["axes"]) if stored else None
        if self._params.region:
            find_path(self._params.region, job.spec, job.settings)

    def step(self, tick: Tick) -> Sequence[Signal]:
        phase, lap, points = self._next(tick)
        self._phase = phase
        return Goal(tick.index, phase, lap, points[0]), Reference(tick.index, phase, points)

    def request(self, request: Request) -> None:
        """Follow a request in place of the laps that are left."""
        if self._itinerary is None or self._phase in _TOO_EARLY:
            raise InputError(_TOO_EARLY[self._phase])
        rows = self._live.rows(request, np.array(self._itinerary.recent))
        self._itinerary.divert(self._then_hold(rows))

    def legs(self, start: Vector) -> Iterator[Leg]:
        """All that follows the warm-up, from the outputs at its end."""
        job, run = self.job, self.job.settings.run
        for leg in self.babbling(start, job.babble_ticks - self._warmup):
            yield leg
            start = leg.points[-1]
        yield from laps_of(self.curve(run.path), run.laps, start, job.spec.period, self._approach)

    def babbling(self, start: Vector, ticks: int) -> Iterator[Leg]:
        job = self.job
        region = self.curve(self._params.region or job.settings.run.path)
        return reaches(region, start, ticks, job.spec, job.settings.get(GOALS), job.rng("goals"))

    def curve(self, name: str) -> Curve:
        if (curve := find_path(name, self.job.spec, self.job.settings, self.placement)) is None:
            raise InputError(f"set shape.center and shape.size to place {name} on this arm")
        return curve

    def learned(self) -> Learned | None:
        return dict(vars(self.placement)) if self.placement else None

    @cached_property
    def _live(self) -> LiveMotion:
        job = self.job
        size = job.spec.path_size or self.curve(self._params.region or job.settings.run.path).radius
        if not size and self.placement:
            size = float(np.linalg.norm(self.placement.axes, axis=1).max())
        return LiveMotion(job.spec, size or 1.0, job.settings.get(LIVE))

    def _then_wait(self, legs: Iterable[Leg], start: Vector) -> Iterator[Leg]:
        """The legs; then, if the run is to wait for requests, a stop in place of their end."""
        recent, run = np.tile(start, (3, 1)), self.job.settings.run
        for leg in legs:
            if leg.phase is Phase.DONE and run.wait:
                break
            yield leg
            recent = np.vstack([recent, leg.points[-3:]])[-3:]
        if run.wait:
            yield from self._then_hold(self._live.stop(recent))

    def _then_hold(self, points: Matrix) -> Iterator[Leg]:
        yield Leg(Phase.LIVE, 0, points)
        ticks = self.job.spec.ticks(max(self.job.settings.run.wait, _SETTLE_SECONDS))
        yield Leg(Phase.LIVE, 0, np.broadcast_to(points[-1], (ticks, points.shape[1])))

    def _next(self, tick: Tick) -> Leg:
        if np.isfinite(tick.outputs).all():
            # What a pause shows is where to go on from, and is no part of the warm-up's motion.
            if self._paused and self._seen:
                self._seen.pop()
            self._seen.append(tick.outputs)
        if not tick.enabled:
            self._paused = True
            return Leg(Phase.PAUSED, 0, self._nowhere)
        self._ticks += 1
        if self._itinerary is None:
            if self._ticks < self._lead_in or not self._seen:
                self._paused = False
                return Leg(Phase.WARMUP if self._warmup else Phase.HOME, 0, self._nowhere)
            if self._warmup and len(self._seen) > 1:
                self.placement = Placement.around(np.array(self._seen))
            seen = np.array(self._seen)
            legs = self.legs(start := seen[believable(seen)][-1])
            self._itinerary = Itinerary(
                self._then_wait(legs, start) if self.takes_requests else legs, start
            )
        elif self._paused and self._itinerary.ahead(1).phase is Phase.LIVE:
            # A request from before the pause must not move the arm after it.
            self._itinerary = Itinerary(self._then_hold(self._seen[-1][None]), self._seen[-1])
        elif self._paused:
            self._itinerary.rejoin(self._seen[-1], self._approach)
        self._paused = False
        leg = self._itinerary.ahead(self._preview)
        self._itinerary.advance()
        return leg
