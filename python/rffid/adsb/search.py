"""All the signal processing of a span of samples, in one call without the GIL."""

import math
from typing import NamedTuple, Self

import numpy as np

from rffid.adsb.carrier import measure_carrier
from rffid.adsb.demod import demodulate
from rffid.adsb.mode_s import CHIP_RATE, FRAME_CHIPS, chips_from
from rffid.adsb.preamble import envelope_of, find_preambles
from rffid.arrays import Integers, Samples, kernel, phasors
from rffid.levels import centre, clipped_share, quiet_level

_MARGIN_CHIPS = 4  # kept on either side of a frame
_CONTEXT_CHIPS = 16
_WINDOW_S = 8e-3  # each has its own DC offset and noise floor


class Plan(NamedTuple):
    """How a stream at one rate is searched. Lengths are in samples."""

    per_chip: float
    step: int
    before: int
    after: int
    halvings: int  # of the rate, for the envelope, which keeps one to four a chip
    width: int  # of the envelope's filter, at the halved rate
    mixer: Samples  # centres a window on 1090 MHz; empty if it already is

    @classmethod
    def for_stream(cls, rate: float, off_centre_hz: float) -> Self:
        per_chip, step = rate / CHIP_RATE, round(_WINDOW_S * rate)
        before = round(_CONTEXT_CHIPS * per_chip)
        after = round((FRAME_CHIPS + _CONTEXT_CHIPS) * per_chip)
        halvings = max(int(math.log2(per_chip / 1.75)), 0)
        width = int(per_chip / 2**halvings + 0.25)
        times = np.arange(before + step + after if off_centre_hz else 0) / rate
        mixer = phasors(2 * np.pi * off_centre_hz * times)
        return cls(per_chip, step, before, after, halvings, width, mixer)


class Candidate(NamedTuple):
    """A frame that passes its CRC."""

    samples: Samples
    first: int  # index in the span of samples[0]
    onset: float  # in samples
    octets: Integers
    repaired_bits: int
    probability: float
    snr_db: float
    level_db: float
    cfo_hz: float
    coherence: float
    clipped: float


@kernel
def search(span: Samples, plan: Plan, is_snippet: bool) -> tuple[list[Candidate], float]:
    """The frames in each window of `span`, and the noise power in the last one."""
    candidates, noise = [], 0.0
    context, stride = plan.before + plan.after, 1 << plan.halvings
    per_chip = plan.per_chip / stride
    for origin in range(0, len(span) - context, plan.step):
        raw = window = span[origin : origin + plan.step + context]
        # In a snippet of a few frames, the only silence may be a preamble's own gaps.
        dc, noise = quiet_level(raw, plan.before // (4 if is_snippet else 1))
        if len(plan.mixer):
            window, dc = (raw - np.complex64(dc)) * plan.mixer[: len(raw)], 0j
        envelope = envelope_of(window, dc, plan.halvings, plan.width)
        # Windows overlap by two chips, so that a frame on the seam isn't missed by both.
        first = plan.before // stride - round(2 * per_chip)
        starts = find_preambles(envelope, per_chip, first, (len(raw) - plan.after) // stride)
        for found in demodulate(envelope, per_chip, starts):
            middle = (found["position"] + plan.width / 2) * stride - 0.5
            edge = middle - plan.per_chip / 2
            start = int(edge - _MARGIN_CHIPS * plan.per_chip)
            stop = start + math.ceil((FRAME_CHIPS + 2 * _MARGIN_CHIPS) * plan.per_chip)
            samples, octets = (np.empty(stop - start, np.complex64), found["message"].copy())
            centre(window[start:stop], dc, samples)
            offset, coherence, power = measure_carrier(
                samples, edge - start, plan.per_chip, chips_from(octets)
            )
            # Bounded, since a synthetic stream may have no noise at all.
            snr = max(power / max(noise, power * 1e-8, 1e-300) - 1, 1e-3)
            candidates.append(
                Candidate(
                    samples,
                    origin + start,
                    edge - start,
                    octets,
                    found["repaired_bits"],
                    found["probability"],
                    10 * math.log10(snr),
                    10 * math.log10(power + 1e-30),
                    offset * CHIP_RATE,
                    coherence,
                    clipped_share(raw[start:stop]),
                )
            )
    return candidates, noise
