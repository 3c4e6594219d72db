"""The stream stage that turns wideband samples into bursts."""

import math
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait

import numpy as np

from rffid.arrays import Records, Samples, kernel
from rffid.burst import Burst
from rffid.drone.downmix import Cut, Resamplers, cut_out, resamplers_for
from rffid.drone.survey import Ended, Survey
from rffid.drone.time_edges import between_silences
from rffid.errors import InputError
from rffid.windows import Windows

LOWEST_RATE, HIGHEST_RATE = 2e6, 100e6
# Wi-Fi frames may follow each other closely. A narrower burst may dip that briefly itself.
_WIFI_HZ, _SILENCE_S = 12e6, 0.8e-6
_BATCH = 1 << 17  # samples: each hand-over between threads waits for the GIL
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
        self._rate, self._freq = rate, freq
        self._survey, self._resamplers = Survey(rate), resamplers_for(rate)
        self._windows = Windows(self._survey.step, 0, 0)
        self._cutter = ThreadPoolExecutor(1)

    @property
    def noise_power(self) -> float | None:
        return self._survey.noise_power

    @property
    def clipped(self) -> int:
        return self._survey.clipped

    def push(self, samples: Samples) -> list[Burst]:
        survey, cutting, ended = self._survey, list[Future[list[Burst]]](), list[Ended]()
        survey.make_room()
        for batch in self._batches_in(samples):
            if ended:  # another thread cuts these out while this one surveys on
                cutting.append(self._cutter.submit(self._bursts, ended))
            if survey.room < len(batch):
                wait(cutting)
                survey.make_room()
            ended = survey.advance(batch)
        return [burst for each in cutting for burst in each.result()] + self._bursts(ended)

    def flush(self) -> list[Burst]:
        self._cutter.shutdown()
        self._survey.make_room()
        _, rest = next(self._windows.flush(), (0, np.empty(0, np.complex64)))
        return self._bursts(self._survey.advance(rest, is_final=True))

    def _batches_in(self, samples: Samples) -> Iterator[Samples]:
        length = self._survey.step * (_BATCH // self._survey.step + 1)
        for _, span in self._windows.push(samples):
            yield from (span[at : at + length] for at in range(0, len(span), length))

    def _bursts(self, ended: list[Ended]) -> list[Burst]:
        rate = self._rate
        return [
            burst_of(cut, origin + start, length, power, floor, rate, self._freq)
            for regions, samples, origin in ended
            for cut, start, length, power, floor in _cuts(
                self._resamplers, regions, samples, self._survey.bins, rate
            )
        ]


@kernel
def _cuts(
    resamplers: Resamplers, regions: Records, stream: Samples, bins: int, rate: float
) -> list[tuple[Cut, int, int, float, float]]:
    """Each burst's cut, start, length and power, and the floor under it."""
    cuts, bin_hz = [], rate / bins
    for region in regions[np.argsort(regions["start"], kind="mergesort")]:
        start, stop = region["start"] * bins, region["stop"] * bins
        low_hz, high_hz = region["low"] * bin_hz - rate / 2, region["high"] * bin_hz - rate / 2
        power, floor, pieces = region["power"] / bins, region["floor"], [(0, stop - start)]
        if high_hz - low_hz > _WIFI_HZ:
            parted = between_silences(stream[start:stop], round(_SILENCE_S * rate), power)
            pieces = parted if len(parted) else pieces
        for begin, end in pieces:
            cut = cut_out(resamplers, stream, start + begin, start + end, low_hz, high_hz, floor)
            cuts.append((cut, start + begin, end - begin, power, floor))
    return cuts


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
