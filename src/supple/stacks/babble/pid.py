"""The plain baseline: a task-space PID on a Jacobian that is identified while babbling."""

from supple.learning.pid_learner import JacobianPidParams, PidLearner
from supple.run.part import Job, Method
from supple.run.settings import Section
from supple.stacks.babble.babbler import BABBLER, GOALS, WARMUP, Babbler
from supple.stacks.babble.default import ESTIMATOR, EstimatorPart, LearnerPart

PID = Section("learner", JacobianPidParams, "jacobian_pid")


def learner(job: Job) -> LearnerPart:
    params, stored = job.settings.get(PID), job.stored.get("learner")
    return LearnerPart(job, PidLearner(job.spec, params, job.rng("learner"), stored))


METHOD = Method(
    parts={"estimator": EstimatorPart, "babbler": Babbler, "learner": learner},
    sections=(WARMUP, ESTIMATOR, BABBLER, GOALS, PID),
    babble_seconds=120.0,
)
