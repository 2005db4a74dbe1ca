"""trace.csv: one row for each step, written as it happens."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from supple.arm import ArmSpec, Matrix, Vector
from supple.errors import InputError, SuppleError
from supple.signals import Goal, Phase, Pose, Tick

_PHASES = list(Phase)


def tick_columns(spec: ArmSpec) -> list[str]:
    """Names for a tick's outputs, applied commands and sensors, in that order."""
    commands = (f"cmd_{name}" for name in spec.actuators)
    return [*spec.outputs, *commands, *(f"sensor_{name}" for name in spec.sensors)]


def columns(spec: ArmSpec, joints: Sequence[str] = ()) -> list[str]:
    """The header. A name that a spreadsheet would run as a formula gets a leading apostrophe."""
    references, angles = (f"ref_{name}" for name in spec.outputs), (f"angle_{j}" for j in joints)
    names = ["t", "phase", "lap", *references, *tick_columns(spec), *angles]
    if twice := [name for name in spec.outputs if names.count(name) > 1]:
        raise InputError(f"{spec.name}: the output name {twice[0]!r} is taken by a trace column")
    return [f"'{name}" if name[0] in "=+-@\t\r" else name for name in names]


class TraceWriter:
    """Creates the file, which must not exist."""

    def __init__(self, path: Path, spec: ArmSpec, joints: Sequence[str]) -> None:
        header = columns(spec, joints)
        self._path, self._period, self._joints = path, spec.period, len(joints)
        self._format = "%.10g,%s,%d" + ",%.9g" * (len(header) - 3) + "\n"
        try:
            self._file = path.open("x", encoding="utf-8", buffering=1)
            csv.writer(self._file, lineterminator="\n").writerow(header)
        except OSError as error:
            raise InputError(f"cannot create {path}: {error.strerror}") from error

    def write(self, goal: Goal, tick: Tick, pose: Pose) -> None:
        """Write a tick beside the goal that was set for it."""
        angles = pose.angles if len(pose.angles) == self._joints else np.full(self._joints, np.nan)
        values = np.concatenate([goal.position, tick.outputs, tick.applied, tick.sensors, angles])
        row = tick.index * self._period, goal.phase, goal.lap, *values.tolist()
        try:
            self._file.write(self._format % row)
        except OSError as error:
            raise SuppleError(f"cannot write {self._path}: {error.strerror}") from error

    def close(self) -> None:
        self._file.close()


@dataclass(frozen=True, eq=False)
class Trace:
    """The columns of a trace, one row for each step. `phase` holds the values of `Phase`."""

    t: Vector
    phase: NDArray[np.str_]
    lap: NDArray[np.int64]
    reference: Matrix
    outputs: Matrix
    commands: Matrix
    sensors: Matrix
    angles: Matrix

    @property
    def error(self) -> Vector:
        """Distance from reference to outputs; NaN where either is missing."""
        return np.linalg.norm(self.outputs - self.reference, axis=1)


def _phase_number(name: str) -> int:
    return _PHASES.index(Phase(name))


def read_trace(path: Path, spec: ArmSpec) -> Trace:
    try:
        with path.open(encoding="utf-8") as file:
            width = len(next(csv.reader(file)))
            # A run that was killed may have left half a row.
            rows = (line for line in file if line.endswith("\n"))
            table = np.loadtxt(rows, delimiter=",", converters={1: _phase_number}, ndmin=2)
        table = table.reshape(-1, width)
    except (OSError, ValueError, StopIteration) as error:
        raise InputError(f"cannot read the trace {path}: {error}") from error
    sizes = 3, len(spec.outputs), len(spec.outputs), len(spec.actuators), len(spec.sensors)
    first, *rest = np.split(table, np.cumsum(sizes), axis=1)
    phase = np.array(_PHASES)[first[:, 1].astype(int)]
    return Trace(first[:, 0], phase, first[:, 2].astype(np.int64), *rest)
