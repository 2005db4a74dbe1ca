"""The bridge and its controllers in two network namespaces, with clocks an hour apart."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from real_arms import LIMITS
from ros_rig import wait_until, write_parameters

pytest.importorskip("rclpy")

ADDRESSES = {"robot": "10.0.0.1", "workstation": "10.0.0.2"}  # they exist only in the namespaces
NODE = """
import sys, time
true, offset = time.time_ns, int(sys.argv[1]) * 10**9
time.time_ns = lambda: true() + offset
time.time = lambda: time.time_ns() / 1e9
from supple.ros.executables import main
sys.exit(main(sys.argv[2], sys.argv[3:]))
"""
ENABLE = """
from ros_rig import Observer
from real_arms import enable
with Observer("robot") as observer:
    enable(observer)
"""


class Machine:
    def __init__(self, cleanup):
        self._cleanup = cleanup
        self.holder = self._keep(subprocess.Popen(["unshare", "--net", "sleep", "600"]))
        ours = Path("/proc/self/ns/net").readlink()
        wait_until(lambda: Path(f"/proc/{self.holder.pid}/ns/net").readlink() != ours)

    def start(self, *words, **options):
        inside = ["nsenter", f"--net=/proc/{self.holder.pid}/ns/net"]
        return self._keep(subprocess.Popen([*inside, *map(str, words)], **options))

    def ip(self, line):
        assert self.start("ip", *line.split()).wait() == 0

    def plug_in(self):
        """ROS passes over an interface until the kernel shows it as up, which takes a moment."""
        self.ip("link set cable up")
        show = "ip", "link", "show", "cable"
        wait_until(
            lambda: b"state UP" in self.start(*show, stdout=subprocess.PIPE).communicate()[0]
        )

    def _keep(self, process):
        self._cleanup.callback(process.wait)
        self._cleanup.callback(process.kill)
        return process


@pytest.fixture
def machines():
    tools = all(map(shutil.which, ("ip", "unshare", "nsenter")))
    trial = ["unshare", "--net", "ip", "link", "add", "type", "veth"]
    if not tools or subprocess.run(trial, capture_output=True).returncode:
        pytest.skip("network namespaces cannot be made here")
    with ExitStack() as cleanup:
        robot, workstation = Machine(cleanup), Machine(cleanup)
        robot.ip(f"link add cable type veth peer name cable netns {workstation.holder.pid}")
        for machine, address in zip((robot, workstation), ADDRESSES.values(), strict=True):
            for line in (f"addr add {address}/24 dev cable", "link set cable up", "link set lo up"):
                machine.ip(line)
        robot.plug_in()
        workstation.plug_in()
        yield robot, workstation


def test_a_cut_link_stops_the_arm_until_enable(machines, tmp_path):
    robot, workstation = machines
    log, said = tmp_path / "commands", tmp_path / "said"
    file = write_parameters(
        tmp_path / "arm.yaml",
        arm="real_arms:Pistons",
        start="low",
        out=tmp_path / "out",
        node_timeout=60,
        sensor_timeout=5,
        record_timeout=10,
        **{"gate.command_timeout": 1.0, **LIMITS},
    )
    path = os.pathsep.join([str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH", "")])

    def python(machine, *words, **options):
        peer = ADDRESSES["workstation" if machine is robot else "robot"]
        more = {"ROS_STATIC_PEERS": peer, "PYTHONPATH": path, "PISTONS_LOG": str(log)}
        return machine.start(sys.executable, "-c", *words, env=os.environ | more, **options)

    def commands():
        return log.read_text().splitlines()[:-1] if log.exists() else []

    def moves():
        assert python(workstation, ENABLE).wait(120) == 0
        before = len(commands())
        wait_until(lambda: len({*commands()[before:]}) > 10)

    arguments = ["--params-file", file, "--ros-args", "-r", "__ns:=/robot"]
    with said.open("w") as output:
        python(robot, NODE, 0, "bridge", *arguments, stderr=output)
    for node in ("estimator", "babbler", "learner", "recorder"):
        python(workstation, NODE, 3600, node, *arguments)
    moves()
    workstation.ip("link set cable down")
    wait_until(lambda: "no command for 1 s" in said.read_text())
    stopped = len(commands())
    workstation.plug_in()
    trace = tmp_path / "out/trace.csv"
    wait_until(lambda: trace.read_text().splitlines()[-1].count("paused"))  # the link is back
    time.sleep(0.5)
    assert len({*commands()[stopped:]}) == 1
    moves()
