"""The stream stage that turns 1090 MHz samples into CRC-checked frames."""

import math
from collections import OrderedDict
from collections.abc import Iterable
from operator import attrgetter

from rffid.adsb.mode_s import ALL_CALL, CARRIER_HZ, SQUITTER_FORMATS
from rffid.adsb.search import Candidate, Plan, search
from rffid.arrays import Samples
from rffid.burst import Burst
from rffid.errors import InputError
from rffid.windows import Windows

LOWEST_RATE, HIGHEST_RATE = 2e6, 61.44e6

# A repair less likely than this passes only for an address that was heard clean.
_STRANGER_PROBABILITY = 0.02
_TRUST_S = 60
_BY_PLACE = attrgetter("first", "is_uncovered")
_INTERROGATORS = 80  # codes that a radar may overlay on an all-call reply's parity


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


class Trusted:
    """The addresses that were lately heard clean. It may outlive a gap in the stream."""

    def __init__(self) -> None:
        self._heard_s: OrderedDict[int, float] = OrderedDict()
        self._stretch_s = self._now_s = 0.0

    def start_stretch(self) -> None:
        self._stretch_s = self._now_s

    def advance(self, within_stretch_s: float) -> None:
        self._now_s, heard = self._stretch_s + within_stretch_s, self._heard_s
        while heard and self._now_s - next(iter(heard.values())) > _TRUST_S:
            heard.popitem(last=False)

    def add(self, address: int) -> None:
        self._heard_s[address] = self._now_s
        self._heard_s.move_to_end(address)

    def __contains__(self, address: int) -> bool:
        return address in self._heard_s


class FrameFinder:
    """Finds Mode S frames. A `Finder`.

    Each burst holds the frame's own samples, centred on 1090 MHz and less the DC
    offset. They aren't resampled, which near 2 MS/s would distort them: the `onset`
    field gives the first pulse's leading edge to a fraction of a sample.
    """

    def __init__(
        self, rate: float, freq: float | None = None, trusted: Trusted | None = None
    ) -> None:
        check_tuning(rate, freq)
        self.noise_power: float | None = None
        self._rate, self.clipped = rate, 0
        self._off_centre_hz = freq - CARRIER_HZ if freq else 0.0
        self._plan = plan = Plan.for_stream(rate, self._off_centre_hz)
        self._windows = Windows(plan.step, plan.before, plan.after)
        self._trusted = trusted or Trusted()
        self._trusted.start_stretch()
        self._latest = (-math.inf, b"")

    def push(self, samples: Samples) -> list[Burst]:
        return list(self._frames_in(self._windows.push(samples)))

    def flush(self) -> list[Burst]:
        return list(self._frames_in(self._windows.flush()))

    def _frames_in(self, spans: Iterable[tuple[int, Samples]]) -> Iterable[Burst]:
        for origin, span in spans:
            is_snippet = origin < 0 and len(span) < 4 * self._plan.after
            candidates, self.noise_power, clipped = search(span, self._plan, is_snippet)
            self.clipped += clipped
            for each in sorted(candidates, key=_BY_PLACE):
                edge, message = origin + each.first + each.onset, each.octets.tobytes()
                address = _address_of(message, each.remainder)
                if self._admit(edge, message, address, each):
                    fields = {
                        "sample": max(math.floor(edge + 0.75), 0),
                        "rate": self._rate,
                        "onset": each.onset,
                        "message": message,
                        "address": address,
                        "repaired_bits": each.repaired_bits,
                        "snr_db": each.snr_db,
                        "level_db": each.level_db,
                        "cfo_hz": each.cfo_hz,
                        "coherence": each.coherence,
                        "clipped": each.clipped,
                        "uncovered": each.is_uncovered,
                        "off_centre_hz": self._off_centre_hz,
                    }
                    yield Burst(each.samples, fields)

    def _admit(self, at: float, message: bytes, address: int, candidate: Candidate) -> bool:
        latest_at, latest_message = self._latest
        if message == latest_message and at - latest_at < self._plan.before:
            return False
        self._trusted.advance(at / self._rate)
        df = message[0] >> 3
        if df in SQUITTER_FORMATS:
            is_clean = not candidate.repaired_bits
            is_likely = candidate.probability >= _STRANGER_PROBABILITY
        elif df == ALL_CALL and candidate.remainder >= _INTERROGATORS:
            return False
        else:
            is_clean = is_likely = df == ALL_CALL and not candidate.remainder
        if not (is_likely or address in self._trusted):
            return False
        if is_clean and address:
            self._trusted.add(address)
        self._latest = at, message
        return True


def _address_of(message: bytes, remainder: int) -> int:
    is_spelled_out = message[0] >> 3 in (ALL_CALL, *SQUITTER_FORMATS)
    return int.from_bytes(message[1:4]) if is_spelled_out else remainder
