"""Check `target` and `trajectory` requests against an arm. Each refusal is an `InputError`."""

import numpy as np

from supple.arm import AXES, ArmSpec, Vector
from supple.curve import Curve
from supple.errors import InputError, unknown
from supple.path_checks import check_limits, check_path
from supple.signals import Target, Trajectory


def target_outputs(target: Target, spec: ArmSpec) -> Vector:
    """The target as (outputs,), for an arm whose outputs are axes. Other axes are ignored."""
    if not spec.is_point:
        raise InputError(
            f"a target is a point, but the outputs of {spec.name} are "
            f"{', '.join(spec.outputs)}; send a trajectory with those names"
        )
    point = np.asarray(target.point, dtype=float)
    if point.shape != (3,):
        raise InputError("a target needs three numbers: x, y and z")
    outputs = point[[AXES.index(axis) for axis in spec.outputs]]
    if not np.isfinite(outputs).all():
        raise InputError("the target is not finite")
    check_limits(Curve(np.zeros(1), outputs[None]), spec, "the target")
    return outputs


def trajectory_curve(trajectory: Trajectory, spec: ArmSpec) -> Curve:
    """The trajectory in the order of the arm's outputs.

    Its first time is as sent, and may be 0. The way to its first point is the caller's to check.
    """
    names = list(trajectory.names)
    for name in names:
        if name not in spec.outputs:
            raise InputError(f"the trajectory has an {unknown('output', name, spec.outputs)}")
    if sorted(names) != sorted(spec.outputs):
        raise InputError(f"a trajectory must name each of {', '.join(spec.outputs)} once")
    times = np.asarray(trajectory.times, dtype=float)
    positions = np.asarray(trajectory.positions, dtype=float)
    if not times.size or positions.shape != (times.size, len(names)):
        raise InputError(f"a trajectory needs one or more points of {len(names)} positions each")
    if not (np.isfinite(times).all() and np.isfinite(positions).all()):
        raise InputError("the trajectory is not finite")
    if times[0] < 0 or np.any(np.diff(times) <= 0):
        raise InputError("the trajectory's time_from_start must rise from 0 or more")
    curve = Curve(times, positions[:, [names.index(name) for name in spec.outputs]])
    check_path(curve, spec, "the trajectory")
    return curve
