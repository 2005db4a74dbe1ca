"""Spread independent runs over the local cores."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def run_all(work: Callable[..., T], cases: Sequence[tuple[Any, ...]], cluster: str = "") -> list[T]:
    """Return `work(*case)` for each case, in order."""
    # Forking would copy the parent's threads and PyBullet worlds in an unknown state.
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(min(len(cases), os.cpu_count() or 1), context) as pool:
        return list(pool.map(work, *zip(*cases, strict=True)))
