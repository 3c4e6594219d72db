"""The stream stage that turns wideband samples into bursts."""

import math
from collections.abc import Iterable

import numpy as np

from rffid.arrays import Samples
from rffid.burst import Burst
from rffid.drone.downmix import Cut, Downmixer
from rffid.drone.picture import Picture
from rffid.drone.regions import find_regions
from rffid.drone.spectrogram import COLUMN, Spectrogram, bins_for
from rffid.drone.time_edges import between_silences
from rffid.errors import InputError
from rffid.levels import centre, median_dc
from rffid.windows import Windows

LOWEST_RATE, HIGHEST_RATE = 2e6, 100e6
LONGEST_S = 16e-3  # anything longer is cut into pieces until it counts as the floor

_STEP_S = 4e-3
_LOOK_AHEAD_STEPS = 4  # at the start, which may be in the middle of a long burst
_KEPT_S = 0.5e-3  # behind the present, for a weak burst that is yet to be noticed
# Wi-Fi frames may follow each other closely. A narrower burst may dip that briefly itself.
_WIFI_HZ, _SILENCE_S = 12e6, 0.8e-6
_USABLE = 0.45  # of the rate, either side of the centre: radios roll off beyond it


def check_rate(rate: float) -> None:
    if not LOWEST_RATE * 0.9999 <= rate <= HIGHEST_RATE * 1.0001:
        raise InputError(f"the drone receiver needs a rate from 2 to 100 MS/s, not {rate / 1e6:g}")


class BurstFinder:
    """Finds every burst in the band, with no threshold to tune. A `Finder`.

    Bursts come out a few milliseconds after they end, so not always in order of start.
    """

    def __init__(self, rate: float, freq: float | None = None) -> None:
        check_rate(rate)
        self.noise_power: float | None = None
        self._rate, self._freq = rate, freq
        self._bins = bins = bins_for(rate)
        self._column = bins * COLUMN  # in samples
        step = self._columns_in(_STEP_S)
        self._step = step * self._column
        self._windows = Windows(self._step, 0, 0)
        self._spectrogram = Spectrogram(bins, step * COLUMN)
        self._downmixer = Downmixer(rate)
        self._steps_to_wait = _LOOK_AHEAD_STEPS

        # The recent past, with a row for each column: `_held` of them from `_origin`.
        rows = self._columns_in(2 * LONGEST_S) + 2 * step
        self._samples = np.empty((rows, self._column), np.complex64)
        self._power = np.empty((rows, COLUMN, bins), np.float32)
        self._columns, self._floor, self._known = np.empty((3, rows, bins), np.float32)
        self._origin = self._held = 0

    def push(self, samples: Samples) -> list[Burst]:
        bursts = []
        for _, span in self._windows.push(samples):
            for step in span.reshape(-1, self._step):
                self._hold(step)
                self._steps_to_wait -= 1
                if self._steps_to_wait <= 0:
                    bursts += self._search(is_final=False)
        return bursts

    def flush(self) -> list[Burst]:
        for _, step in self._windows.flush():
            self._hold(step[: len(step) - len(step) % self._column])
        return self._search(is_final=True)

    def _columns_in(self, seconds: float) -> int:
        return math.ceil(seconds * self._rate / self._column)

    def _hold(self, step: Samples) -> None:
        if not len(step):
            return
        new = slice(self._held, self._held + len(step) // self._column)
        self._held = new.stop
        samples = self._samples[new].ravel()
        centre(step, median_dc(step), samples)
        self._spectrogram.add(samples, self._power[new].reshape(-1, self._bins), self._columns[new])
        # While looking ahead, the best floor so far holds for all that came before.
        self._floor[0 if self._steps_to_wait > 0 else new.start : new.stop] = (
            self._spectrogram.floor
        )
        self._known[new] = 0
        self.noise_power = self._spectrogram.noise_power

    def _search(self, is_final: bool) -> list[Burst]:
        held = slice(self._held)
        picture = Picture(
            self._power[held].reshape(-1, self._bins),
            self._columns[held],
            self._floor[held],
            self._known[held],
            self._rate / self._bins,
        )
        longest = self._columns_in(LONGEST_S)
        regions, first_open = find_regions(picture, longest * COLUMN, is_final)
        bursts = list(self._bursts(sorted(regions.tolist())))
        needed = first_open // COLUMN - self._columns_in(_KEPT_S)
        self._forget(max(needed, self._held - 2 * longest, 0))
        return bursts

    def _forget(self, count: int) -> None:
        if count:
            for rows in (self._samples, self._power, self._columns, self._floor, self._known):
                rows[: self._held - count] = rows[count : self._held]
            self._held -= count
            self._origin += count

    def _bursts(
        self, regions: Iterable[tuple[int, int, float, float, float, float]]
    ) -> Iterable[Burst]:
        stream, bin_hz = self._samples[: self._held].ravel(), self._rate / self._bins
        for first, last, low, high, power, floor in regions:
            start, stop = first * self._bins, last * self._bins
            band_hz = (low * bin_hz - self._rate / 2, high * bin_hz - self._rate / 2)
            pieces = [(0, stop - start)]
            if (high - low) * bin_hz > _WIFI_HZ:
                block = round(_SILENCE_S * self._rate)
                split = between_silences(stream[start:stop], block, power / self._bins)
                pieces = split or pieces
            for begin, end in pieces:
                cut = self._downmixer.cut(stream, start + begin, start + end, *band_hz, floor)
                sample = self._origin * self._column + start + begin
                levels = power / self._bins, floor
                yield burst_of(cut, sample, end - begin, *levels, self._rate, self._freq)


def burst_of(
    cut: Cut, sample: int, length: int, power: float, floor: float, rate: float, freq: float | None
) -> Burst:
    """All but `cut` are of the stream, whose noise has the variance `floor`."""
    snr = power / floor * rate / max(cut.bandwidth_hz, 50e3)
    fields = {
        "sample": sample,
        "stream_rate": rate,
        "rate": cut.rate,
        "duration_s": length / rate,
        "offset_hz": cut.offset_hz,
        "bandwidth_hz": cut.bandwidth_hz,
        "snr_db": 10 * math.log10(max(snr, 1e-3)),
        "level_db": 10 * math.log10(max(power, 1e-30)),
        "at_edge": abs(cut.offset_hz) + cut.bandwidth_hz / 2 > _USABLE * rate,
    }
    if freq:
        fields["freq_hz"] = freq + cut.offset_hz
    return Burst(cut.samples, fields)
