"""A user's own real arm, with no optional member but `read`; and how to enable it."""

import os
import time
from pathlib import Path

import numpy as np

LIMITS = {
    "limits.rate": [2.0],
    "limits.output_low": [-1],
    "limits.output_high": [1],
    "limits.speed": 50,
    "limits.tracking_error": 2,
}


class Pistons:
    """Writes each command that it gets to the file that PISTONS_LOG names, if any."""

    actuators, outputs, period = ("a", "b"), ("x", "y"), 0.05
    low, high, rest = np.zeros(2), np.ones(2), np.full(2, 0.5)

    def __init__(self):
        self.stroke = np.zeros(2)

    def read(self):
        return 0.3 * self.stroke - 0.15, self.stroke.copy()

    def step(self, command):
        if log := os.environ.get("PISTONS_LOG"):
            with Path(log).open("a") as file:
                print(*command, file=file)
        time.sleep(self.period)
        self.stroke += 0.5 * (command - self.stroke)
        return self.read()


def enable(observer):
    """Call `enable` until it works, as an operator would."""
    from std_srvs.srv import Trigger

    client, refusals = observer.node.create_client(Trigger, "enable"), set()
    assert client.wait_for_service(60)
    for _ in range(240):
        answer, end = client.call_async(Trigger.Request()), time.monotonic() + 0.25
        observer.until(lambda end=end: time.monotonic() > end)
        if answer.done() and answer.result().success:
            return
        refusals.add(answer.done() and answer.result().message)
    raise AssertionError(refusals)
