"""Which nodes make up a run. One process, separate processes and the launch files all read this."""

import os

from supple.run.job import method_of
from supple.run.settings import Settings

ARM_SIDES = ("simulator", "bridge")


def node_names(settings: Settings, simulated: bool = True) -> list[str]:
    """The arm's side first, then the method's parts, then the recorder."""
    return ["simulator" if simulated else "bridge", *method_of(settings).parts, "recorder"]


def keep_discovery_local() -> None:
    """Other machines see a run only if the user sets the range themselves."""
    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
