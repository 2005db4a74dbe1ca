"""The default ILC: one inverse model, learned from every trial, serves as update law and as map."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.ndimage import minimum_filter1d

from supple.arm import Matrix, Vector
from supple.control.feedback import Gains
from supple.control.margins import safe_gains
from supple.control.refinement import Start, refine, surprise
from supple.control.trial import (
    Arrays,
    Knowledge,
    Trial,
    Window,
    held,
    low_pass,
    reference_map,
    section,
)
from supple.learning.joint_fit import Record, fit_joints
from supple.learning.joint_model import JointModel
from supple.learning.springs import FORMS
from supple.parameters import param

_WORKING_PERIOD = 0.02  # s; faster arms are learned on every few rows
_SIGNAL_HZ = 9.0  # measurements are noise above this
_RUN_ON_SECONDS = 0.6  # of feedforward past the plan, in which the arm comes to rest
_CONTACT_SECONDS = 0.6  # before and after a joint was found blocked, it may have been touching
_MAP_MARGIN = 0.4  # s of plan that the map's filters and lead reach over
_CAUTION = 0.02
_FITS = 6  # trials of a path that the model is fitted after
_SETBACK = 2.0  # an error this many times the best is checked by repeating the best
_OUTDATED = 0.05  # weight left to records from before a change of load


@dataclass
class ModelIlcParams:
    feedback: float = param(
        1.0, "Largest share of the paper's feedback gains that may be chosen.", "", 0, 1
    )
    patience: int = param(4, "Trials in a row without gain before the best is kept.", "", 1, 1000)
    changed: float = param(
        1.5, "The load has changed if the best trial's error grows by this factor.", "", 1.1, 1e3
    )
    memory: float = param(240.0, "Motion that the model is fitted to.", "s", 10, 3600)


class ModelIlc:
    """Always steps from the best trial so far, and keeps to that once steps stop paying.

    Args:
        period: of the arm, s.
        bounds: least and largest set points (joints,).
        stored: the `arrays` of an earlier run's knowledge.
    """

    def __init__(
        self, period: float, bounds: tuple[Vector, Vector], params: ModelIlcParams, stored: Arrays
    ) -> None:
        self._tick, self._bounds, self._params = period, bounds, params
        self._stride = max(round(_WORKING_PERIOD / period), 1)
        self._period = self._stride * period
        self._model = JointModel.stored(m) if (m := section(stored, "model.")) else None
        self._records = [
            Record(**section(stored, f"record{index}."))  # type: ignore[arg-type]
            for index in range(int(stored.get("records", 0)))
        ]
        self._best = Trial.stored(stored, "best.")
        self._best_error = self._best.error if self._best else np.inf
        self._gains = Gains(*stored.get("gains", ()))
        self._feedback = float(stored.get("feedback", 1.0))
        self._trials = int(stored.get("trials", 0))
        self._misses, self._changes, self._caution = 0, 0, _CAUTION
        # A resumed run first shows that the best trial still holds.
        self._check, self._repeating = self._best is not None, False

    def learn(self, trial: Trial) -> None:
        if self._best and not self._applies(trial.plan, trial.stiffness):
            self._best = None
        if trial.gains < self._gains:
            self._feedback *= 0.5 * sum(trial.gains) / sum(self._gains)
        if not trial.free.all():
            # The error at an obstacle is not one to correct, so only the model may learn.
            if self._best is None and self._trials < _FITS:
                self._fit(trial)
            self._check = True
            return
        if self._best is None:
            self._restart(trial)
        elif self._repeating and trial.error > self._params.changed * self._best_error:
            self._changes += 1
            self._records = [replace(r, weights=_OUTDATED * r.weights) for r in self._records]
            self._restart(trial)
        elif self._repeating:
            self._check = False
            return
        else:
            self._judge(trial)
        if self._trials < _FITS and not self._check:
            self._fit(trial)

    def prepare(self, plan: Matrix, stiffness: float, last: bool) -> Matrix:
        model, best = self._model, self._best if self._applies(plan, stiffness) else None
        settled = self._misses >= (1 if last and self._trials >= _FITS else self._params.patience)
        self._repeating = best is not None and (settled or self._check or model is None)
        if best and self._repeating:
            self._gains = best.gains
            return best.moved(best.feedforward, plan)
        if model is None:
            return plan
        period, goal = self._period, self._thinned(plan)
        rows = len(goal) + round(_RUN_ON_SECONDS / period)
        goal = held(goal, rows)
        gains = safe_gains(model, goal, period, self._tick, stiffness)
        self._gains = Gains(*(min(self._feedback, self._params.feedback) * g for g in gains))
        if best is None:
            start = Start(goal, model.predict(goal, period, stiffness), 0 * goal)
            found = refine(model, goal, start, _CAUTION, self._bounds, period, stiffness)
            return self._filled(goal + model.trust(goal, period, stiffness) * (found - goal), plan)
        start = Start(*(held(signal, rows) for signal in self._start(model, best, plan)))
        found = refine(model, goal, start, self._caution, self._bounds, period, stiffness)
        return self._filled(found, plan)

    def knowledge(self) -> Knowledge:
        if (model := self._model) is None:
            return Knowledge(self._gains, reference_map)
        arrays = {f"model.{name}": array for name, array in model.arrays().items()}
        for index, record in enumerate(self._records):
            arrays |= {f"record{index}.{k}": np.asarray(v) for k, v in vars(record).items()}
        counts = {"records": len(self._records), "trials": self._trials}
        scalars = {**counts, "gains": self._gains, "feedback": self._feedback}
        arrays |= {name: np.asarray(value) for name, value in scalars.items()}
        arrays |= self._best.arrays("best.") if self._best else {}
        status = {
            "springs": [FORMS[int(drive.form)].name for drive in model.drives],
            "settled": self._misses >= self._params.patience,
            "load_changes": self._changes,
        }
        return Knowledge(self._gains, partial(_anticipate, model, self._tick), arrays, status)

    def _applies(self, plan: Matrix, stiffness: float) -> bool:
        """Whether the best trial is one of this path at this stiffness."""
        best = self._best
        return bool(best and best.repeats_in(plan) and np.isclose(stiffness, best.stiffness, 0.02))

    def _restart(self, trial: Trial) -> None:
        self._best, self._best_error = trial, trial.error
        self._trials, self._misses, self._caution, self._check = 0, 0, _CAUTION, False

    def _judge(self, trial: Trial) -> None:
        if trial.error < self._best_error:
            self._best, self._best_error = trial, trial.error
            self._misses, self._caution = 0, max(self._caution / 2, _CAUTION)
        else:
            self._misses, self._caution = self._misses + 1, 5 * self._caution
            self._check = self._trials >= _FITS and trial.error > _SETBACK * self._best_error

    def _fit(self, trial: Trial) -> None:
        reach = 2 * round(_CONTACT_SECONDS / self._tick) + 1
        free = minimum_filter1d(trial.free.astype(float), reach)[:: -self._stride][::-1]
        signals = self._thinned(trial.measured), self._thinned(trial.applied)
        self._records.append(Record(*signals, free, trial.stiffness))
        most = self._params.memory / self._period
        while len(self._records) > 2 and sum(len(r.weights) for r in self._records) > most:
            del self._records[0]
        ranges = self._bounds[1] - self._bounds[0]
        self._model = fit_joints(self._records, self._period, ranges, self._model) or self._model
        self._trials += 1

    def _start(self, model: JointModel, best: Trial, plan: Matrix) -> Start:
        """The best trial, laid along a plan whose way to the start may be another."""
        positions, set_points = self._thinned(best.measured), self._thinned(best.applied)
        unknown = surprise(model, positions, set_points, self._period, best.stiffness)
        goal, shared = self._thinned(plan), -(-best.shared(plan) // self._stride)
        if shared == len(goal):
            return Start(positions[-shared:], set_points[-shared:], unknown[-shared:])
        # The two plans join in the pause before the run-up, where the model takes over.
        own = np.clip((np.arange(len(goal)) - len(goal) + shared) * self._period / 0.4, 0, 1)
        own = (own * own * (3 - 2 * own))[:, None]
        guess = goal, model.predict(goal, self._period, best.stiffness), 0 * goal
        padding = (len(goal) - shared, 0), (0, 0)
        return Start(
            *(
                own * np.pad(signal[-shared:], padding) + (1 - own) * other
                for signal, other in zip((positions, set_points, unknown), guess, strict=True)
            )
        )

    def _thinned(self, signal: Matrix) -> Matrix:
        """Filtered, at the working period, with the last row kept."""
        return low_pass(signal, _SIGNAL_HZ, self._tick, 4)[:: -self._stride][::-1]

    def _filled(self, thin: Matrix, plan: Matrix) -> Matrix:
        """The inverse of `_thinned`, for a signal that starts with the plan's."""
        known = (len(plan) - 1) % self._stride + self._stride * np.arange(len(thin))
        rows = np.arange(known[-1] + 1)
        return np.column_stack([np.interp(rows, known, column) for column in thin.T])


def _anticipate(
    model: JointModel, period: float, window: Window, first: int, end: int, stiffness: float
) -> Matrix:
    margin = round(_MAP_MARGIN / period) + 4
    plan = window(first - margin, end + margin)
    extra = model.trust(plan, period, stiffness) * (model.predict(plan, period, stiffness) - plan)
    return (plan + extra)[margin:-margin]
