import os
import socket
import sys
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture
def ros_domain(monkeypatch):
    """A ROS domain that no other test on this machine uses meanwhile."""
    with socket.socket(socket.AF_UNIX) as claim:
        for domain in range(40, 100):
            try:
                claim.bind(f"\0supple-test-domain-{domain}")
            except OSError:
                continue
            monkeypatch.setenv("ROS_DOMAIN_ID", str(domain))
            yield domain
            return
    pytest.fail("no free ROS domain")


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    """A working directory outside the checkout, in which examples/ is found."""
    (tmp_path / "examples").symlink_to(Path(__file__).parents[1] / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path
