"""Bare samples in a file or a pipe."""

import select
from collections import deque
from collections.abc import Iterable
from io import FileIO

import numpy as np

from rffid.arrays import Samples
from rffid.iq.formats import SampleFormat

_PATIENCE_S = 0.1  # before a silent pipe hands control back, so that a run can stop


class RawReader:
    """Reads the given spans of bytes (offset, length) in turn, or else all that comes."""

    def __init__(
        self,
        file: FileIO,
        layout: SampleFormat,
        spans: Iterable[tuple[int, int]] | None = None,
    ) -> None:
        self._file, self._layout = file, layout
        self._spans = deque(spans or ())
        self._left = np.iinfo(np.int64).max if spans is None else 0
        self._buffer = memoryview(bytearray(1 << 19))
        self._held = 0  # bytes of a sample that a pipe delivered only part of

    def read_into(self, out: Samples) -> int | None:
        while not self._left and self._spans:
            offset, self._left = self._spans.popleft()
            self._file.seek(offset)
        if not select.select([self._file], [], [], _PATIENCE_S)[0]:
            return None
        size = self._layout.size
        room = self._buffer[self._held : len(out) * size][: self._left]
        received = self._file.readinto(room)
        if not received:
            return received
        self._left -= received
        count, self._held = divmod(self._held + received, size)
        self._layout.decode(self._buffer[: count * size], out[:count])
        self._buffer[: self._held] = self._buffer[count * size :][: self._held]
        return count or None

    def close(self) -> None:
        self._file.close()
