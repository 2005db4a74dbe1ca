"""A part is the work of one node, free of ROS: signals of one tick in, signals out."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from supple.arm import ArmSpec
from supple.errors import InputError
from supple.run.settings import Section, Settings
from supple.signals import Request, Signal

Learned = dict[str, NDArray[Any]]


class Part(ABC):
    """Both the plain loop and a node call `step` once a tick, when all of `inputs` have come.

    Attributes:
        inputs: the types of `step`'s arguments, in order.
        outputs: the types that `step` may return. Of two parts that can send the same type,
            exactly one does at each tick.
        takes_requests: whether `target` and `trajectory` messages go to this part.
    """

    inputs: ClassVar[tuple[type[Signal], ...]]
    outputs: ClassVar[tuple[type[Signal], ...]]
    takes_requests: ClassVar[bool] = False

    @abstractmethod
    def step(self, *signals: Any, **_: Any) -> Sequence[Signal]: ...

    def prepare(self) -> None:  # noqa: B027
        """Work for the next step, done after this one's signals have gone out."""

    def request(self, request: Request) -> None:
        """Take a live request between two steps, or raise `InputError` to turn it down."""
        raise InputError("this node takes no requests")

    def learned(self) -> Learned | None:
        """A copy of what belongs in the model file, or None while there is nothing."""
        return None

    def status(self) -> Mapping[str, object]:
        """Short facts for /diagnostics and summary.json. "warning" is also shown to the user."""
        return {}


@dataclass(frozen=True)
class Job:
    """All that a part is built from.

    Attributes:
        stored: for each node, what its `learned` gave in the run that `--model` resumes.
        babble_ticks: ticks of babbling that this run begins with, warm-up included.
    """

    spec: ArmSpec
    settings: Settings
    stored: Mapping[str, Learned] = field(default_factory=dict)
    babble_ticks: int = 0

    def rng(self, purpose: str) -> np.random.Generator:
        """A generator that depends on the seed and `purpose` alone."""
        return np.random.default_rng([self.settings.run.seed, zlib.crc32(purpose.encode())])


@dataclass(frozen=True)
class Method:
    """One way to run a stack: the `METHOD` of the module `supple.stacks.<stack>.<method>`.

    Attributes:
        parts: for each node, in an order that puts senders before receivers, its part's maker.
        sections: the parameters that those parts read.
        babble_seconds: the usual babbling time.
        ticks_per_step: a built-in arm ticks this many times in its usual period.
    """

    parts: Mapping[str, Callable[[Job], Part]]
    sections: tuple[Section[Any], ...]
    babble_seconds: float = 0.0
    ticks_per_step: int = 1
