"""A growing folder of labelled bursts, as SigMF."""

import contextlib
import itertools
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rffid.burst import Burst
from rffid.errors import InputError
from rffid.iq.annotations import annotation_of
from rffid.iq.recording import Capture
from rffid.iq.sigmf import META, SigmfWriter

_BURSTS_PER_FILE = 2000  # which bounds the metadata that each `save` rewrites


@dataclass
class _File:
    writer: SigmfWriter
    samples: int = 0
    captures: list[Capture] = field(default_factory=list)
    annotations: list[dict[str, Any]] = field(default_factory=list)

    def save(self) -> None:
        self.writer.describe(self.captures, self.annotations)


class BurstStore:
    """Adds files beside those that are there, until it has written `most_bytes` of samples.

    A burst gets `label`, or without one an ADS-B frame gets its address. All that one
    store writes is one `recording`, of which training never tests one part on the next.
    """

    def __init__(
        self, folder: Path, label: str | None, most_bytes: float, recording: str | None = None
    ) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"can't record in {folder}: {error.strerror}") from error
        self._folder, self._label, self._room = folder, label, most_bytes
        self.count = 0
        self._about = {"rffid:recording": recording or secrets.token_hex(8)}
        self._open: dict[float, _File] = {}  # SigMF has one sample rate a file

    @property
    def is_full(self) -> bool:
        return self._room < 0

    def add(self, burst: Burst, label: str | None = None) -> None:
        samples, fields = burst
        about = annotation_of(fields)
        label = label or self._label or (f"{fields['address']:06X}" if "address" in fields else "")
        about |= {"core:label": label} if label else {}
        self._room -= samples.nbytes
        if self.is_full:
            return
        with self._writing():
            file = self._file_for(fields["rate"])
            file.writer.write(samples)
        self.count += 1
        file.captures.append(Capture(file.samples, fields.get("freq_hz"), fields.get("time")))
        place = {"core:sample_start": file.samples, "core:sample_count": len(samples)}
        file.annotations.append(place | about)
        file.samples += len(samples)
        if len(file.annotations) == _BURSTS_PER_FILE:
            self._close(fields["rate"])

    def save(self) -> None:
        """Make all that was added so far survive a crash."""
        with self._writing():
            for file in self._open.values():
                file.save()

    def close(self) -> None:
        for rate in list(self._open):
            self._close(rate)

    def _file_for(self, rate: float) -> _File:
        if rate not in self._open:
            taken = {path.name.partition(".")[0] for path in self._folder.iterdir()}
            names = (f"bursts-{number:05}" for number in itertools.count(1))
            name = next(name for name in names if name not in taken)
            self._open[rate] = _File(SigmfWriter(self._folder / f"{name}{META}", rate, self._about))
        return self._open[rate]

    def _close(self, rate: float) -> None:
        file = self._open.pop(rate)
        with self._writing():
            file.save()
            file.writer.close()

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, InputError) as error:
            reason = getattr(error, "strerror", error)
            raise OSError(f"can't record in {self._folder}: {reason}") from error
