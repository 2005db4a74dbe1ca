"""Read a path from a CSV file."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from supple.arm import Matrix, Vector
from supple.curve import Curve
from supple.errors import InputError


def read_path(path: Path, outputs: Sequence[str]) -> Curve:
    """Read the columns `t` and `outputs`."""
    try:
        rows = list(csv.reader(path.read_text(encoding="utf-8-sig").splitlines()))
    except (OSError, UnicodeError, csv.Error) as error:
        raise InputError(f"cannot read the path {path}: {error}") from error
    header = [cell.strip() for cell in rows[0]] if rows else []
    if missing := [name for name in ("t", *outputs) if name not in header]:
        raise InputError(f"{path} lacks the columns {', '.join(missing)}; it has {header}")
    columns = [header.index(name) for name in ("t", *outputs)]
    try:
        table = np.array([[float(row[column]) for column in columns] for row in rows[1:] if row])
    except (IndexError, ValueError) as error:
        raise InputError(f"{path} has a cell that is missing or not a number: {error}") from error
    if len(table) < 2 or not np.isfinite(table).all() or np.any(np.diff(table[:, 0]) <= 0):
        raise InputError(f"{path} needs two or more rows of finite numbers, with t increasing")
    return _close(table[:, 0] - table[0, 0], table[:, 1:])


def _close(times: Vector, points: Matrix) -> Curve:
    """Join the ends of a loop, whether or not the file repeats its first point."""
    gap = np.linalg.norm(points[-1] - points[0])
    step = max(np.linalg.norm(points[1] - points[0]), np.linalg.norm(points[-1] - points[-2]))
    extent = np.linalg.norm(np.ptp(points, axis=0))
    if gap <= max(0.1 * step, 1e-5 * extent):
        return Curve(times, np.vstack([points[:-1], points[0]]))
    if gap <= min(1.5 * step, 0.25 * extent):
        return Curve(np.append(times, 2 * times[-1] - times[-2]), np.vstack([points, points[0]]))
    return Curve(times, points)
