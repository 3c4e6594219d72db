"""One transmitter that sends many addresses, which shows without any enrolment."""

from collections import OrderedDict
from statistics import median

import numpy as np

from rffid.adsb.aircraft import Aircraft
from rffid.adsb.judgement import Alert
from rffid.adsb.rival import WINDOW
from rffid.arrays import Flags, Floats, Integers, brief_kernel
from rffid.prints import likeness, pooled, typical

CHECKED_AT = frozenset((12, 19, 60, 200))  # frames of one address
# Among hundreds of aircraft some pairs are alike by chance, but hardly more at once.
_GROUPS = (4, 2.0), (3, 7.0)  # addresses, and the nats that each pair of them must have
_SAME_CARRIER_HZ, _OTHER_CARRIER_NATS = 2.5e3, 7.0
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
    """The rows that make a group with `row`, and the least odds on one of them."""
    odds = np.full(len(is_recent), -np.inf)
    for each in np.flatnonzero(is_recent):
        odds[each] = _odds(row, each, prints, cfos_hz) if each != row else -np.inf
    for size, least in _GROUPS:
        members, before = np.flatnonzero(odds >= least), 0
        while len(members) != before:
            before = len(members)
            stays = [
                _has_likes(each, members, size - 2, least, prints, cfos_hz) for each in members
            ]
            members = members[np.array(stays, np.bool_)]
        if len(members):
            return list(members), odds[members].min()
    return list(members), 0.0


@brief_kernel
def _has_likes(
    one: int, among: Integers, wanted: int, least: float, prints: Floats, cfos_hz: Floats
) -> bool:
    for other in among:
        wanted -= other != one and _odds(one, other, prints, cfos_hz) >= least
        if not wanted:
            return True
    return False


@brief_kernel
def _odds(one: int, other: int, prints: Floats, cfos_hz: Floats) -> float:
    """An SDR can give each ghost its own carrier offset, so that only weighs against."""
    is_apart: bool = abs(cfos_hz[one] - cfos_hz[other]) > _SAME_CARRIER_HZ
    return likeness(prints[one], prints[other]) - _OTHER_CARRIER_NATS * is_apart
