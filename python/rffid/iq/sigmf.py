"""SigMF, as a pair of files or as an archive."""

import json
import tarfile
from collections.abc import Iterable
from datetime import UTC, datetime
from io import FileIO
from pathlib import Path
from typing import Any

import orjson

from rffid.arrays import Samples
from rffid.errors import InputError
from rffid.events import rfc3339
from rffid.iq.formats import SampleFormat
from rffid.iq.raw import RawReader
from rffid.iq.recording import Capture, Recording
from rffid.limits import read_whole

META, DATA, ARCHIVE = ".sigmf-meta", ".sigmf-data", ".sigmf"


def open_pair(path: Path, layout: SampleFormat | None) -> Recording:
    """`path` is either file of the pair."""
    suffixes = (META.upper(), DATA.upper()) if path.suffix.isupper() else (META, DATA)
    meta_path, data_path = (path.with_suffix(suffix) for suffix in suffixes)
    meta = _parse(read_whole(meta_path))
    if dataset := meta["global"].get("core:dataset"):
        name = Path(str(dataset)).name
        if not (name and name.isprintable()):
            raise InputError(f"its core:dataset, {dataset!r}, isn't a file's name")
        data_path = meta_path.with_name(name)
    return _open(meta, data_path, 0, data_path.stat().st_size, layout)


def open_archive(path: Path, layout: SampleFormat | None) -> Recording:
    try:
        with tarfile.open(path, "r:") as archive:
            # Hidden files are the attributes that macOS packs beside each real one.
            files = [each for each in archive if each.isfile() and "/._" not in f"/{each.name}"]
            metas = [each for each in files if each.name.endswith(META)]
            datas = [each for each in files if each.name.endswith(DATA)]
            if len(metas) != 1 or len(datas) != 1:
                raise InputError("the archive doesn't hold exactly one recording; unpack it")
            text = archive.extractfile(metas[0])
            assert text is not None
            meta = _parse(text.read())
    except tarfile.TarError as error:
        raise InputError(f"it isn't a whole, uncompressed SigMF archive ({error})") from error
    return _open(meta, path, datas[0].offset_data, datas[0].size, layout)


def _parse(text: bytes) -> dict[str, Any]:
    try:
        meta = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"its SigMF metadata isn't JSON ({error})") from error
    if not isinstance(meta, dict) or not isinstance(meta.get("global"), dict):
        raise InputError("its SigMF metadata has no global object")
    return meta


def _open(
    meta: dict[str, Any], path: Path, offset: int, size: int, layout: SampleFormat | None
) -> Recording:
    """The recording whose dataset is the `size` bytes at `offset` in `path`."""
    try:
        header = meta["global"]
        layout = layout or SampleFormat.named(header["core:datatype"])
        if (channels := int(header.get("core:num_channels", 1))) != 1:
            raise InputError(f"it interleaves {channels} channels, and a receiver takes one")
        rate = float(header.get("core:sample_rate") or 0)
        end = offset + size - int(header.get("core:trailing_bytes", 0))
        given = meta.get("captures") or [{}]
        starts = [int(capture.get("core:sample_start", 0)) for capture in given]
        skips = [int(capture.get("core:header_bytes", 0)) for capture in given]
        # Indices are absolute, and the dataset may be a later piece of a recording.
        first = min(int(header.get("core:offset", 0)), starts[0])
        starts = [0, *(start - first for start in starts[1:])]
        if starts != sorted(starts) or min(skips) < 0:
            raise InputError("its captures are out of order")
        captures = [_capture(*each) for each in zip(starts, given, strict=True)]
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"its SigMF metadata is damaged ({error!r})") from error

    spans = []
    for start, stop, skip in zip(starts, [*starts[1:], size], skips, strict=True):
        offset += skip
        count = max(min(stop - start, (end - offset) // layout.size), 0)
        spans += [(offset, count * layout.size)] if count else []
        offset += count * layout.size
    length = sum(span[1] for span in spans) // layout.size
    radio = str(header.get("core:hw", ""))
    return Recording(RawReader(FileIO(path), layout, spans), rate, length, captures, radio)


def _capture(sample: int, given: dict[str, Any]) -> Capture:
    time = None
    if text := given.get("core:datetime"):
        moment = datetime.fromisoformat(text)
        time = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        if not 1 < moment.year < 9999:
            raise InputError(f"a capture's time, {text}, can't be right")
    if not 0 <= (freq := float(given.get("core:frequency") or 0)) < 1e12:
        raise InputError(f"a capture's frequency, {freq:g} Hz, can't be right")
    return Capture(sample, freq or None, time)  # writers that don't know it put 0


class SigmfWriter:
    """Writes cf32 samples to a new pair of files; it never replaces a recording."""

    def __init__(self, name: Path, rate: float, about: dict[str, Any]) -> None:
        stem = name.with_suffix("") if name.suffix in (META, DATA, ARCHIVE) else name
        self.meta_path, data_path = Path(f"{stem}{META}"), Path(f"{stem}{DATA}")
        self._global = {
            "core:datatype": "cf32_le",
            "core:version": "1.2.0",
            "core:sample_rate": rate,
            "core:recorder": "gr-rffid",
            "core:extensions": [{"name": "rffid", "version": "1.0.0", "optional": True}],
            **about,
        }
        if self.meta_path.exists() or data_path.exists():
            raise InputError(f"{stem} is already a recording; remove it or choose another name")
        try:
            stem.parent.mkdir(parents=True, exist_ok=True)
            self._data = data_path.open("xb")
        except OSError as error:
            raise InputError(f"can't write {data_path}: {error.strerror}") from error

    def write(self, samples: Samples) -> None:
        self._data.write(samples.astype("<c8", copy=False).data)

    def describe(
        self, captures: Iterable[Capture], annotations: Iterable[dict[str, Any]] = ()
    ) -> None:
        """Write the metadata, replacing any earlier version in one step."""
        self._data.flush()
        meta = {
            "global": self._global,
            "captures": [_capture_object(capture) for capture in captures],
            "annotations": sorted(annotations, key=lambda each: each["core:sample_start"]),
        }
        draft = Path(f"{self.meta_path}.part")
        options = orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY
        draft.write_bytes(orjson.dumps(meta, option=options))
        draft.replace(self.meta_path)

    def close(self) -> None:
        self._data.close()

    def discard(self) -> None:
        self.close()
        self.meta_path.unlink(missing_ok=True)
        Path(self._data.name).unlink()


def _capture_object(capture: Capture) -> dict[str, Any]:
    described = {
        "core:sample_start": capture.sample,
        "core:frequency": capture.freq,
        "core:datetime": rfc3339(capture.time),
    }
    return {key: value for key, value in described.items() if value is not None}
