"""Events as JSON lines."""

from typing import BinaryIO

from rffid.events import Batch


class JsonLines:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def send(self, batch: Batch) -> None:
        self._stream.write(b"".join(encoded + b"\n" for _, encoded in batch))
        self._stream.flush()

    def close(self) -> None:
        """The stream is the caller's."""
