import os

import pytest

from supple.ros.graph import keep_discovery_local


@pytest.mark.parametrize(
    ("ros", "asked", "expected"),
    [
        ("", "", "LOCALHOST"),
        ("SUBNET", "", "LOCALHOST"),
        ("OFF", "", "OFF"),
        ("", "SUBNET", "SUBNET"),
    ],
)
def test_discovery_leaves_the_machine_only_on_request(ros, asked, expected, monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", ros)
    monkeypatch.setenv("SUPPLE_DISCOVERY_RANGE", asked)
    keep_discovery_local()
    assert os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] == expected
