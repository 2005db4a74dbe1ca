import pytest
from ros_rig import trace_of

pytest.importorskip("rclpy")


def test_the_papers_method_gives_one_trace_with_and_without_ros(tmp_path, ros_domain):
    """It alone halves the arm's period, and picks its goals by what the arm does."""
    run = {
        "arm": "hill2",
        "method": "paper",
        "babble_seconds": 8,
        "shape.lap_seconds": 2,
        "laps": 1,
    }
    plain = trace_of("plain", tmp_path / "plain", **run)
    assert ",babble," in plain and plain.count(",track,1,") == round(2 / 0.03)
    assert trace_of("one process", tmp_path / "one", **run) == plain
