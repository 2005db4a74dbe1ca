"""The method of Angelini et al. (2020), with the smoother that it needs to converge."""

from supple.arm import Vector
from supple.control.pd_ilc import PdIlc, PdIlcParams
from supple.learning.segment_map import MapParams
from supple.run.part import Job, Learned
from supple.run.settings import Section
from supple.stacks.ilc.part import ilc_method

PAPER = Section("ilc", PdIlcParams, "paper")
MAP = Section("ilc", MapParams, "map")


def _learner(job: Job, bounds: tuple[Vector, Vector], stored: Learned) -> PdIlc:
    return PdIlc(job.spec, job.settings.get(PAPER), job.settings.get(MAP), stored)


METHOD = ilc_method(_learner, PAPER, MAP)
