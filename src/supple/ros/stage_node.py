"""A node that calls one stage whenever the signals of a tick are complete."""

from collections.abc import Mapping

from builtin_interfaces.msg import Time

from supple.ros.join import Join
from supple.ros.member import Member
from supple.run.stage import Stage
from supple.signals import Signal


class StageNode(Member):
    """Steps `stage` once the inputs of a tick have come, and publishes what it returns."""

    stage: Stage | None = None

    def connect(self, stage: Stage) -> None:
        self.stage, join = stage, Join(stage.part.inputs)

        def gather(signal: Signal, stamp: Time) -> None:
            if signals := join.add(signal):
                self.step(stage, signals, stamp)
                stage.prepare()

        self.offer(stage.part.outputs)
        for kind in stage.part.inputs:
            self.receive(kind, gather)

    def step(self, stage: Stage, signals: list[Signal], stamp: Time) -> None:
        self.send(stage.step(signals), stamp)

    def facts(self) -> Mapping[str, object]:
        return self.stage.status() if self.stage else {}
