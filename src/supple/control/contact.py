"""Notice a joint that has run into something, and stop pushing it."""

from typing import NamedTuple

import numpy as np

from supple.arm import Vector

# Distances are shares of the motion's size.
_MARK = 0.025  # travel of the set point between two looks at the joint
_MARKS = 6  # looks in a stall
_STALLED = 0.1  # the joint's travel over the set point's, and its speed over that before
_RUN_IN = 0.015  # the joint's least travel in the two looks before a stall
_STALL_SECONDS = 0.3  # a swinging joint also stands still, but not for this long
_BEHIND = 0.03  # by which the error must grow in a stall, and by which a freed joint moves on


class _Mark(NamedTuple):
    time: float
    set_point: float
    goal: float
    position: float


class ContactGuard:
    """A joint is blocked if it stops short while its goal and its set point both go on.

    Dry friction holds a joint once it has slowed down or turned round, which looks different.
    The set point of a blocked joint eases back to where it was at the contact, and stays there
    until it is asked to retreat or the joint moves on.

    Attributes:
        blocked: (joints,), +1 or -1 for the side on which a joint is blocked, else 0.
    """

    def __init__(self, joints: int, period: float) -> None:
        self._period, self._time = period, 0.0
        self.blocked = np.zeros(joints)
        self._stop, self._wall, self._held_back = np.zeros((3, joints))
        self._marks: list[list[_Mark]] = [[] for _ in range(joints)]

    def reset(self) -> None:
        self.blocked[:] = self._held_back[:] = 0.0
        for marks in self._marks:
            marks.clear()

    @property
    def active(self) -> bool:
        return bool(self.blocked.any())

    def step(self, wanted: Vector, goal: Vector, outputs: Vector, size: Vector) -> Vector:
        """Return the set point (joints,) to send in place of `wanted`."""
        self._time += self._period
        rows = zip(wanted.tolist(), goal.tolist(), outputs.tolist(), size.tolist(), strict=True)
        for joint, (set_point, aim, position, extent) in enumerate(rows):
            if side := self.blocked[joint]:
                freed = side * (position - self._wall[joint]) > _BEHIND * extent
                if freed or side * (set_point - self._stop[joint]) < 0:
                    self.blocked[joint] = 0.0
            elif position == position:  # not NaN
                self._look(joint, _Mark(self._time, set_point, aim, position), extent)
        if not (self.active or self._held_back.any()):
            return wanted
        excess, most = np.abs(self.blocked) * (wanted - self._stop), 2 * size * self._period
        self._held_back += np.clip(excess - self._held_back, -most, most)
        return wanted - self._held_back

    def _look(self, joint: int, now: _Mark, extent: float) -> None:
        marks = self._marks[joint]
        travel = now.set_point - marks[-1].set_point if marks else np.inf
        if abs(travel) < _MARK * extent:
            return
        if len(marks) > 1 and travel * (marks[-1].set_point - marks[-2].set_point) < 0:
            del marks[:-1]
        marks.append(now)
        del marks[: -10 * _MARKS]
        stall = len(marks) - 1 - _MARKS
        while stall > 0 and now.time - marks[stall].time < _STALL_SECONDS:
            stall -= 1
        if stall < 2:
            return
        before, contact, side = marks[stall - 2], marks[stall], np.sign(travel)
        wander = np.ptp([mark.position for mark in marks[stall:]])
        run_in = side * (contact.position - before.position)
        slowing = wander / (now.time - contact.time) * (contact.time - before.time)
        abrupt = run_in > max(slowing / _STALLED, wander, _RUN_IN * extent)
        behind = side * (now.goal - max(contact.goal, now.position, key=lambda x: side * x))
        if abrupt and wander < _STALLED * _MARKS * _MARK * extent and behind > _BEHIND * extent:
            self.blocked[joint] = side
            self._stop[joint], self._wall[joint] = contact.set_point, now.position
            marks.clear()
