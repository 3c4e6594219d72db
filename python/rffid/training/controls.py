"""Leakage controls: how far the labels can be told without any fingerprint."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import ndimage
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rffid.adsb.mode_s import CHIP_RATE, chips_of
from rffid.arrays import Floats, Integers, phasors
from rffid.burst import Burst

_PHASES, _NEIGHBOURS = 6, 2  # of the pulse's fit: within a chip, and on either side
_GAIN_CHIPS = 12


def _noise(burst: Burst) -> list[float]:
    """The floor, and the colour of the samples before the onset."""
    lead = burst.samples[: max(int(burst.fields.get("onset", 24) / 2), 2)].astype(complex)
    colour = np.vdot(lead[:-1], lead[1:]) / (np.vdot(lead, lead).real + 1e-300)
    floor_db = burst.fields["level_db"] - burst.fields["snr_db"]
    floor_db -= 10 * np.log10(max(burst.fields.get("bandwidth_hz", 0), 50e3))
    return [floor_db, colour.real, colour.imag]


SHORTCUTS: dict[str, Callable[[Burst], list[float]]] = {
    "Level only": lambda burst: [burst.fields["level_db"]],
    "Carrier offset only": lambda burst: [
        burst.fields["cfo_hz" if "message" in burst.fields else "offset_hz"]
    ],
    "Noise only": _noise,
}


def shortcut_accuracy(
    shortcut: Callable[[Burst], list[float]],
    taught: Sequence[tuple[str, Burst]],
    tested: Sequence[tuple[str, Burst]],
) -> float:
    """Of nearest neighbours on that alone, as the mean over the classes."""
    neighbours = make_pipeline(StandardScaler(), KNeighborsClassifier(min(5, len(taught))))
    neighbours.fit([shortcut(burst) for _, burst in taught], [label for label, _ in taught])
    truth = np.array([label for label, _ in tested])
    is_right = neighbours.predict([shortcut(burst) for _, burst in tested]) == truth
    return float(np.mean([is_right[truth == label].mean() for label in set(truth)]))


def resent(frame: Burst, message: bytes) -> Burst:
    """What the transponder of a coherent `frame` would have sent for another message.

    Its pulse and its carrier's course are fitted, and only the pulses that differ are
    taken out and put in, so the noise and all that the fit misses stay as they were.
    """
    samples, fields = frame
    indices, per_chip = np.arange(len(samples)), fields["rate"] / CHIP_RATE
    times = (indices - fields["onset"]) / per_chip
    old, new = (_regressors(chips_of(each), times) for each in (fields["message"], message))
    carrier = phasors(2 * np.pi * fields["cfo_hz"] / fields["rate"] * indices)
    values, pulses = samples * carrier.conj(), old[:, _NEIGHBOURS]

    def smoothed(series: Floats) -> Floats:
        return np.asarray(ndimage.gaussian_filter1d(series, _GAIN_CHIPS * per_chip))

    gain = smoothed(values * pulses) / (smoothed(pulses) + 1e-9)
    change = np.zeros(len(samples), complex)
    phases = (times % 1 * _PHASES).astype(int)
    for phase in np.unique(phases):
        at = phases == phase
        taps = np.linalg.lstsq(old[at] * gain[at, None], values[at], rcond=1e-3)[0]
        change[at] = (new[at] - old[at]) @ taps
    changed = (samples + change * gain * carrier).astype(np.complex64)
    return Burst(changed, fields | {"message": message})


def _regressors(chips: Integers, times: Floats) -> Floats:
    """For each sample, the chips around it, and whether its own merges with a neighbour."""
    padded = np.pad(chips, 1).astype(float)
    places = np.floor(times).astype(int)[:, None] + np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1)
    around = padded[np.clip(places + 1, 0, len(padded) - 1)]
    return np.column_stack([around, around[:, [1, 3]] * around[:, [_NEIGHBOURS]]])
