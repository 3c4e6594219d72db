"""One transmitter that sends many addresses, which shows without any enrolment."""

from collections import OrderedDict
from statistics import median

import numpy as np

from rffid.adsb.aircraft import Aircraft
from rffid.adsb.judgement import Alert
from rffid.adsb.rival import WINDOW
from rffid.arrays import Flags, Floats, brief_kernel
from rffid.prints import likeness, pooled, typical

CHECKED_AT = frozenset((12, 19, 60, 200))  # frames of one address
# Among hundreds of aircraft some pairs are alike by chance, but hardly three at once.
_ALIKE_AT = 7.0  # nats, for each pair of the three
_SAME_CARRIER_HZ, _OTHER_CARRIER_NATS = 4e3, 7.0
_MOST_COMPARED, _LONGEST_S = 500, 600


class Ghosts:
    """Keeps the pooled print of each of the latest addresses, in a row of its own."""

    def __init__(self) -> None:
        self._rows: OrderedDict[str, int] = OrderedDict()
        self._icaos = [""] * _MOST_COMPARED
        self._prints: Floats = np.empty((0, 0, 0), np.float32)
        self._cfos_hz, self._times_s = np.zeros((2, _MOST_COMPARED))
        self._is_reported = [False] * _MOST_COMPARED

    def check(self, known: Aircraft, now_s: float) -> list[Alert]:
        """An alert for each address that is newly found to share `known`'s transmitter."""
        print_ = pooled(typical(known.prints[: min(known.frames, WINDOW)]))
        if not len(self._prints):
            self._prints = np.empty((_MOST_COMPARED, *print_.shape), np.float32)
        row = self._row_of(known.icao)
        self._prints[row], self._times_s[row] = print_, now_s
        self._cfos_hz[row] = median(each.cfo_hz for each in known.latest)
        count = len(self._rows)
        is_recent = now_s - self._times_s[:count] < _LONGEST_S
        others, least = _sharing(row, self._prints, self._cfos_hz, is_recent)
        if not others:
            return []
        addresses = sorted(self._icaos[each] for each in (*others, row))
        evidence = {"addresses": addresses, "log_odds": round(least, 2)}
        fresh = [each for each in (*others, row) if not self._is_reported[each]]
        for each in fresh:
            self._is_reported[each] = True
        return [Alert(self._icaos[each], "shared_fingerprint", evidence) for each in fresh]

    def _row_of(self, icao: str) -> int:
        if icao not in self._rows:
            is_full = len(self._rows) == _MOST_COMPARED
            row = self._rows.popitem(last=False)[1] if is_full else len(self._rows)
            self._rows[icao], self._icaos[row], self._is_reported[row] = row, icao, False
        self._rows.move_to_end(icao)
        return self._rows[icao]


@brief_kernel
def _sharing(
    row: int, prints: Floats, cfos_hz: Floats, is_recent: Flags
) -> tuple[list[int], float]:
    """The rows that are like `row` and like another such, and the least odds on that."""
    rows = [each for each in range(len(is_recent)) if is_recent[each] and each != row]
    alike = [each for each in rows if _odds(row, each, prints, cfos_hz) >= _ALIKE_AT]
    others, least = [], np.inf
    for each in alike:
        for third in alike:
            if third != each and _odds(each, third, prints, cfos_hz) >= _ALIKE_AT:
                others.append(each)
                least = min(least, _odds(row, each, prints, cfos_hz))
                break
    return others, least


@brief_kernel
def _odds(one: int, other: int, prints: Floats, cfos_hz: Floats) -> float:
    """An SDR can give each ghost its own carrier offset, so that only weighs against."""
    is_apart = abs(cfos_hz[one] - cfos_hz[other]) > _SAME_CARRIER_HZ
    return likeness(prints[one], prints[other]) - _OTHER_CARRIER_NATS * is_apart
