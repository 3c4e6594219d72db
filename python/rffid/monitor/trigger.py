"""Runs a command for each alert and each new drone. An `Outlet`."""

import queue
import shlex
import shutil
import subprocess
import sys
import threading

from rffid.errors import InputError
from rffid.events import Batch, is_alarm

_BACKLOG = 100
_TIMEOUT_S = 60


class Trigger:
    """The event goes to the command's stdin, and no part of it into its arguments."""

    def __init__(self, command: str) -> None:
        try:
            self._words = shlex.split(command)
        except ValueError as error:
            raise InputError(f"can't read the command: {error}") from error
        if not self._words or not shutil.which(self._words[0]):
            raise InputError(f"there is no such program: {command}")
        self._waiting: queue.Queue[bytes | None] = queue.Queue()
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def send(self, batch: Batch) -> None:
        for event, encoded in batch:
            if is_alarm(event):
                if self._waiting.qsize() < _BACKLOG:
                    self._waiting.put(encoded)
                else:
                    _complain("is too far behind, so it missed an event")

    def close(self) -> None:
        self._waiting.put(None)
        self._worker.join(5)

    def _work(self) -> None:
        while (encoded := self._waiting.get()) is not None:
            try:
                # Our stdout is for data.
                subprocess.run(
                    self._words, input=encoded + b"\n", stdout=2, timeout=_TIMEOUT_S, check=True
                )
            except (OSError, subprocess.SubprocessError) as error:
                _complain(f"failed: {error}")


def _complain(text: str) -> None:
    print(f"rffid: the command {text}", file=sys.stderr)
