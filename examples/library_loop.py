"""Learn and track in a plain loop, with no ROS and no files."""

import numpy as np

from supple import Loop, load_settings

settings = load_settings(arm="pam6", path="figure8", babble_seconds=60, laps=2)
errors = []
with Loop(settings) as loop:  # Loop(settings, MyArm()) runs an arm of your own
    for goal, tick in loop:
        if goal.phase == "track":
            errors.append(np.linalg.norm(tick.outputs - goal.position))
print(f"RMS error: {1000 * np.sqrt(np.nanmean(np.square(errors))):.1f} mm")
