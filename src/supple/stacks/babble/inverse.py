"""A direct inverse-dynamics GP over several horizons, on the default's estimator and babbler."""

from supple.learning.inverse_learner import InverseLearner, InverseParams
from supple.run.part import Job, Method
from supple.run.settings import Section
from supple.stacks.babble.babbler import BABBLER, GOALS, WARMUP, Babbler
from supple.stacks.babble.default import ESTIMATOR, EstimatorPart, LearnerPart

INVERSE = Section("learner", InverseParams, "inverse")


def learner(job: Job) -> LearnerPart:
    params, stored = job.settings.get(INVERSE), job.stored.get("learner")
    return LearnerPart(job, InverseLearner(job.spec, params, job.rng("learner"), stored))


METHOD = Method(
    parts={"estimator": EstimatorPart, "babbler": Babbler, "learner": learner},
    sections=(WARMUP, ESTIMATOR, BABBLER, GOALS, INVERSE),
    babble_seconds=120.0,
)
