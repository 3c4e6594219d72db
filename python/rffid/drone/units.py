"""Enrolled controllers, and which of them an emitter is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rffid.burst import Burst
from rffid.drone.emitter import Emitter, Sighting
from rffid.errors import InputError
from rffid.gallery import Gallery, Key
from rffid.model import Model
from rffid.prints import typical
from rffid.template import Template

FEWEST_BURSTS = 10
_KEPT = 32  # bursts of each unit in the gallery
_NAMED_AT, _LEAD = 6.0, 1.0  # nats over any stranger, and over the next enrolled unit


class _Unit(NamedTuple):
    name: str
    usual: Sighting
    template: Template


class Units:
    def __init__(self, gallery: Gallery, model: Model) -> None:
        self._gallery, self._model = gallery, model
        self._units: list[_Unit] = []
        self._enrolments: list[tuple[Key, float]] = []
        self.refresh()

    def refresh(self) -> None:
        """Another process may have enrolled or forgotten one."""
        entries = self._gallery.entries("drone") if "embedding" in self._model.outputs else []
        enrolments = [(entry.key, entry.added) for entry in entries]
        if enrolments != self._enrolments:
            self._enrolments = enrolments
            self._units = [
                _Unit(entry.key.name, Sighting.of(_usual(bursts).fields), template)
                for entry in entries
                if (bursts := self._gallery.bursts(entry.key))
                and (template := self._gallery.template(entry, self._model))
            ]

    def name_of(self, emitter: Emitter) -> str | None:
        """Each unit is tried on the bursts that have its length, which leaves out replies."""
        whole = [each for each in emitter.recent if each.print_ is not None and not each.at_edge]
        scores: dict[str, float] = {}
        for name, usual, template in self._units:
            prints = [each.print_ for each in whole if usual.is_like(each)]
            if len(prints) >= max(len(whole) / 4, 3):
                score = template.score(typical(np.array(prints)))
                scores[name] = max(score, scores.get(name, score))
        best, second, *_ = [*sorted(scores.values(), reverse=True), -np.inf, -np.inf]
        is_clear = best >= max(_NAMED_AT, second + _LEAD)
        return max(scores, key=scores.__getitem__) if is_clear else None


def enrol(name: str, bursts: Sequence[Burst], model: Model, gallery: Gallery) -> Key:
    """A unit has an entry for each length of packet, so each of its modes can be enrolled."""
    if len(bursts) < FEWEST_BURSTS:
        raise InputError(
            f"enrolling takes {FEWEST_BURSTS} bursts of one controller, and there were "
            f"{len(bursts)}; bring it nearer, or listen for longer"
        )
    usual = _usual(bursts).fields
    key = Key("drone", name, f"bursts of {usual['duration_s'] * 1e3:.1f} ms")
    kept = bursts[:: -(-len(bursts) // _KEPT)]
    with gallery.transaction():
        gallery.put(
            key, model.digest, Template.of(typical(np.array(model.prints_of(bursts)))), kept
        )
    return key


def _usual(bursts: Sequence[Burst]) -> Burst:
    ordered = sorted(bursts, key=lambda each: each.fields["duration_s"])
    return ordered[len(ordered) // 2]
