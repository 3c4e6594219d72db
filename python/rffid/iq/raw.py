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
        self, file: FileIO, layout: SampleFormat, spans: Iterable[tuple[int, int]] | None = None
    ) -> None:
        self._file, self._layout = file, layout
        self._spans = deque(spans or ())
        self._left = np.iinfo(np.int64).max if spans is None else 0
        self._buffer = memoryview(bytearray(1 << 22))
        self._partial = b""  # a pipe may deliver part of a sample

    def read_into(self, out: Samples) -> int | None:
        while not self._left and self._spans:
            offset, self._left = self._spans.popleft()
            self._file.seek(offset)
        if not self._file.seekable() and not select.select([self._file], [], [], _PATIENCE_S)[0]:
            return None
        # Samples that need no conversion go straight to where they are wanted.
        size, is_native = self._layout.size, self._layout.part == np.float32
        buffer = out.view(np.uint8).data if is_native else self._buffer[: len(out) * size]
        held = len(self._partial)
        buffer[:held] = self._partial
        received = self._file.readinto(buffer[held:][: self._left])
        if not received:
            return received
        self._left -= received
        count = (held + received) // size
        self._partial = bytes(buffer[count * size : held + received])
        if not is_native:
            self._layout.decode(buffer[: count * size], out[:count])
        return count or None

    def close(self) -> None:
        self._file.close()
