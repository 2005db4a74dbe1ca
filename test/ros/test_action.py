"""Runs where control_msgs is installed; it has no wheel."""

import pytest
from ros_rig import Observer, start, write_parameters

pytest.importorskip("control_msgs")

from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTolerance
from geometry_msgs.msg import Point, PointStamped
from rclpy.action import ActionClient
from rclpy.duration import Duration
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

Result = FollowJointTrajectory.Result
NAMES = ["elbow", "shoulder"]


class Client:
    def __init__(self, observer):
        self.observer, self.feedback = observer, []
        self._client = ActionClient(observer.node, FollowJointTrajectory, "follow_joint_trajectory")
        assert self._client.wait_for_server(90)

    def answer(self, future):
        self.observer.until(future.done)
        return future.result()

    def send(self, positions, seconds, names=NAMES, **fields):
        time = Duration(seconds=seconds).to_msg()
        points = [JointTrajectoryPoint(positions=positions, time_from_start=time)]
        trajectory = JointTrajectory(joint_names=names, points=points)
        goal = FollowJointTrajectory.Goal(trajectory=trajectory, **fields)
        self.feedback = heard = []
        return self.answer(self._client.send_goal_async(goal, lambda m: heard.append(m.feedback)))

    def under_way(self, positions):
        handle = self.send(positions, 60.0)
        self.observer.until(lambda: len(self.feedback) > 3)
        return handle

    def result(self, handle):
        answer = self.answer(handle.get_result_async())
        return answer.status, answer.result.error_code, answer.result.error_string


@pytest.fixture
def client(tmp_path, ros_domain):
    file = write_parameters(tmp_path / "p.yaml", out=tmp_path, laps=0, wait=1e6, speed=3)
    process = start("supple", "run", "qbmove2_small", "--params", file, "--ros")
    try:
        with Observer() as observer:
            goals = observer.collect(JointState, "goal")
            observer.until(lambda: goals and "live" in goals[-1].header.frame_id)
            yield Client(observer), goals
    finally:
        process.terminate()
        process.communicate(timeout=60)


def test_goals_succeed_fail_give_way_and_are_cancelled(client):
    client, goals = client
    done, aborted = GoalStatus.STATUS_SUCCEEDED, GoalStatus.STATUS_ABORTED
    assert client.result(client.send([0.5, 0.2], 2.0)) == (done, Result.SUCCESSFUL, "")
    last = client.feedback[-1]
    assert last.joint_names == NAMES and last.desired.time_from_start.sec >= 1
    assert last.desired.positions == pytest.approx([0.5, 0.2], abs=0.01)
    assert last.actual.positions == pytest.approx([0.5, 0.2], abs=0.1)

    running = client.under_way([1.5, 1.5])
    status, code, reason = client.result(client.send([0.5, 0.2], 2.0, ["elbow", "knee"]))
    assert (status, code) == (aborted, Result.INVALID_JOINTS) and "'knee'" in reason
    assert client.result(client.send([9.0, 0.2], 2.0))[:2] == (aborted, Result.INVALID_GOAL)
    client.answer(running.cancel_goal_async())
    assert client.result(running)[0] == GoalStatus.STATUS_CANCELED
    seen = len(goals)
    client.observer.until(lambda: len(goals) > seen + 200)
    assert goals[-1].position == goals[-20].position and goals[-1].position[0] < 1.4

    first = client.under_way([1.5, 1.5])
    second = client.under_way([0.0, 0.0])
    assert client.result(first) == (aborted, Result.INVALID_GOAL, "a new goal took its place")
    targets = client.observer.node.create_publisher(PointStamped, "target", 1)
    client.observer.until(targets.get_subscription_count)
    targets.publish(PointStamped(point=Point(x=0.1, y=0.1)))
    assert client.result(second)[2] == "a target message took its place"

    strict = [JointTolerance(name="elbow", position=1e-6)]
    status, code, _ = client.result(client.send([1.0, 1.0], 2.0, path_tolerance=strict))
    assert (status, code) == (aborted, Result.PATH_TOLERANCE_VIOLATED)
