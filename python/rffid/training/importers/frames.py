"""The three ADS-B layouts: a row of samples for each frame, and who sent it."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import h5py
import numpy as np
from scipy import io

from rffid.adsb.carrier import measure_carrier
from rffid.adsb.finder import FrameFinder
from rffid.adsb.mode_s import CHIP_RATE, FRAME_CHIPS, PREAMBLE_CHIPS, chips_of, is_squitter
from rffid.arrays import Floats, Samples
from rffid.burst import Burst
from rffid.errors import InputError
from rffid.resampling import at_unit_power

_ROWS = 256  # read at a time
_MARGIN_CHIPS = 6


def tu(path: Path) -> Iterator[tuple[str, Burst]]:
    """Classes are numbers, which the pools of 10 to 30 and of 90 give to other aircraft."""
    rows = np.load(path, mmap_mode="r", allow_pickle=False)
    classes = np.load(path.with_name("Y" + path.name[1:]), allow_pickle=False).ravel()
    pool = "90" if "90class" in path.name.lower() else "30"
    labels = (f"{pool}-{int(each):02}" for each in classes)
    yield from _frames(labels, map(_complex, rows), 50e6)


def liu(path: Path) -> Iterator[tuple[str, Burst]]:
    rate = 10e6 if "_10m" in path.name.lower() else 8e6
    names = "icaoLst", "rawIMatrix", "rawQMatrix"
    if not h5py.is_hdf5(path):
        # SciPy reads MATLAB's older format only a whole variable at a time.
        addresses, real, imaginary = map(io.loadmat(path, variable_names=names).__getitem__, names)
        yield from _paired(addresses.ravel(), real, imaginary, rate)
        return
    with h5py.File(path, "r") as file:
        yield from _paired(np.ravel(file[names[0]]), file[names[1]], file[names[2]], rate=rate)


def oxford(path: Path) -> Iterator[tuple[str, Burst]]:
    with h5py.File(path, "r") as file:
        labels = (each.decode().upper() for each in np.ravel(file["outds"]))
        rows = file["inds"]
        blocks = (rows[first : first + _ROWS] for first in range(0, len(rows), _ROWS))
        yield from _frames(labels, (_complex(row) for block in blocks for row in block), 20e6)


def _paired(
    addresses: Floats, real: Floats, imaginary: Floats, rate: float
) -> Iterator[tuple[str, Burst]]:
    """The frames lie end to end, in a row or a column."""
    length, left = divmod(real.size, len(addresses))
    if left or real.shape != imaginary.shape:
        raise InputError("its samples don't divide among its addresses")

    def frame(flat: Floats, index: int) -> Floats:
        if len(flat) == len(addresses):
            return np.ravel(flat[index])
        part = slice(index * length, (index + 1) * length)
        return np.ravel(flat[0, part] if len(flat) == 1 else flat[part])

    rows = (frame(real, at) + 1j * frame(imaginary, at) for at in range(len(addresses)))
    yield from _frames((f"{int(each):06X}" for each in addresses), rows, rate)


def _complex(pairs: Floats) -> Samples:
    if pairs.shape[1:] != (2,):
        raise InputError(f"a record should be pairs of I and Q, not of shape {pairs.shape}")
    return np.ascontiguousarray(pairs, np.float32).view(np.complex64).ravel()


def _frames(
    labels: Iterable[str], rows: Iterable[Samples], rate: float
) -> Iterator[tuple[str, Burst]]:
    for position, (label, row) in enumerate(zip(labels, rows, strict=True)):
        if np.isfinite(row).all() and row.any():
            # Levels are arbitrary here, and well under full scale none looks clipped.
            samples, fields = _frame_in(at_unit_power(row.astype(np.complex64)) / 16, rate)
            yield label, Burst(samples, fields | {"sample": position})


def _frame_in(row: Samples, rate: float) -> Burst:
    finder = FrameFinder(rate)
    found = finder.push(row) + finder.flush()
    whole = (each for each in found if is_squitter(each.fields["message"]))
    return next(whole, None) or _sliced(row, rate)


def _sliced(row: Samples, rate: float) -> Burst:
    """A record that was cut to hide its address has no parity, but its pulses are plain."""
    per_chip, margin = rate / CHIP_RATE, round(_MARGIN_CHIPS * rate / CHIP_RATE)
    kept = row[: round((FRAME_CHIPS + _MARGIN_CHIPS) * per_chip)]
    samples = np.zeros(round(FRAME_CHIPS * per_chip) + 3 * margin, np.complex64)
    samples[margin:][: len(kept)] = kept
    sums = np.r_[0, np.cumsum(np.abs(samples) ** 2)]

    def powers(onset: float) -> Floats:
        edges = onset + 0.5 + per_chip * np.arange(FRAME_CHIPS + 1)
        return np.asarray(np.diff(np.interp(edges, np.arange(len(sums)), sums)) / per_chip)

    def contrast(onset: float) -> float:
        return float(np.abs(np.diff(powers(onset)[PREAMBLE_CHIPS:].reshape(-1, 2))).sum())

    onset = max(margin + per_chip * np.arange(-1, 1, 0.05), key=contrast)
    pairs = powers(onset)[PREAMBLE_CHIPS:].reshape(-1, 2)
    octets = np.packbits(pairs[:, 0] > pairs[:, 1])
    message = bytes([17 << 3 | octets[0] & 7]) + octets[1:].tobytes()
    offset, coherence, _ = measure_carrier(samples, onset, per_chip, chips_of(message))
    heard = pairs[pairs.min(1) > 0]
    power = float(np.median(heard.max(1))) if len(heard) else 1.0
    noise = max(np.quantile(np.abs(kept) ** 2, 0.2) / 0.6, 1e-8 * power)
    fields = {
        "rate": rate,
        "onset": float(onset),
        "message": message,
        "snr_db": float(10 * np.log10(power / noise)),
        "level_db": float(10 * np.log10(power)),
        "cfo_hz": offset * CHIP_RATE,
        "coherence": coherence,
        "clipped": 0.0,
    }
    return Burst(samples, fields)
