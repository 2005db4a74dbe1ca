"""Turn the name of a shape or a file into a curve for one arm."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from supple.arm import ArmSpec
from supple.curve import Curve
from supple.errors import InputError, unknown
from supple.parameters import param
from supple.run.path_file import read_path
from supple.run.settings import EVERY_NODE, Section, Settings
from supple.shapes import SHAPES, Placement, shape


@dataclass
class ShapeParams:
    lap_seconds: float = param(12.0, "Time for one lap of a built-in shape.", "s", 0.1, 3600)
    size: float = param(0.0, "Its half width; 0 takes the arm's own.", "output units", 0)
    center: tuple[float, ...] = param((), "Its centre; empty takes the arm's own.", "output units")


SHAPE = Section(EVERY_NODE, ShapeParams, "shape")


def find_path(
    name: str, spec: ArmSpec, settings: Settings, fallback: Placement | None = None
) -> Curve | None:
    """Read a file or place a shape, and refuse it if it leaves the arm's limits.

    A shape takes from `fallback` whatever neither the parameters nor the arm say of its place.
    Without one it cannot be placed yet, and the result is None.
    """
    if name in SHAPES:
        params = settings.get(SHAPE)
        if (placement := _placement(params, spec, fallback)) is None:
            return None
        curve = shape(name, placement, params.lap_seconds)
    elif (file := Path(name).expanduser()).suffix or file.exists():
        curve = read_path(file, spec.outputs)
    else:
        raise InputError(f"{unknown('path', name, SHAPES)}; or give a CSV file")
    outside = (curve.points < spec.output_low) | (curve.points > spec.output_high)
    if outside.any():
        row, column = np.argwhere(outside)[0]
        raise InputError(
            f"the path {name} leaves the limits of {spec.name}: {spec.outputs[column]} is "
            f"{curve.points[row, column]:g} at t = {curve.times[row]:g} s, outside "
            f"{spec.output_low[column]:g} to {spec.output_high[column]:g} {spec.output_unit}"
        )
    return curve


def _placement(params: ShapeParams, spec: ArmSpec, fallback: Placement | None) -> Placement | None:
    if params.center and len(params.center) != len(spec.outputs):
        raise InputError(f"shape.center needs one number for each of {', '.join(spec.outputs)}")
    center = np.array(params.center) if params.center else spec.path_center
    if center is None and fallback:
        center = fallback.center
    if center is None:
        return None
    if size := params.size or spec.path_size:
        return Placement.upright(center, size)
    return Placement(center, fallback.axes) if fallback else None
