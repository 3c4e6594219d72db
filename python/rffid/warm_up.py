"""Loads a receiver's kernels before a radio starts. The first time, that means compiling."""

from collections import deque

import numpy as np

from rffid.adsb.aircraft import Aircraft, Heard
from rffid.adsb.finder import FrameFinder
from rffid.adsb.front_end import pulse_fit
from rffid.adsb.ghosts import Ghosts
from rffid.adsb.mode_s import chips_of, with_parity
from rffid.adsb.rival import remember, weigh
from rffid.drone.finder import BurstFinder
from rffid.drone.front_end import modulation
from rffid.drone.rhythm import beat_error, find_rhythm
from rffid.drone.turn_on import turn_on
from rffid.prints import typical
from rffid.template import Template


def warm_up(receiver: str) -> None:
    chips = chips_of(with_parity(b"\x8d" + bytes(range(10))))
    samples = np.pad(np.repeat(chips, 2), 4000).astype(np.complex64)
    finder = FrameFinder(4e6) if receiver == "adsb" else BurstFinder(4e6)
    burst = (finder.push(samples) + finder.flush())[0]
    prints = np.ones((2, 3, 2), np.float32)
    template = Template.of(prints)
    template.score(typical(prints))
    if receiver == "adsb":
        pulse_fit([burst])
        remember(prints, prints[0].copy(), 0.0)
        weigh(template.state, template.taught, prints, 1)
        Ghosts().check(Aircraft("", prints, frames=2, latest=deque([Heard(0, 0, None, False)])), 0)
    else:
        modulation([burst])
        turn_on([burst])
        find_rhythm(np.arange(3.0), np.array([[0.9, 1.1]]), 0.0)
        beat_error(1.0, 1.0, 0.0)
