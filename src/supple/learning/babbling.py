"""Goal babbling: smooth reaches to random goals around a path."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from supple.arm import ArmSpec, Vector
from supple.curve import Curve, reach
from supple.learning.itinerary import Leg
from supple.parameters import param
from supple.signals import Phase


@dataclass
class GoalParams:
    enlarge: float = param(1.25, "Goals fill the region's outline, enlarged by this.", "", 0, 5)
    margin: float = param(0.24, "Scatter of goals on each output.", "region radii", 0, 2)
    shortest_reach: float = param(0.6, "Reaches take at least this long.", "s", 0.05, 60)
    longest_reach: float = param(2.0, "And at most this long, unless too fast.", "s", 0.05, 60)
    top_speed: float = param(4.8, "Highest mean speed of a reach.", "region radii/s", 0.01, 100)


def reaches(
    region: Curve,
    start: Vector,
    ticks: int,
    spec: ArmSpec,
    params: GoalParams,
    rng: np.random.Generator,
) -> Iterator[Leg]:
    """Minimum-jerk reaches from `start` (outputs,) that fill exactly `ticks` ticks."""
    outline = region.at(np.linspace(0, region.duration, 1000))
    center, spread = outline.mean(axis=0), outline.std(axis=0)
    radius = region.radius or float(np.linalg.norm(center - start)) or 1.0
    # Outputs of different kinds share no radius, so each scatters by its own spread.
    scatter = params.margin * (radius if spec.is_point else spread * np.sqrt(len(spread)))
    while ticks > 0:
        edge = outline[rng.integers(len(outline))]
        goal = center + params.enlarge * np.sqrt(rng.random()) * (edge - center)
        goal = (goal + scatter * rng.uniform(-1, 1, len(goal))).clip(
            spec.output_low, spec.output_high
        )
        seconds = params.shortest_reach + rng.random() * (
            params.longest_reach - params.shortest_reach
        )
        slowest = float(np.linalg.norm(goal - start)) / (params.top_speed * radius)
        points = reach(start, goal, max(spec.ticks(max(seconds, min(slowest, 5.0))), 3))[:ticks]
        yield Leg(Phase.BABBLE, 0, points)
        start, ticks = points[-1], ticks - len(points)
