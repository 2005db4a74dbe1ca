"""A folder of results, read back."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from supple.arm import ArmSpec
from supple.errors import InputError, one_line
from supple.run.trace import Trace, read_trace


@dataclass(frozen=True, eq=False)
class Results:
    """summary.json, the arm that it describes, and trace.csv."""

    summary: dict[str, Any]
    spec: ArmSpec
    trace: Trace

    @classmethod
    def read(cls, folder: Path) -> "Results":
        path = folder / "summary.json"
        try:
            summary = json.loads(path.read_bytes())
            spec = ArmSpec.from_json(json.dumps(summary["spec"]))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"cannot read the summary {path}: {one_line(error)}") from error
        return cls(summary, spec, read_trace(folder / "trace.csv", spec))
