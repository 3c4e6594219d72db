"""Events in a folder of JSON-lines files, of which the oldest make way."""

import re
from pathlib import Path
from typing import BinaryIO

from rffid.errors import InputError
from rffid.events import Batch
from rffid.outlets.lines import JsonLines

_NAME = re.compile(r"events-(\d{6,})\.jsonl")


class EventLog:
    """Each run starts a file of its own, so none is ever rewritten."""

    def __init__(
        self, folder: Path, file_bytes: int = 64_000_000, most_bytes: int = 2_000_000_000
    ) -> None:
        self._folder, self._file_bytes, self._most_bytes = folder, file_bytes, most_bytes
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._file = self._next_file()
        except OSError as error:
            raise InputError(f"can't keep a log in {folder}: {error.strerror}") from error

    def send(self, batch: Batch) -> None:
        JsonLines(self._file).send(batch)
        if self._file.tell() >= self._file_bytes:
            self._file.close()
            self._file = self._next_file()

    def close(self) -> None:
        is_empty = not self._file.tell()
        self._file.close()
        # Or a service that restarts while its radio is unplugged would litter the folder.
        if is_empty:
            Path(self._file.name).unlink()

    def _next_file(self) -> BinaryIO:
        matches = (_NAME.fullmatch(path.name) for path in self._folder.iterdir())
        ours = sorted(
            ((int(match[1]), self._folder / match[0]) for match in matches if match), reverse=True
        )
        kept = self._file_bytes
        for _, path in ours:
            kept += path.stat().st_size
            if kept > self._most_bytes:
                path.unlink()
        return (self._folder / f"events-{ours[0][0] + 1 if ours else 1:06}.jsonl").open("xb")
