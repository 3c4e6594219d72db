"""All the signal processing of a span of samples, in one call without the GIL."""

import math
from typing import NamedTuple, Self

import numpy as np

from rffid.adsb.cancelling import cancel
from rffid.adsb.carrier import COHERENT, in_phase, measure_carrier
from rffid.adsb.demod import Reading, first_look, no_reading, read_reply, read_squitter
from rffid.adsb.mode_s import CHIP_RATE, FRAME_CHIPS, PREAMBLE_CHIPS, SQUITTER_FORMATS, chips_from
from rffid.adsb.preamble import envelope_of, find_preambles
from rffid.arrays import Floats, Integers, Samples, flag, kernel, phasors
from rffid.levels import centre, clipped_share, count_clipped, quiet_level

_MARGIN_CHIPS = 6  # kept on either side of a frame
_CONTEXT_CHIPS = 16
_CARRIER_CHIPS = 40  # either side of a sample, over which its phase is taken to hold
_CANCELLABLE = 0.7  # coherence, which the frame underneath has lowered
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
    """A frame that passes its CRC, or a reply that may once its address is known."""

    samples: Samples
    first: int  # index in the span of samples[0]
    onset: float  # in samples
    octets: Integers
    remainder: int
    repaired_bits: int
    probability: float
    snr_db: float
    level_db: float
    cfo_hz: float
    coherence: float
    clipped: float
    is_uncovered: bool  # by cancelling another


@kernel
def search(span: Samples, plan: Plan, is_snippet: bool) -> tuple[list[Candidate], float, int]:
    """The frames in each window of `span`, the last one's noise power, and the clipped values."""
    candidates, noise, clipped = [], 0.0, 0
    context = plan.before + plan.after
    for origin in range(0, len(span) - context, plan.step):
        raw = window = span[origin : origin + plan.step + context]
        clipped += count_clipped(raw[plan.before : -plan.after])
        # In a snippet of a few frames, the only silence may be a preamble's own gaps.
        dc, noise = quiet_level(raw, plan.before // (4 if is_snippet else 1))
        if len(plan.mixer):
            window, dc = (raw - np.complex64(dc)) * plan.mixer[: len(raw)], 0j
        envelope = envelope_of(window, dc, plan.halvings, plan.width)
        for each in _in_window(raw, window, dc, noise, envelope, origin, plan):
            candidates.append(each)
            if _hides_another(each, envelope, noise, origin, plan):
                candidates.extend(_under(each, raw, window, dc, noise, origin, plan))
    return candidates, noise, clipped


@kernel
def _in_window(
    raw: Samples,
    window: Samples,
    dc: complex,
    noise: float,
    envelope: Floats,
    origin: int,
    plan: Plan,
) -> list[Candidate]:
    stride = 1 << plan.halvings
    per_chip, found, busy = plan.per_chip / stride, [], (0.0, 0.0)
    # Windows overlap by two chips, so that a frame on the seam isn't missed by both.
    first = plan.before // stride - round(2 * per_chip)
    for start in find_preambles(envelope, per_chip, first, (len(raw) - plan.after) // stride):
        if busy[0] <= start < busy[1]:
            continue
        reading = _read(window, dc, envelope, start, plan)
        if reading.probability:
            found.append(_measured(raw, window, dc, noise, origin, reading, plan, flag(False)))
            busy = _taken_by(reading, per_chip)
    return found


@kernel
def _taken_by(reading: Reading, per_chip: float) -> tuple[float, float]:
    """Where no other readable frame can start. What a repair mended may have been one."""
    if reading.repaired_bits:
        return 0.0, 0.0
    end = reading.position + (16 * len(reading.octets) + 12) * per_chip
    if reading.probability == 1 and reading.remainder == 0:
        return 0.0, end
    # A reply may be a misreading of one that starts a little later.
    return reading.position + PREAMBLE_CHIPS * per_chip, end - PREAMBLE_CHIPS * per_chip


@kernel
def _hides_another(
    over: Candidate, envelope: Floats, noise: float, origin: int, plan: Plan
) -> bool:
    """Whether pulses run on beyond either end of a frame that could be cancelled."""
    if over.coherence < _CANCELLABLE:
        return False
    stride = 1 << plan.halvings
    per_chip, onset = plan.per_chip / stride, (over.first - origin + over.onset) / stride
    # The level of a frame at about 6 dB, or 30 dB under this one, which has echoes.
    least = max(
        1.7 * math.sqrt(noise * stride * plan.width),
        10 ** (over.level_db / 20 - 1.8) * plan.per_chip,
    )
    for chip in (-14, 16 * len(over.octets) + PREAMBLE_CHIPS + 3):
        first = max(int(onset + chip * per_chip), 0)
        if envelope[first : first + int(12 * per_chip)].mean() > least:
            return True
    return False


@kernel
def _under(
    over: Candidate,
    raw: Samples,
    window: Samples,
    dc: complex,
    noise: float,
    origin: int,
    plan: Plan,
) -> list[Candidate]:
    """The squitters that show once `over` is cancelled. It may find one a second time."""
    stride, reach = 1 << plan.halvings, plan.after + plan.before
    onset = over.first - origin + over.onset
    begin = max(int(onset) - reach, 0)
    raw = raw[begin : int(onset) + reach + plan.after]
    rest = np.empty_like(raw)
    centre(window[begin : begin + len(raw)], dc, rest)
    cancel(rest, onset - begin, plan.per_chip, chips_from(over.octets), over.cfo_hz / CHIP_RATE)
    envelope, per_chip = envelope_of(rest, 0j, plan.halvings, plan.width), plan.per_chip / stride
    found = []
    for start in find_preambles(
        envelope, per_chip, plan.before // stride, (len(raw) - plan.after) // stride
    ):
        reading = _read(rest, 0j, envelope, start, plan)
        if reading.probability and reading.octets[0] >> 3 in SQUITTER_FORMATS:
            found.append(_measured(raw, rest, 0j, noise, origin + begin, reading, plan, flag(True)))
            break
    return found


@kernel
def _read(window: Samples, dc: complex, envelope: Floats, start: float, plan: Plan) -> Reading:
    per_chip = plan.per_chip / (1 << plan.halvings)
    fit, df, may_be_squitter = first_look(envelope, per_chip, start)
    squitter = read_squitter(envelope, fit) if may_be_squitter else no_reading()
    if squitter.probability:
        return squitter
    reply = read_reply(envelope, fit, df)
    if reply.probability or not len(squitter.octets):
        return reply
    return _read_coherently(window, dc, squitter, plan)


@kernel
def _read_coherently(window: Samples, dc: complex, failed: Reading, plan: Plan) -> Reading:
    """A second try, against the carrier that the first reading's pulses reveal."""
    first, samples, onset = _cut(window, dc, failed.position, FRAME_CHIPS, plan)
    offset, coherence, _ = measure_carrier(samples, onset, plan.per_chip, chips_from(failed.octets))
    if coherence < COHERENT / 2:
        return no_reading()
    parts = in_phase(samples, offset / plan.per_chip, int(_CARRIER_CHIPS * plan.per_chip))
    # On a pedestal, the envelope's magnitude is linear and keeps the sign of the noise.
    pedestal, stride = 10.0, 1 << plan.halvings
    envelope = envelope_of(parts.astype(np.complex64), -pedestal + 0j, plan.halvings, plan.width)
    envelope -= np.float32(pedestal * plan.width * stride)
    fit, _, _ = first_look(envelope, plan.per_chip / stride, failed.position - first / stride)
    position, octets, remainder, repaired_bits, probability = read_squitter(envelope, fit)
    return Reading(position + first / stride, octets, remainder, repaired_bits, probability)


@kernel
def _cut(
    window: Samples, dc: complex, position: float, chips: int, plan: Plan
) -> tuple[int, Samples, float]:
    """A frame's first sample's index, its samples, and its onset among them."""
    edge = (position + plan.width / 2) * (1 << plan.halvings) - 0.5 - plan.per_chip / 2
    first = int(edge - _MARGIN_CHIPS * plan.per_chip)
    samples = np.empty(math.ceil((chips + 2 * _MARGIN_CHIPS) * plan.per_chip), np.complex64)
    centre(window[first : first + len(samples)], dc, samples)
    return first, samples, edge - first


@kernel
def _measured(
    raw: Samples,
    window: Samples,
    dc: complex,
    noise: float,
    origin: int,
    reading: Reading,
    plan: Plan,
    is_uncovered: bool,
) -> Candidate:
    chips = chips_from(reading.octets)
    first, samples, onset = _cut(window, dc, reading.position, len(chips), plan)
    offset, coherence, power = measure_carrier(samples, onset, plan.per_chip, chips)
    # Bounded, since a synthetic stream may have no noise at all.
    snr = max(power / max(noise, power * 1e-8, 1e-300) - 1, 1e-3)
    return Candidate(
        samples,
        origin + first,
        onset,
        reading.octets,
        reading.remainder,
        reading.repaired_bits,
        reading.probability,
        10 * math.log10(snr),
        10 * math.log10(power + 1e-30),
        offset * CHIP_RATE,
        coherence,
        clipped_share(raw[first : first + len(samples)]),
        is_uncovered,
    )
