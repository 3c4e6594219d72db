"""Simulated units of one model, for training an embedding that tells them apart."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np

from rffid.arrays import Floats
from rffid.burst import Burst
from rffid.denoise import Denoiser
from rffid.drone.finder import BurstFinder
from rffid.drone.links import LINKS
from rffid.drone.turn_on import FEATURES, turn_on
from rffid.sim.band import draw_channel
from rffid.sim.radio import Radio
from rffid.sim.receiver import Receiver
from rffid.sim.scene import Scene, overlap
from rffid.training.drone_bursts import variant_of

UNITS, BURSTS = 6, 12  # per site, and per unit
_RATES = (4e6, 4e6, 4e6, 5e6, 8e6, 10e6, 20e6)
_LONGEST_S, _SLOT_S = 1.05e-3, 1.35e-3  # the front end sees no more than this of a burst
_CONTROLLERS = [
    label
    for label, link in LINKS.items()
    if link.is_drone_if_hopping or (link.category == "drone" and label != "droneid")
]


def simulate_sites(seeds: range, denoise: Denoiser | None = None) -> Floats:
    """Features by site, unit and burst; NaN where a burst wasn't found."""
    with ProcessPoolExecutor() as pool:
        return np.stack(list(pool.map(_site, seeds, [denoise] * len(seeds), chunksize=20)))


def _site(seed: int, denoise: Denoiser | None) -> Floats:
    features = np.full((UNITS * BURSTS, FEATURES), np.nan, np.float32)
    for slot, burst in bursts_at(seed).items():
        features[slot] = turn_on([denoise.burst(burst) if denoise else burst])
    return features.reshape(UNITS, BURSTS, FEATURES)


def bursts_at(seed: int) -> dict[int, Burst]:
    """One receiver and one model of controller, by slot."""
    rng = np.random.default_rng([2437, seed])
    rate = float(rng.choice(_RATES))
    receiver = replace(Receiver.draw(rng, rate), bits=12, noise_dbfs=rng.uniform(-56, -40))
    mode = variant_of(str(rng.choice(_CONTROLLERS)), rng)
    duration_s = min(mode.duration_us[1] * 1e-6, _LONGEST_S)
    room_hz = max(0.43 * rate - 0.7 * mode.bandwidth_hz, 0)
    emissions = []
    for unit in range(UNITS):
        radio = Radio.draw(mode, rng)
        for index in range(BURSTS):
            # Half the bursts teach and half are tested, each half from its own place.
            if index % (BURSTS // 2) == 0:
                channel, level_db = draw_channel(rng), rng.uniform(10, 38)
            at_s = (unit * BURSTS + index + rng.uniform(0.1, 0.11)) * _SLOT_S
            offset_hz, snr_db = rng.uniform(-room_hz, room_hz), level_db + rng.normal(0, 2)
            emissions.append(
                radio.send(at_s, duration_s, offset_hz, snr_db, receiver, rng, channel)
            )
    scene = Scene(receiver, 0, round((UNITS * BURSTS + 0.5) * _SLOT_S * rate), emissions, rng)
    finder = BurstFinder(rate)
    found = {}
    for burst in [each for chunk in scene for each in finder.push(chunk)] + finder.flush():
        slot = min(int(burst.fields["sample"] / rate / _SLOT_S), len(scene.truth) - 1)
        in_time, in_band = overlap(burst.fields, scene.truth[slot])
        if in_time > 0.8 and in_band > 0.4:
            found[slot] = burst
    return found
