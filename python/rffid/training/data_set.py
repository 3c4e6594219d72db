"""Folders of labelled bursts. Only their index is held in memory."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import orjson

from rffid.adsb.mode_s import CHIP_RATE, FRAME_CHIPS, is_squitter
from rffid.burst import Burst
from rffid.drone.downmix import LEAD, LENGTH
from rffid.errors import InputError
from rffid.iq.annotations import fields_of
from rffid.iq.sigmf import DATA, META

_SAMPLE_BYTES = 8
_NEEDED = {
    "adsb": {"onset", "cfo_hz", "coherence", "clipped"},
    "drone": {"stream_rate", "duration_s", "bandwidth_hz", "at_edge"},
}


class Entry(NamedTuple):
    label: str
    take: str  # one label's part of one recording
    position: int  # within the recording
    snr_db: float
    path: Path
    rate: float
    annotation: bytes  # as JSON, which takes a fifth of a dictionary's room


@dataclass(frozen=True)
class DataSet:
    receiver: str
    entries: Sequence[Entry]
    # What is done to each burst as it is read; it's given the entry to seed itself with.
    alter: Callable[[Burst, Entry], Burst] = lambda burst, entry: burst

    @classmethod
    def open(cls, folders: Iterable[Path]) -> Self:
        found: dict[str, list[Entry]] = {}
        for path in _files_in(folders):
            for receiver, entry in _entries_in(path):
                found.setdefault(receiver, []).append(entry)
        if not found:
            raise InputError("there are no labelled bursts; use --record with --label, or import")
        if len(found) > 1:
            raise InputError("the folders mix ADS-B frames with 2.4 GHz bursts")
        ((receiver, entries),) = found.items()
        # A copy of a file would put one burst on both sides of a split.
        unique = {(each.take, each.position, each.annotation): each for each in entries}
        return cls(receiver, [unique[key] for key in sorted(unique)])

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, index: int) -> Burst:
        entry = self.entries[index]
        annotation = orjson.loads(entry.annotation)
        offset = annotation["core:sample_start"] * _SAMPLE_BYTES
        samples = np.fromfile(entry.path, "<c8", annotation["core:sample_count"], offset=offset)
        burst = Burst(samples, fields_of(annotation, entry.rate))
        if not (np.isfinite(samples.view(np.float32)).all() and _is_whole(burst)):
            raise InputError(
                f"the burst at sample {annotation['core:sample_start']} of {entry.path} is damaged"
            )
        return self.alter(burst, entry)

    @property
    def counts(self) -> Counter[str]:
        return Counter(each.label for each in self.entries)

    def where(self, is_wanted: Callable[[Entry], bool]) -> Self:
        return replace(self, entries=list(filter(is_wanted, self.entries)))

    def thinned(self, most: int) -> Self:
        """At most that many, evenly spread."""
        picks = np.linspace(0, len(self), min(most, len(self)), endpoint=False).astype(int)
        return replace(self, entries=[self.entries[index] for index in picks])

    def altered(self, alter: Callable[[Burst, Entry], Burst]) -> Self:
        return replace(self, alter=lambda burst, entry: alter(self.alter(burst, entry), entry))


def _is_whole(burst: Burst) -> bool:
    samples, fields = burst
    if "message" not in fields:
        return 2 * LEAD < len(samples) <= LENGTH
    per_chip = fields["rate"] / CHIP_RATE
    fits = 0 <= fields["onset"] < len(samples) - (FRAME_CHIPS + 2) * per_chip
    return bool(fits and per_chip >= 0.99 and len(fields["message"]) == 14)


def _files_in(folders: Iterable[Path]) -> Iterator[Path]:
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"{folder} isn't a folder; --record and rffid import make one")
        # Hidden files are the attributes that macOS packs beside each real one.
        yield from sorted(folder.rglob(f"[!.]*{META}"))


def _entries_in(path: Path) -> Iterator[tuple[str, Entry]]:
    try:
        meta, data = json.loads(path.read_bytes()), path.with_suffix(DATA)
        header, stored = meta["global"], data.stat().st_size // _SAMPLE_BYTES
        if meta["annotations"] and "rffid:sample" not in meta["annotations"][0]:
            raise InputError(f"{path} is a stream, not bursts; pass it through rffid import sigmf")
        recording, rate = header.get("rffid:recording", path.stem), header["core:sample_rate"]
        for each in meta["annotations"]:
            if each["core:sample_start"] + each["core:sample_count"] > stored:
                raise InputError(f"{data} is cut short; copy it again, or move the pair away")
            if "core:label" in each and (receiver := _receiver_of(each)):
                label, snr_db = str(each["core:label"]), float(each["rffid:snr_db"])
                take = hashlib.sha256(f"{recording}/{label}".encode()).hexdigest()[:12]
                about = label, take, int(each["rffid:sample"]), snr_db
                yield receiver, Entry(*about, data, float(rate), orjson.dumps(each))
    except OSError as error:
        raise InputError(f"can't read {error.filename}: {error.strerror}") from error
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged ({error!r})") from error


def _receiver_of(annotation: dict[str, Any]) -> str | None:
    """None for a reply to a radar, which is too short to fingerprint."""
    fields = fields_of(annotation, 0)
    receiver = "adsb" if "message" in fields else "drone"
    if missing := (_NEEDED[receiver] | {"level_db"}) - fields.keys():
        raise KeyError(f"rffid:{min(missing)}")
    if "denoised" in fields:
        raise InputError("the bursts were recorded after denoising; record them before it")
    is_reply = receiver == "adsb" and not is_squitter(fields["message"])
    return None if is_reply else receiver
