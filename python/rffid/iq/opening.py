"""From a name that a user typed to a recording that is ready to read."""

import math
import re
import stat
from io import FileIO
from pathlib import Path

from rffid.errors import InputError
from rffid.iq import sigmf
from rffid.iq.formats import NAMES, SampleFormat
from rffid.iq.raw import RawReader
from rffid.iq.recording import Recording
from rffid.iq.wav import open_wav

_GQRX = re.compile(r"gqrx_\d{8}_\d{6}_(?P<freq>\d+)_(?P<rate>\d+)_fc\.raw")
_SDR_SHARP = re.compile(r"_(\d+)(k?)Hz_")


def open_recording(
    name: str | Path,
    rate: float | None = None,
    freq: float | None = None,
    sample_format: str | None = None,
) -> Recording:
    """A file, or "-" for standard input. What is given here overrides its header."""
    if not name:
        raise InputError("say which recording to replay")
    shown = "standard input" if str(name) == "-" else name
    try:
        layout = SampleFormat.named(sample_format) if sample_format else None
        recording = _open(Path(name), layout)
        recording.rate = float(rate or recording.rate)
        if freq:
            recording.captures = [each._replace(freq=freq) for each in recording.captures]
        try:
            if recording.length == 0:
                raise InputError("it holds no samples")
            if not 0 < recording.rate < math.inf:
                raise InputError("its sample rate is unknown; give --rate, such as --rate 2.4M")
        except InputError:
            recording.reader.close()
            raise
    except OSError as error:
        raise InputError(f"can't read {error.filename or shown}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"can't replay {shown}: {error}") from error
    return recording


def _open(path: Path, layout: SampleFormat | None) -> Recording:
    if str(path) == "-":
        return _open_raw(path, layout)
    if not path.exists() and Path(f"{path}{sigmf.META}").exists():
        path = Path(f"{path}{sigmf.META}")
    if path.is_dir():
        raise InputError("it is a folder")
    path.stat()
    suffix = path.suffix.lower()
    if suffix in (sigmf.META, sigmf.DATA):
        return sigmf.open_pair(path, layout)
    if suffix == sigmf.ARCHIVE:
        return sigmf.open_archive(path, layout)
    if suffix in (".wav", ".rf64", ".w64"):
        recording = open_wav(path)
        if named := _SDR_SHARP.search(path.name):
            _tune(recording, float(named[1]) * (1000 if named[2] else 1))
        return recording
    if named := _GQRX.fullmatch(path.name):
        recording = _open_raw(path, layout or SampleFormat.named("cf32"))
        recording.rate = float(named["rate"])
        _tune(recording, float(named["freq"]))
        return recording
    return _open_raw(path, layout)


def _tune(recording: Recording, freq: float) -> None:
    recording.captures = [recording.captures[0]._replace(freq=freq or None)]


def _open_raw(path: Path, layout: SampleFormat | None) -> Recording:
    if layout is None:
        if (extension := path.suffix[1:].lower()) not in NAMES:
            raise InputError("its format is unknown; give --format cf32, cs16, cs8 or cu8")
        layout = SampleFormat.named(extension)
    if str(path) == "-":
        return Recording(RawReader(FileIO(0, closefd=False), layout))
    status = path.stat()
    length = status.st_size // layout.size if stat.S_ISREG(status.st_mode) else None
    return Recording(RawReader(FileIO(path), layout), length=length)
