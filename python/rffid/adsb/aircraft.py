"""What is known of each address, in memory and, if there is one, in the gallery."""

import math
import time
from collections import OrderedDict, deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rffid.adsb.rival import WINDOW
from rffid.arrays import Floats
from rffid.burst import Burst, Fields, stream_rate_of
from rffid.gallery import Gallery, Key
from rffid.model import Model
from rffid.template import Template

LEARNING_FRAMES = 8
_MOST_IN_MEMORY = 10_000
_TICKS_PER_UPDATE = 10  # which spares a flash card
_AGEING_S = 30 * 86_400  # over which drift becomes the new normal


class Heard(NamedTuple):
    """What is kept of a frame beside its print, mostly for an alert's evidence."""

    score: float
    cfo_hz: float
    phase_curve: Floats | None
    may_teach: bool


@dataclass(slots=True)
class Aircraft:
    icao: str
    prints: Floats  # of the latest frames, from the newest back
    template: Template | None = None
    frames: int = 0  # in this run
    judged: int = 0
    latest: deque[Heard] = field(default_factory=lambda: deque(maxlen=WINDOW))
    genuine: deque[Heard] = field(default_factory=lambda: deque(maxlen=4))
    calm: int = 0  # frames since the evidence was last against it
    is_alerted: bool = False
    unsaved: list[Burst] = field(default_factory=list)  # its first clean frames


class Fleet:
    """`radio` names the kind of receiver, if that is known."""

    def __init__(
        self, model: Model | None = None, gallery: Gallery | None = None, radio: str = ""
    ) -> None:
        self.aircraft: OrderedDict[str, Aircraft] = OrderedDict()  # the latest heard is last
        self._model, self._gallery, self._radio = model, gallery if model else None, radio
        self._tuning, self._settings = (0.0, 0.0), ""
        self._learnt: list[Aircraft] = []
        self._heard: dict[str, Aircraft] = {}
        self._ticks = 0

    def hear(self, icao: str, fields: Fields, print_: Floats) -> Aircraft:
        tuning = stream_rate_of(fields), fields.get("off_centre_hz", 0.0)
        if tuning != self._tuning:
            self._retune(*tuning)
        if (known := self.aircraft.get(icao)) is None:
            prints = np.empty((WINDOW, *print_.shape), np.float32)
            known = self.aircraft[icao] = Aircraft(icao, prints, self._stored(icao))
            if len(self.aircraft) > _MOST_IN_MEMORY:
                self.aircraft.popitem(last=False)
        self.aircraft.move_to_end(icao)
        if self._gallery:
            self._heard[icao] = known
        return known

    def learn(self, known: Aircraft, frame: Burst, print_: Floats) -> None:
        if known.template is None:
            known.template = Template.of([print_])
        else:
            known.template.teach(print_)
        if self._gallery:
            samples, fields = frame.as_found
            # A model's findings are views that would keep their whole batch alive.
            plain = {
                name: each for name, each in fields.items() if not isinstance(each, np.ndarray)
            }
            known.unsaved.append(Burst(samples, plain))
            if known.template.taught == LEARNING_FRAMES:
                self._learnt.append(known)

    def save(self, everything: bool) -> None:
        """Call each second."""
        if not (self._gallery and self._model):
            return
        self._ticks += 1
        digest = self._model.digest
        with self._gallery.transaction():
            for known in self._learnt:
                assert known.template
                self._gallery.put(self._key(known.icao), digest, known.template, known.unsaved)
                known.unsaved = []
            self._learnt.clear()
            if not everything and self._ticks % _TICKS_PER_UPDATE:
                return
            for icao, known in self._heard.items():
                stored = None if known.unsaved else known.template
                if stored and not self._gallery.update(self._key(icao), digest, stored):
                    self.aircraft.pop(icao, None)  # someone has had it forgotten
            self._heard.clear()

    def _retune(self, rate: float, off_centre_hz: float) -> None:
        """The receiver's filter is part of every fingerprint, so other settings start anew."""
        self._tuning = rate, off_centre_hz
        off_centre = f"{off_centre_hz / 1e6:+.1f} MHz" if abs(off_centre_hz) >= 50e3 else ""
        settings = ", ".join(filter(None, (self._radio, f"{rate / 1e6:.4g} MS/s", off_centre)))
        if settings != self._settings:
            self.save(everything=True)
            self.aircraft.clear()
            self._settings = settings

    def _stored(self, icao: str) -> Template | None:
        if not (self._gallery and self._model):
            return None
        for entry in self._gallery.entries("adsb", icao):
            if entry.key == self._key(icao):
                template = self._gallery.template(entry, self._model)
                # By whole days, so that a replay doesn't depend on the hour.
                away_s = max(time.time() - entry.heard, 0) // 86_400 * 86_400
                if template:
                    template.loosen(-math.expm1(-away_s / _AGEING_S))
                return template
        return None

    def _key(self, icao: str) -> Key:
        return Key("adsb", icao, self._settings)
