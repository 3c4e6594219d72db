"""The stream stage that turns 1090 MHz samples into CRC-checked frames."""

import math
from collections import OrderedDict
from collections.abc import Iterable

import numpy as np

from rffid.adsb.carrier import measure_carrier
from rffid.adsb.demod import demodulate
from rffid.adsb.mode_s import CARRIER_HZ, CHIP_RATE, FRAME_CHIPS, chips_of
from rffid.adsb.preamble import envelope_of, find_preambles
from rffid.arrays import Samples
from rffid.burst import Burst
from rffid.errors import InputError
from rffid.levels import clipped_share, quiet_level
from rffid.windows import Windows

LOWEST_RATE, HIGHEST_RATE = 2e6, 61.44e6
MARGIN_CHIPS = 4  # kept on either side of a frame

_WINDOW_S = 8e-3
_CONTEXT_CHIPS = 16
# A repair less likely than this passes only for an address that was heard clean.
_STRANGER_PROBABILITY = 0.02
_TRUST_S = 60


def check_tuning(rate: float, freq: float | None) -> None:
    """Raise unless a stream at this rate and centre frequency holds ADS-B."""
    # A radio asked for a rate may deliver one a few hertz off.
    if not LOWEST_RATE * 0.9999 <= rate <= HIGHEST_RATE * 1.0001:
        raise InputError(f"ADS-B needs a rate from 2 to 61.44 MS/s, not {rate / 1e6:g}")
    if freq and abs(freq - CARRIER_HZ) > rate / 2 - 0.5e6:
        raise InputError(
            f"{rate / 1e6:g} MS/s around {freq / 1e6:g} MHz doesn't cover 1090 MHz; "
            "if that centre is wrong, give --freq"
        )


class FrameFinder:
    """Finds DF17 and DF18 frames. A `Finder`.

    Each burst holds the frame's own samples, centred on 1090 MHz and less the DC
    offset. They aren't resampled, which near 2 MS/s would distort them: the `onset`
    field gives the first pulse's leading edge to a fraction of a sample.
    """

    def __init__(self, rate: float, freq: float | None = None) -> None:
        check_tuning(rate, freq)
        self.noise_power: float | None = None
        self._rate = rate
        self._per_chip = rate / CHIP_RATE
        # The envelope is filtered to one chip, and keeps one to three samples of each.
        self._width = max(int(self._per_chip + 0.25), 1)
        self._stride = max(self._width // 2, 1)
        self._before = round(_CONTEXT_CHIPS * self._per_chip)
        self._after = round((FRAME_CHIPS + _CONTEXT_CHIPS) * self._per_chip)
        step = round(_WINDOW_S * rate)
        self._windows = Windows(step, self._before, self._after)
        self._mixer: Samples | None = None
        if freq and freq != CARRIER_HZ:
            time = np.arange(self._before + step + 2 * self._after) / rate
            turns = (freq - CARRIER_HZ) * time
            self._mixer = np.exp(2j * np.pi * turns).astype(np.complex64)
        self._heard_clean: OrderedDict[bytes, float] = OrderedDict()
        self._latest = (-math.inf, b"")

    def push(self, samples: Samples) -> list[Burst]:
        return self._search(self._windows.push(samples))

    def flush(self) -> list[Burst]:
        return self._search(self._windows.flush())

    def _search(self, windows: Iterable[tuple[int, Samples]]) -> list[Burst]:
        return [frame for window in windows for frame in self._frames_in(*window)]

    def _frames_in(self, origin: int, raw: Samples) -> Iterable[Burst]:
        # In a snippet of a few frames, the only silence may be a preamble's own gaps.
        is_snippet = origin < 0 and len(raw) < 4 * self._after
        dc, self.noise_power = quiet_level(
            raw, self._before // (4 if is_snippet else 1)
        )
        window = raw
        if self._mixer is not None:
            window, dc = (raw - np.complex64(dc)) * self._mixer[: len(raw)], 0j
        envelope = envelope_of(window, dc, self._width, self._stride)
        per_chip = self._per_chip / self._stride
        # Windows overlap by two chips, so that a frame on the seam isn't missed by both.
        first = self._before // self._stride - round(2 * per_chip)
        last = (len(window) - self._after) // self._stride
        starts = find_preambles(envelope, per_chip, first, last)
        for found in demodulate(envelope, per_chip, starts) if len(starts) else ():
            position, repaired_bits, probability, octets = found.item()
            middle = position * self._stride + (self._width - 1) / 2
            onset = middle - self._per_chip / 2
            message = octets.tobytes()
            if self._admit(origin + onset, message, repaired_bits, probability):
                cut = self._cut(onset)
                samples = _without_dc(window[cut], dc)
                fields = {
                    "sample": max(origin + math.floor(onset + 0.75), 0),
                    "message": message,
                    "repaired_bits": repaired_bits,
                    "clipped": clipped_share(raw[cut]),
                    **self._measure(samples, onset - cut.start, message),
                }
                yield Burst(samples, fields)

    def _admit(
        self, at: float, message: bytes, repaired: int, probability: float
    ) -> bool:
        latest_at, latest_message = self._latest
        if message == latest_message and at - latest_at < self._before:
            return False
        address, heard = message[1:4], self._heard_clean
        while heard and at - next(iter(heard.values())) > _TRUST_S * self._rate:
            heard.popitem(last=False)
        if not repaired:
            heard[address] = at
            heard.move_to_end(address)
        elif probability < _STRANGER_PROBABILITY and address not in heard:
            return False
        self._latest = at, message
        return True

    def _cut(self, onset: float) -> slice:
        start = int(onset - MARGIN_CHIPS * self._per_chip)
        length = math.ceil((FRAME_CHIPS + 2 * MARGIN_CHIPS) * self._per_chip)
        return slice(start, start + length)

    def _measure(
        self, samples: Samples, onset: float, message: bytes
    ) -> dict[str, float]:
        offset, coherence, power = measure_carrier(
            samples, onset, self._per_chip, chips_of(message)
        )
        # Bounded, since a synthetic stream may have no noise at all.
        noise = max(self.noise_power or 0, power * 1e-8)
        return {
            "rate": self._rate,
            "onset": onset,
            "snr_db": 10 * math.log10(max(power / noise - 1, 1e-3)),
            "cfo_hz": offset * CHIP_RATE,
            "coherence": coherence,
        }


def _without_dc(samples: Samples, dc: complex) -> Samples:
    centred = samples - np.complex64(dc)
    centred[~np.isfinite(centred)] = 0
    return centred
