"""Fixed windows over a stream: what makes results independent of chunking."""

from collections.abc import Iterator

import numpy as np

from rffid.arrays import Samples


class Windows:
    """Cuts a stream every `step` samples, with context `before` and `after` each cut.

    Yields spans of one or more whole windows, which overlap by their context, each with
    the stream index of its first sample. A span is valid until the next one. Context
    beyond either end of the stream is NaN.
    """

    def __init__(self, step: int, before: int, after: int) -> None:
        self._step, self._before, self._after = step, before, after
        self._buffer = np.full(before + step + after, np.nan, np.complex64)
        self._held = before
        self._origin = -before

    def push(self, samples: Samples) -> Iterator[tuple[int, Samples]]:
        buffer, context = self._buffer, self._before + self._after
        used = 0
        while used < len(samples):
            start = used - self._held
            if start >= 0 and (count := (len(samples) - start - context) // self._step) > 0:
                # These windows lie wholly in the chunk, and need no copy.
                used = start + count * self._step
                yield self._origin, samples[start : used + context]
                self._origin += count * self._step
                self._held = 0
                continue
            taken = min(len(samples) - used, len(buffer) - self._held)
            buffer[self._held : self._held + taken] = samples[used : used + taken]
            self._held += taken
            used += taken
            if self._held == len(buffer):
                yield self._origin, buffer
                buffer[:context] = buffer[self._step :]
                self._origin += self._step
                self._held = context

    def flush(self) -> Iterator[tuple[int, Samples]]:
        """What is left, whose last window is short. Nothing may be pushed after it."""
        if self._held > self._before:
            padding = np.full(self._after, np.nan, np.complex64)
            yield self._origin, np.concatenate([self._buffer[: self._held], padding])
            self._held = self._before
