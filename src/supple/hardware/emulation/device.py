"""What the emulated devices share: a simulated arm on the wall clock, and a line that can fail."""

import selectors
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from supple.arm import Vector
from supple.errors import InputError, unknown
from supple.parameters import param

_LATE = 0.45  # s
_LOG_LENGTH = 200_000


@dataclass
class EmulatorParams:
    """What stands in for the hardware when `emulate` is true."""

    arm: str = param("", "A built-in arm or an arm file; empty: pam6 or qbmove2.")
    full_pressure: float = param(4.0, "The simulated muscles' greatest pressure.", "bar", 0.01)
    frame_rate: float = param(30.0, "Of the cameras.", "Hz", 1, 200)
    latency: float = param(0.03, "From capture to the image's message.", "s", 0, 1)
    firmware: str = param("QBADV", "Of the qbmoves.", choices=("QBADV", "QBMMP"))
    crossed: tuple[str, ...] = param((), "Two muscles whose regulators are wired to each other.")
    dead: tuple[str, ...] = param((), "Actuators that ignore their commands.")

    def wiring(self, names: Sequence[str]) -> tuple[list[int], NDArray[np.bool_]]:
        """For each actuator, whose command it gets and whether it works."""
        for name in {*self.crossed, *self.dead} - {*names}:
            raise InputError(f"emulator: {unknown('actuator', name, names)}")
        if len(self.crossed) not in (0, 2):
            raise InputError("emulator: crossed must name two actuators")
        other = dict(zip(self.crossed, reversed(self.crossed), strict=True))
        sources = [names.index(other.get(name, name)) for name in names]
        return sources, ~np.isin(names, self.dead)


class Event(NamedTuple):
    """The device's setpoints at a monotonic time.

    Attributes:
        cause: "write", "activate" (a qbmove takes its position as its target), or one of the
            device's own doings: "watchdog", "restart".
        setpoints: pressures in bar, or all motors' targets in the joints' rad.
    """

    time: float
    cause: str
    setpoints: Vector


class Device(ABC):
    """Serves its protocol from `serve`, in one thread. Others may set `fault` and read `log`.

    Args:
        arm: simulated, with a period much shorter than the controller's.

    Attributes:
        fault: "", or one of `FAULTS`. "cut" loses all bytes, as a pulled cable does; "late",
            "torn" and "corrupt" spoil the replies; "restart" is a loss of power while it lasts.
        time: the monotonic time that the simulation has reached.
    """

    FAULTS: tuple[str, ...] = ("cut", "late", "torn", "corrupt", "restart")

    def __init__(self, arm: Any, rng: np.random.Generator) -> None:
        self.arm, self.fault, self.time = arm, "", time.monotonic()
        self.log: deque[Event] = deque(maxlen=_LOG_LENGTH)
        self._rng, self._selector = rng, selectors.DefaultSelector()
        self._delayed: deque[tuple[float, Callable[[bytes], None], bytes]] = deque()

    def serve(self, seconds: float) -> None:
        """Wait this long at most for requests, bring the arm up to date, and answer them."""
        ready = self._selector.select(seconds)
        now = time.monotonic()
        while self.time + self.arm.period <= now:
            self.time += self.arm.period
            self._advance()
        while self._delayed and self._delayed[0][0] <= now:
            _, send, data = self._delayed.popleft()
            send(data)
        for key, _ in ready:
            key.data(key.fileobj)

    def close(self) -> None:
        self._selector.close()
        self.arm.close()

    @abstractmethod
    def setpoints(self) -> Vector: ...

    @abstractmethod
    def _advance(self) -> None:
        """Simulate one of the arm's periods."""

    def _note(self, cause: str) -> None:
        self.log.append(Event(time.monotonic(), cause, self.setpoints()))

    def _reply(self, send: Callable[[bytes], None], data: bytes, exposed: Sequence[int]) -> None:
        """Send a reply through the present fault. Corruption strikes one of the `exposed` bytes."""
        if self.fault == "late":
            self._delayed.append((time.monotonic() + _LATE, send, data))
        elif self.fault == "torn":
            send(data[: self._rng.integers(1, len(data))])
        elif self.fault == "corrupt":
            spoilt = bytearray(data)
            spoilt[self._rng.choice(exposed)] ^= int(self._rng.integers(1, 256))
            send(bytes(spoilt))
        else:
            send(data)
