"""A Cholesky factor that gains and loses rows in O(N^2), in one block of memory."""

import numpy as np
from numba import njit

from supple.arm import Vector


class PackedCholesky:
    """The lower triangle L of C = L L', for up to `capacity` rows.

    Each column has room for its full height, so growth moves nothing, and every operation
    streams once through the columns. At this size, speed is a matter of bytes read.
    """

    def __init__(self, capacity: int) -> None:
        self.size = 0
        self._capacity = capacity
        self._packed = np.zeros(capacity * (capacity + 1) // 2)

    def whiten(self, vector: Vector) -> Vector:
        """L^-1 vector."""
        result = vector.copy()
        _forward(self._packed, self._capacity, result)
        return result

    def unwhiten(self, whitened: Vector) -> Vector:
        """L'^-1 whitened, so that `unwhiten(whiten(v))` is C^-1 v."""
        result = whitened.copy()
        _backward(self._packed, self._capacity, result)
        return result

    def append(self, whitened: Vector, schur: float) -> None:
        """Grow C by a column k, given `whiten(k)` and the Schur complement of eq. 6."""
        _write_row(self._packed, self._capacity, np.append(whitened, np.sqrt(schur)))
        self.size += 1

    def delete(self, index: int) -> None:
        """Strike a row and column from C. Later rows move up."""
        _delete(self._packed, self._capacity, self.size, index)
        self.size -= 1


@njit(cache=True, inline="always")
def _column(packed: Vector, capacity: int, index: int, size: int) -> Vector:
    """L[index:size, index]."""
    start = index * capacity - index * (index - 1) // 2
    return packed[start : start + size - index]


@njit(cache=True, fastmath=True)
def _forward(packed: Vector, capacity: int, vector: Vector) -> None:
    for index in range(len(vector)):
        column = _column(packed, capacity, index, len(vector))
        value = vector[index] = vector[index] / column[0]
        below, rest = column[1:], vector[index + 1 :]
        for row in range(len(rest)):
            rest[row] -= value * below[row]


@njit(cache=True, fastmath=True)
def _backward(packed: Vector, capacity: int, vector: Vector) -> None:
    for index in range(len(vector) - 1, -1, -1):
        column = _column(packed, capacity, index, len(vector))
        below, rest = column[1:], vector[index + 1 :]
        total = 0.0
        for row in range(len(rest)):
            total += rest[row] * below[row]
        vector[index] = (vector[index] - total) / column[0]


@njit(cache=True)
def _write_row(packed: Vector, capacity: int, row: Vector) -> None:
    for index in range(len(row)):
        _column(packed, capacity, index, len(row))[-1] = row[index]


@njit(cache=True, fastmath=True)
def _delete(packed: Vector, capacity: int, size: int, gone: int) -> None:
    for index in range(gone):
        tail = _column(packed, capacity, index, size)[gone - index :]
        for row in range(len(tail) - 1):
            tail[row] = tail[row + 1]
    # Givens rotations fold the lost column into the later ones. Being orthogonal, they do not
    # amplify rounding errors as a Sherman-Morrison update of the inverse does.
    lost = _column(packed, capacity, gone, size).copy()
    for index in range(gone + 1, size):
        old = _column(packed, capacity, index, size)
        new = _column(packed, capacity, index - 1, size - 1)
        spill = lost[index - gone :]
        length = np.hypot(old[0], spill[0])
        cos, sin = old[0] / length, spill[0] / length
        for row in range(len(old)):
            kept, spilt = old[row], spill[row]
            new[row] = cos * kept + sin * spilt
            spill[row] = cos * spilt - sin * kept
