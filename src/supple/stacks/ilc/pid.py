"""The plain baseline: the reference, plus PID on each joint's error. It learns nothing."""

from dataclasses import dataclass

from supple.arm import Matrix, Vector
from supple.control.feedback import Gains
from supple.control.trial import Knowledge, Outset, Trial
from supple.parameters import param
from supple.run.part import Job, Learned
from supple.run.settings import Section
from supple.stacks.ilc.part import ilc_method


@dataclass
class JointPidParams:
    """The defaults suit most arms. Each built-in arm has a preset that was tuned for it."""

    kp: float = param(0.25, "Set point per error.", "", 0, 100)
    ki: float = param(1.0, "Set point per integrated error.", "1/s", 0, 1000)
    kd: float = param(0.05, "Set point per rate of error.", "s", 0, 10)


PID = Section("ilc", JointPidParams, "pid")


class _Reference:
    """A learner whose feedforward is always the plan."""

    def __init__(self, job: Job, bounds: tuple[Vector, Vector], stored: Learned) -> None:
        self._params = job.settings.get(PID)

    def learn(self, trial: Trial) -> None:
        pass

    def prepare(self, outset: Outset) -> Matrix:
        return outset.plan

    def knowledge(self) -> Knowledge:
        return Knowledge(Gains(self._params.kp, self._params.kd, integral=self._params.ki))


METHOD = ilc_method(_Reference, PID)
