"""Groups bursts into emitters.

A burst on a known emitter's beat is that emitter's. The rest wait among their
look-alikes, until enough of one link keep a common rhythm to be a controller.
"""

import itertools
import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from rffid.drone.emitter import Beat, Emitter, Sighting
from rffid.drone.links import Link, link_of
from rffid.drone.rhythm import Rhythm, find_rhythm
from rffid.events import Event
from rffid.model import UNKNOWN

_WAITING_S = 10.0  # a narrow radio may hear a slow hopper only twice a second
_CANDIDATES = 32
_ANY_PERIOD_S = (0.9e-3, 60e-3)
_PERIOD_SPREAD = 0.03
# Bursts, and nats of evidence from their timing. A named link has its label behind it.
_NAMED, _UNNAMED = (4, 7.0), (8, 22.0)
_LOST_AFTER_S, _LOST_AFTER_BURSTS = 3.0, 12
_SAME_MOMENT_S = 300e-6  # less than any link leaves between its packets
_SURE_BURSTS = 2
_MISSED_BURSTS = 8  # before another rhythm is taken to be the same emitter's new one
_MOST_EMITTERS = 100


class Tracker:
    def __init__(
        self, away_s: float = 0, unit_of: Callable[[Emitter], str | None] = lambda emitter: None
    ) -> None:
        """`away_s` is how long a sweeping radio takes to come back to a frequency."""
        self._unit_of = unit_of
        self._lost_after_s = _LOST_AFTER_S + 2 * away_s
        self._emitters: list[Emitter] = []
        self._numbers = itertools.count(1)
        self._waiting: dict[int, deque[Sighting]] = defaultdict(lambda: deque(maxlen=64))

    def add(self, sighting: Sighting) -> list[Event]:
        link = link_of(sighting.label)
        may_be_drone = link.category != "other" or link.is_drone_if_hopping
        if may_be_drone and self._claim(sighting):
            return []
        self._waiting[_shelf(sighting)].append(sighting)
        # What the band's edge has cut is often unknown only for that reason.
        if not may_be_drone or (sighting.label == UNKNOWN and sighting.at_edge):
            return []
        return self._consider(sighting, link)

    def tick(self, now_s: float) -> list[Event]:
        """Call each second: news of each emitter that was heard, or has gone."""
        events = []
        for emitter in list(self._emitters):
            is_overdue = emitter.turnout(emitter.last.at_s, now_s)[1] > _LOST_AFTER_BURSTS
            if is_overdue and now_s - emitter.last.at_s > self._lost_after_s:
                self._emitters.remove(emitter)
                events.append(emitter.report("lost", self._unit_of(emitter)))
            elif emitter.bursts > emitter.reported_bursts:
                live = (beat for beat in emitter.beats if now_s - beat.last.at_s < _WAITING_S)
                emitter.beats = list(live)
                events.append(emitter.report("update", self._unit_of(emitter)))
        return events

    def _claim(self, sighting: Sighting) -> bool:
        """Give `sighting` to the emitter whose beat it's on, or drop it as a piece of one."""
        beats = [
            (emitter, beat)
            for emitter in self._emitters
            if UNKNOWN in (sighting.label, emitter.label) or sighting.label == emitter.label
            for beat in emitter.beats
        ]
        fitting = [(emitter, beat) for emitter, beat in beats if _fits(sighting, emitter, beat)]
        if not fitting:
            return any(_is_doubtful(sighting, beat) and beat.covers(sighting) for _, beat in beats)
        emitter, beat = min(fitting, key=lambda pair: abs(pair[1].error(sighting.at_s)))
        beat.follow(sighting)
        emitter.add(sighting)
        _name_if_known(emitter)
        return True

    def _consider(self, newest: Sighting, link: Link) -> list[Event]:
        alike = self._look_alikes(newest)
        ours = [each for each in alike if each.label in (newest.label, UNKNOWN)][:_CANDIDATES]
        named = [each for each in ours if each.label == newest.label]
        # A device whose bursts are mostly something else is being misread now and then.
        if 2 * len(named) < len(alike) - len(ours) or 3 * len(named) < len(ours):
            return []
        kin = [each for each in self._emitters if each.label == newest.label]
        if found := _rhythm_of(ours, link, any(each.beats for each in kin)):
            return self._confirm(*found, link)
        if link.category != "drone":
            return []
        if kin and not kin[0].beats:
            kin[0].add(newest)
        elif (
            not kin
            and sum(each.is_sure and not each.at_edge for each in named) >= link.enough_bursts
        ):
            return self._start(named[::-1], link, [])
        return []

    def _look_alikes(self, newest: Sighting) -> list[Sighting]:
        """`newest`, and then back in time. An image of it, at the same moment, isn't one."""
        shelf = _shelf(newest)
        nearby = (each for near in (-1, 0, 1) for each in self._waiting.get(shelf + near, ()))
        recent = [each for each in nearby if _SAME_MOMENT_S < newest.at_s - each.at_s < _WAITING_S]
        alike = recent if shelf == 0 else filter(newest.is_like, recent)
        return [newest, *sorted(alike, key=lambda each: -each.at_s)]

    def _confirm(self, rhythm: Rhythm, members: list[Sighting], link: Link) -> list[Event]:
        beat, label = Beat(rhythm, members, link.second_packet_ms / 1e3), members[-1].label
        is_in_doubt = False
        for emitter in self._emitters:
            if label not in (emitter.label, UNKNOWN):
                continue
            is_kin = emitter.label == label
            if is_kin and (label != UNKNOWN or _has_likes_of(emitter, beat)):
                # The oldest members may be on the beat by chance.
                heard, expected = emitter.turnout(members[len(members) // 4].at_s, beat.last.at_s)
                # It may have changed its timing, or we may have lost samples.
                if expected >= _MISSED_BURSTS and heard < expected / 4:
                    emitter.beats.clear()
                is_in_doubt |= heard < max(expected / 4, 1)
            if (is_kin and not emitter.beats) or _is_same_sender(emitter, beat, members):
                emitter.adopt(beat, self._collect(beat, members))
                return []
            # These may be its replies, which a few more bursts will show.
            is_in_doubt |= is_kin and link.has_replies and len(members) < link.enough_bursts
        return [] if is_in_doubt else self._start(self._collect(beat, members), link, [beat])

    def _collect(self, beat: Beat, members: list[Sighting]) -> list[Sighting]:
        """Take `members` off the shelves, with any others that are on their beat."""
        labels, since_s = (members[-1].label, UNKNOWN), 2 * members[0].at_s - members[-1].at_s
        collected = set(members)
        for shelf in self._waiting.values():
            for each in list(shelf):
                is_whole = each.label in labels and beat.last.is_like(each)
                if each in collected or (
                    is_whole and each.at_s > since_s and beat.is_on(each.at_s)
                ):
                    collected.add(each)
                    shelf.remove(each)
        return sorted(collected, key=lambda each: each.at_s)

    def _start(self, members: list[Sighting], link: Link, beats: list[Beat]) -> list[Event]:
        if len(self._emitters) >= _MOST_EMITTERS:
            return []
        label = beats[0].last.label if beats else members[-1].label
        category = "drone" if link.is_drone_if_hopping else link.category
        emitter = Emitter(next(self._numbers), label, category, members[0])
        emitter.beats = beats
        for member in members:
            emitter.add(member)
        self._emitters.append(emitter)
        return [emitter.report("new", self._unit_of(emitter))]


def _shelf(sighting: Sighting) -> int:
    """Bursts wait by their length, except those of a link whose length may vary."""
    if link_of(sighting.label).is_drone_if_hopping:
        return 0
    return round(20 * math.log(sighting.duration_s + 500e-6))


def _fits(sighting: Sighting, emitter: Emitter, beat: Beat) -> bool:
    """Whether it's one of `emitter`'s packets, in a slot of `beat` that is still free."""
    if sighting.label == emitter.label != UNKNOWN:
        is_alike = not _is_other_unit(sighting, beat)
    else:
        is_alike = abs(sighting.duration_s / beat.duration_s - 1) < 0.15
    is_free = abs(sighting.at_s - beat.last.at_s) > _SAME_MOMENT_S
    return is_alike and is_free and beat.is_on(sighting.at_s)


def _has_likes_of(emitter: Emitter, beat: Beat) -> bool:
    return any(each.last.is_like(beat.last) for each in emitter.beats)


def _is_other_unit(sighting: Sighting, beat: Beat) -> bool:
    """Units of one model send the same packet, but each takes its own time to turn on."""
    if sighting.at_edge or link_of(sighting.label).is_drone_if_hopping:
        return False
    return 15e-6 < abs(sighting.duration_s - beat.duration_s) < 0.25 * min(beat.duration_s, 1e-3)


def _is_doubtful(sighting: Sighting, beat: Beat) -> bool:
    """As opposed to a whole burst from another unit that happens to share the slot."""
    is_faint = (
        sighting.level_db < beat.last.level_db - 20
        and sighting.at_s - beat.last.at_s < _SAME_MOMENT_S
    )
    is_short = sighting.duration_s < 0.7 * beat.duration_s
    return sighting.label == UNKNOWN or sighting.at_edge or is_faint or is_short


def _name_if_known(emitter: Emitter) -> None:
    """An emitter that was first heard too weakly to name takes its name when it has one."""
    label = emitter.last.label
    if (
        emitter.label == UNKNOWN != label
        and sum(each.label == label for each in emitter.recent) > 7
    ):
        emitter.label, emitter.category = label, link_of(label).category


def _rhythm_of(
    ours: list[Sighting], link: Link, is_timed: bool
) -> tuple[Rhythm, list[Sighting]] | None:
    """The rhythm that the newest of `ours` keeps, and its members, oldest first."""
    newest = ours[0]
    fewest, least_evidence = _NAMED if link.category == "drone" else _UNNAMED
    # One link's stray and broken bursts mustn't add up to a second controller.
    least_evidence += 6 * is_timed
    if len(ours) < fewest:
        return None
    ranges = [
        (ms / 1e3 * (1 - _PERIOD_SPREAD), ms / 1e3 * (1 + _PERIOD_SPREAD)) for ms in link.periods_ms
    ]
    is_unlisted = link.category == "drone" and not is_timed and len(ours) >= _CANDIDATES // 2
    if not ranges or is_unlisted:
        ranges.append((max(_ANY_PERIOD_S[0], newest.duration_s), _ANY_PERIOD_S[1]))
        least_evidence += 3
    ages = np.array([newest.at_s - each.at_s for each in ours])
    rhythm = find_rhythm(ages, np.array(ranges), link.second_packet_ms / 1e3)
    members = [each for index, each in enumerate(ours) if rhythm.members >> index & 1][::-1]
    named = [each for each in members if each.label == newest.label]
    if rhythm.evidence < least_evidence or len(named) < max(fewest - 1, len(members) / 2):
        return None
    if sum(each.is_sure for each in named) < _SURE_BURSTS:
        return None
    return (rhythm, members) if link.category == "drone" or _hops(named) else None


def _hops(sightings: Iterable[Sighting]) -> bool:
    whole = [each for each in sightings if not each.at_edge]
    return any(not whole[0].shares_channel(each) for each in whole)


def _is_same_sender(emitter: Emitter, beat: Beat, members: Sequence[Sighting]) -> bool:
    """Whether a new beat is `emitter`'s own: its stragglers, its off-beats or its replies."""
    for known in emitter.beats:
        faster, slower = sorted((known, beat), key=lambda each: each.period_s)
        ratio = slower.period_s / faster.period_s
        if abs(ratio / round(ratio) - 1) > 2e-3:
            continue
        at_s = beat.last.at_s
        slack = max(known.tolerance(at_s), beat.tolerance(at_s))
        # Bursts that differ on one channel alone have only met the same neighbour there.
        is_apart = _hops(members) or not _hops(emitter.recent)
        is_another = (is_apart and _is_other_unit(beat.last, known)) or any(
            abs(each.at_s - other.at_s) < _SAME_MOMENT_S
            for each in members
            for other in emitter.recent
        )
        is_on_beat = min(abs(known.error(at_s)), abs(beat.error(known.last.at_s))) < slack
        periods_ms = link_of(emitter.label).periods_ms
        could_halve = not periods_ms or any(
            abs(2e-3 * ms / known.period_s - 1) < 0.05 for ms in periods_ms
        )
        is_off_beat = could_halve and abs(known.error(at_s - known.period_s / 2)) < slack
        if (is_on_beat and not is_another) or is_off_beat:
            return True
        if link_of(emitter.label).has_replies and _keeps_channel(emitter, members, faster.period_s):
            return True
    return False


def _keeps_channel(emitter: Emitter, members: Sequence[Sighting], period_s: float) -> bool:
    """Whether `members` are always on the channel of the burst just before, or just after."""
    for direction in (1, -1):
        shared = [
            member.shares_channel(other)
            for member in members
            for other in emitter.recent
            if 0 < direction * (member.at_s - other.at_s) < period_s and not other.at_edge
        ]
        if len(shared) >= 2 and sum(shared) >= 0.75 * len(shared):
            return True
    return False
