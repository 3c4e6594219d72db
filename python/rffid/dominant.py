"""Sifts one transmitter's bursts from the rest of the room's: the strongest that is heard."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace
from statistics import median
from typing import NamedTuple

from rffid.burst import Burst
from rffid.drone.emitter import Sighting
from rffid.drone.links import link_of
from rffid.drone.tracker import Tracker
from rffid.model import UNKNOWN, Model

_FEWEST = 5  # bursts, to be a candidate
_FEWEST_STRAYS = 30  # of one length, where nothing but that says they belong together
_PATIENCE = 10  # ticks for which bursts wait while there is no candidate
_SAME_LEVEL_DB = 10


class _Heard(NamedTuple):
    burst: Burst
    sighting: Sighting | None  # of a 2.4 GHz burst

    @property
    def kind(self) -> str:
        return self.sighting.label if self.sighting else "other aircraft"


class Dominant:
    """The choice is made once, so a neighbour can't take over when the unit is switched off.

    A `label` that is one of the room's, such as `wifi`, asks for all bursts of that link.
    """

    def __init__(self, label: str = "") -> None:
        self.discarded: Counter[str] = Counter()
        self._room = label if link_of(label).category == "other" else None
        self._links: Model | None = None
        self._tracker = Tracker()
        self._waiting: list[list[_Heard]] = [[]]  # for each tick
        self._source: Hashable = None
        self._usual: Sighting | None = None

    def add(self, burst: Burst) -> None:
        sighting = None
        if "address" not in burst.fields:
            links = self._links = self._links or Model.for_receiver("drone", None)
            sighting = Sighting.of(links.infer([links.card.denoised(burst.as_found)])[0].fields)
            self._tracker.add(sighting)
        self._waiting[-1].append(_Heard(burst, sighting))

    def sift(self, now_s: float, final: bool) -> list[Burst]:
        """Call each second: the bursts to keep, of those added since."""
        self._tracker.tick(now_s)
        heard = [each for tick in self._waiting for each in tick]
        if self._room:
            kept = [each for each in heard if each.kind == self._room]
        else:
            kept = self._chosen(_by_source(heard))
        if not (self._room or final) and self._source is None:
            self._waiting.append([])
            heard = self._waiting.pop(0) if len(self._waiting) > _PATIENCE else []
            self.discarded.update(each.kind for each in heard)
            return []
        self._waiting = [[]]
        self.discarded += Counter(each.kind for each in heard) - Counter(each.kind for each in kept)
        return [each.burst for each in kept]

    def report(self) -> str:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in self.discarded.most_common())
        return f"discarded {self.discarded.total():,}" + (f" ({kinds})" if kinds else "")

    def _chosen(self, sources: dict[Hashable, list[_Heard]]) -> list[_Heard]:
        if self._source not in sources:
            # After a gap, the tracker may give the same controller another number.
            fitting = {key: each for key, each in sources.items() if self._could_be(each)}
            if not fitting:
                return []
            self._source = max(fitting, key=lambda key: _level_db(fitting[key]))
        own = sources[self._source]
        self._usual = self._usual or _usual(own)
        usual = self._usual
        return [
            each for each in own if not (usual and each.sighting) or usual.is_like(each.sighting)
        ]

    def _could_be(self, heard: list[_Heard]) -> bool:
        usual = _usual(heard)
        if self._source is None:
            is_stray = usual and usual.emitter is None and usual.label == UNKNOWN
            return len(heard) >= (_FEWEST_STRAYS if is_stray else _FEWEST)
        known = self._usual
        if not (usual and known and known.is_like(usual)):
            return False
        is_as_long = abs(usual.duration_s - known.duration_s) < 10e-6
        return is_as_long and abs(usual.level_db - known.level_db) < _SAME_LEVEL_DB


def _by_source(heard: Iterable[_Heard]) -> dict[Hashable, list[_Heard]]:
    """By address or emitter. Bursts that keep no rhythm go by their link and length."""
    sources: dict[Hashable, list[_Heard]] = defaultdict(list)
    for each in heard:
        burst, sighting = each
        if sighting is None:
            sources[burst.fields["address"]].append(each)
        elif sighting.at_edge:
            continue
        elif sighting.emitter is not None:
            sources[sighting.emitter].append(each)
        elif link_of(sighting.label).category != "other":
            sources[sighting.label, round(sighting.duration_s / 50e-6)].append(each)
    return sources


def _level_db(heard: list[_Heard]) -> float:
    if not (usual := _usual(heard)):
        return float(median(each.burst.fields["level_db"] for each in heard))
    # Bursts that no emitter has claimed may be the broken ones of one.
    return usual.level_db - 6 * (usual.emitter is None)


def _usual(heard: list[_Heard]) -> Sighting | None:
    """A typical burst. An aircraft's replies are among them, but weaker and shorter."""
    sightings = [each.sighting for each in heard if each.sighting]
    tried = sightings[:: len(sightings) // 16 + 1]
    kinds = [list(filter(each.is_like, sightings)) for each in tried]
    if not kinds:
        return None
    most = max(map(len, kinds))
    typical = (_typical(each) for each in kinds if len(each) > most / 2)
    return max(typical, key=lambda each: each.level_db + 20 * math.log10(each.duration_s))


def _typical(alike: list[Sighting]) -> Sighting:
    measures = "duration_s", "bandwidth_hz", "level_db"
    middles = {name: median(getattr(each, name) for each in alike) for name in measures}
    return replace(alike[0], **middles)
