"""The recorder node: it scores each tick, keeps the results and feeds rviz."""

import time
from typing import Any

from builtin_interfaces.msg import Time
from visualization_msgs.msg import MarkerArray

from supple.ros.markers import Scene
from supple.ros.roster import Life
from supple.ros.stage_node import StageNode
from supple.run.job import make_job
from supple.run.outcome import Outcome
from supple.run.progress import Progress, closing_lines
from supple.run.recorder import Recorder, check_out
from supple.run.settings import Settings
from supple.run.stage import Stage
from supple.signals import Goal, Phase, Reference, Segment, Signal

_FRAME_SECONDS = 0.05


class RecorderNode(StageNode):
    """It makes the folder of results once the others have checked their input, and ends last."""

    def __init__(self, settings: Settings, namespace: str = "sim") -> None:
        super().__init__("recorder", settings, namespace)
        self._recorder: Recorder | None = None
        self._markers = self.create_publisher(MarkerArray, "markers", 5)
        self._next_frame = 0.0
        self.await_arm()

    def begin(self) -> None:
        check_out(self.settings.run.out)
        self._job = make_job(self.spec, self.settings)
        self._scene = Scene(self._job)
        self.receive(Reference, lambda reference, _: self._scene.aim(reference))
        self.receive(Segment, lambda segment, _: self._scene.plan(segment))

    def advance(self) -> None:
        if self._recorder is None and not self.roster.behind(Life.BUILT):
            self._recorder = Recorder(self.spec, self.settings)
            self._progress = Progress(self._recorder, self._job)
            self.connect(Stage("recorder", self._recorder))
            self.report.folder = str(self._recorder.folder.resolve())
            self.reach(Life.RUNNING)

    def step(self, stage: Stage, signals: list[Signal], stamp: Time) -> None:
        super().step(stage, signals, stamp)
        self._progress.update()
        tick, goal, pose = signals
        self._scene.follow(tick, pose)  # type: ignore[arg-type]
        if self._recorder and (now := time.monotonic()) >= self._next_frame:
            self._next_frame = now + _FRAME_SECONDS
            if self._markers.get_subscription_count():
                self._markers.publish(self._scene.draw(self._recorder))
        # A simulator ends its run itself, but a bridge goes on.
        if not self.spec.simulated and isinstance(goal, Goal) and goal.phase is Phase.DONE:
            self.end(Outcome())

    def may_close(self) -> bool:
        return not self.awaited()

    def close(self) -> None:
        if self._recorder is None or (outcome := self.report.outcome) is None:
            return
        self._progress.close()
        reports = self.roster.reports
        nodes: dict[str, Any] = {node: reports[node].facts for node in self.roster.expected}
        own = {(r.node, name): v for r in reports.values() for name, v in r.parameters.items()}
        self._recorder.settings = Settings(self.settings.given | own)
        summary = self._recorder.finish(
            outcome.kind, outcome.reason, nodes | {"recorder": self.facts()}
        )
        print(*closing_lines(summary, self._recorder.folder), sep="\n", flush=True)
