"""An estimator or a learner node that passes messages and computes nothing."""

import sys
from collections.abc import Sequence

from supple.ros.part_node import PartNode
from supple.ros.process import end_with_parent, spin
from supple.run.part import Part
from supple.run.settings import Settings
from supple.run.stage import Stage
from supple.signals import Command, Reference, Signal, State, Tick


class _Estimator(Part):
    inputs, outputs = (Tick,), (State,)

    def step(self, tick: Tick) -> Sequence[Signal]:
        return [State(tick.index, ())]


class _Learner(Part):
    inputs, outputs = (Tick, State, Reference), (Command,)

    def step(self, tick: Tick, *_: Signal) -> Sequence[Signal]:
        return [Command(tick.index, tick.applied)]


class IdleNode(PartNode):
    def make_stage(self) -> Stage:
        return Stage(name := self.get_name(), _Learner() if name == "learner" else _Estimator())


if __name__ == "__main__":
    end_with_parent()
    for_ros = sys.argv[sys.argv.index("--ros-args") :]
    sys.exit(spin([lambda: IdleNode(sys.argv[1], Settings())], for_ros).exit_status)
