"""One transmitter that sends many addresses, which shows without any enrolment."""

from collections import OrderedDict
from dataclasses import dataclass
from statistics import median

from rffid.adsb.aircraft import Aircraft
from rffid.adsb.judgement import Alert
from rffid.adsb.rival import WINDOW
from rffid.arrays import Floats
from rffid.template import Template, typical

CHECKED_AT = frozenset((12, 19, 60, 200))  # frames of one address
# Among hundreds of aircraft some pairs are alike by chance, but hardly three at once.
_ALIKE_AT = 7.0  # nats, for each pair of the three
_SAME_CARRIER_HZ, _OTHER_CARRIER_NATS = 4e3, 7.0
_MOST_COMPARED, _LONGEST_S = 500, 600


@dataclass(slots=True)
class _Suspect:
    icao: str
    template: Template
    prints: Floats
    cfo_hz: float
    at_s: float
    is_reported: bool = False


class Ghosts:
    def __init__(self) -> None:
        self._suspects: OrderedDict[str, _Suspect] = OrderedDict()

    def check(self, known: Aircraft, now_s: float) -> list[Alert]:
        """An alert for each address that is newly found to share `known`'s transmitter."""
        prints = typical(known.prints[: min(known.frames, WINDOW)])
        cfo_hz = median(each.cfo_hz for each in known.latest)
        earlier, template = self._suspects.pop(known.icao, None), Template.of(prints)
        ours = _Suspect(known.icao, template, template.as_print(), cfo_hz, now_s)
        ours.is_reported = bool(earlier and earlier.is_reported)
        recent = (each for each in self._suspects.values() if now_s - each.at_s < _LONGEST_S)
        alike = [each for each in recent if _odds(ours, each) >= _ALIKE_AT]
        self._suspects[known.icao] = ours
        if len(self._suspects) > _MOST_COMPARED:
            self._suspects.popitem(last=False)

        others = [
            each
            for each in alike
            if any(other is not each and _odds(each, other) >= _ALIKE_AT for other in alike)
        ]
        if not others:
            return []
        evidence = {
            "addresses": sorted(each.icao for each in (ours, *others)),
            "log_odds": round(min(_odds(ours, each) for each in others), 2),
        }
        fresh = [each for each in (*others, ours) if not each.is_reported]
        for each in fresh:
            each.is_reported = True
        return [Alert(each.icao, "shared_fingerprint", evidence) for each in fresh]


def _odds(one: _Suspect, other: _Suspect) -> float:
    """An SDR can give each ghost its own carrier offset, so that only weighs against."""
    is_apart = abs(one.cfo_hz - other.cfo_hz) > _SAME_CARRIER_HZ
    return one.template.score(other.prints) - _OTHER_CARRIER_NATS * is_apart
