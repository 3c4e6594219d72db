"""Events as JSON lines."""

from typing import BinaryIO

from rffid.events import Event


class JsonLines:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def send(self, event: Event, encoded: bytes) -> None:
        self._stream.write(encoded + b"\n")
        self._stream.flush()

    def close(self) -> None:
        """The stream is the caller's."""
