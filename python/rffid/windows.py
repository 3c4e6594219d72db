"""Fixed windows over a stream: what makes results independent of chunking."""

from collections.abc import Iterator

import numpy as np

from rffid.arrays import Samples


class Windows:
    """Cuts a stream every `step` samples, with context `before` and `after` each cut.

    Yields the stream index of each window's first sample, and the window, which is
    valid until the next one. Context beyond either end of the stream is NaN.
    """

    def __init__(self, step: int, before: int, after: int) -> None:
        self._step, self._before, self._after = step, before, after
        self._buffer = np.full(before + step + after, np.nan, np.complex64)
        self._filled = before
        self._origin = -before

    def push(self, samples: Samples) -> Iterator[tuple[int, Samples]]:
        buffer = self._buffer
        while len(samples):
            taken = min(len(samples), len(buffer) - self._filled)
            buffer[self._filled : self._filled + taken] = samples[:taken]
            self._filled += taken
            samples = samples[taken:]
            if self._filled == len(buffer):
                yield self._origin, buffer
                self._filled -= self._step
                buffer[: self._filled] = buffer[self._step :]
                self._origin += self._step

    def flush(self) -> Iterator[tuple[int, Samples]]:
        """The last, shorter window. Nothing may be pushed after it."""
        if self._filled > self._before:
            padding = np.full(self._after, np.nan, np.complex64)
            yield self._origin, np.concatenate([self._buffer[: self._filled], padding])
            self._filled = self._before
