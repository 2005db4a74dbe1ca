"""The default method: ILC through a learned inverse model, with no gains to tune."""

from supple.arm import Vector
from supple.control.model_ilc import ModelIlc, ModelIlcParams
from supple.run.part import Job, Learned
from supple.run.settings import Section
from supple.stacks.ilc.part import ilc_method

LEARNING = Section("ilc", ModelIlcParams, "learning")


def _learner(job: Job, bounds: tuple[Vector, Vector], stored: Learned) -> ModelIlc:
    return ModelIlc(job.spec.period, bounds, job.settings.get(LEARNING), stored)


METHOD = ilc_method(_learner, LEARNING)
