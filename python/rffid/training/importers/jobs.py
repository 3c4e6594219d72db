"""Finds a data set's files, and reads each into a folder of its own, here or on a cluster."""

import fnmatch
import hashlib
import re
import secrets
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from rffid.burst import Burst
from rffid.errors import InputError
from rffid.iq.burst_store import BurstStore
from rffid.training.importers import frames, oscilloscope, streams

_FILE_SPAN = 1 << 36  # positions that each file of a recording takes up


class Kind(NamedTuple):
    pattern: str  # that a file's name matches, in any case
    read: Callable[[Path], Iterable[tuple[str, Burst]]]
    # Whether a folder's files are one recording, in the order of the numbers in their names.
    by_folder: bool = False


KINDS = {
    "mpact": Kind("*.mat", oscilloscope.mpact, by_folder=True),
    "cardrf": Kind("*.mat", oscilloscope.cardrf, by_folder=True),
    "dronedetect": Kind("*.dat", streams.dronedetect),
    "rfuav": Kind("*.iq", streams.rfuav, by_folder=True),
    "sigmf": Kind("*.sigmf-meta", streams.sigmf),
    "tu": Kind("x_*.npy", frames.tu),
    "liu": Kind("*.mat", frames.liu),
    "oxford": Kind("*.h*5", frames.oxford),
}


class Job(NamedTuple):
    kind: str
    path: Path
    out: Path


class Outcome(NamedTuple):
    path: Path
    counts: Counter[str]
    skipped: str = ""  # the reason
    was_there: bool = False


def jobs_for(kind: str, path: Path, out: Path) -> list[Job]:
    path, out = path.resolve(), out.resolve()
    if not path.exists():
        raise InputError(f"{path} doesn't exist")
    files = [path] if path.is_file() else sorted(_files_under(path, KINDS[kind].pattern, out))
    if not files:
        raise InputError(f"no file under {path} is named {KINDS[kind].pattern}; unpack it first")
    return [Job(kind, each, out) for each in files]


def _files_under(folder: Path, pattern: str, out: Path) -> Iterator[Path]:
    for each in folder.rglob("[!.]*"):
        is_aside = "__MACOSX" in each.parts or (out in each.parents and out != folder)
        if fnmatch.fnmatch(each.name.lower(), pattern) and each.is_file() and not is_aside:
            yield each


def import_file(job: Job) -> Outcome:
    """All of a file's bursts appear at once or not at all, so an import can be run again."""
    kind, path = KINDS[job.kind], job.path
    try:
        name = _name_of(path)
    except OSError as error:
        return Outcome(path, Counter(), str(error.strerror))
    final = job.out / f"{job.kind}-{name}"
    if final.exists():
        return Outcome(path, Counter(), was_there=True)
    recording = "/".join(path.parent.parts[-5:]) if kind.by_folder else name
    numbers = re.findall(r"\d+", path.stem)[-2:] if kind.by_folder else []
    first = sum(int(each) % 10_000 * 10_000**at for at, each in enumerate(numbers[::-1]))
    draft, counts = job.out / f".part-{secrets.token_hex(6)}", Counter[str]()
    store = BurstStore(
        draft, None, float("inf"), hashlib.sha256(recording.encode()).hexdigest()[:16]
    )
    try:
        for label, (samples, fields) in _guarded(kind, path):
            position = first * _FILE_SPAN + fields["sample"]
            store.add(Burst(samples, fields | {"sample": position}), label)
            counts[label] += 1
        store.close()
        if not counts:
            raise InputError("no burst was found in it")
        draft.rename(final)
    except InputError as error:
        return Outcome(path, Counter(), str(error))
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return Outcome(path, counts)


def _name_of(path: Path) -> str:
    """By content, so that a data set that has moved isn't imported twice."""
    size, digest = path.stat().st_size, hashlib.sha256(path.name.encode(errors="replace"))
    with path.open("rb") as file:
        for place in (0, size // 2):
            file.seek(place)
            digest.update(file.read(1 << 16))
    digest.update(f"{size}/{path.parent.name}".encode(errors="replace"))
    return digest.hexdigest()[:16]


def _guarded(kind: Kind, path: Path) -> Iterator[tuple[str, Burst]]:
    try:
        yield from kind.read(path)
    except InputError:
        raise
    except Exception as error:  # the readers of MAT, HDF5, NPY and XML share no narrower base
        raise InputError(f"it is damaged, or of another layout ({error!r})") from error
