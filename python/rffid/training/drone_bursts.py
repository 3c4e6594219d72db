"""Simulated bursts for training the link model, as the live front end would see them."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from rffid.arrays import Floats, Integers
from rffid.burst import Fields
from rffid.denoise import Denoiser
from rffid.drone.finder import BurstFinder
from rffid.drone.front_end import FEATURES, modulation
from rffid.drone.links import LINKS
from rffid.model import UNKNOWN
from rffid.sim.band import draw_channel
from rffid.sim.draws import log_uniform
from rffid.sim.links import MODES, Mode
from rffid.sim.modulations import Fsk, Ofdm
from rffid.sim.radio import Radio
from rffid.sim.receiver import Receiver
from rffid.sim.scene import Emission, Scene, overlap
from rffid.sim.strangers import draw_stranger

LABELS = list(LINKS)
_BURSTS_PER_SITE = 40
_RATES = (2.4e6, 4e6, 4e6, 4e6, 5e6, 8e6, 10e6, 10e6, 20e6, 20e6, 20e6, 30.72e6)
_SHARES = {UNKNOWN: 9, "wifi": 3, "bluetooth": 3}  # against 1 for each of the rest


def simulate_sites(seeds: range, denoise: Denoiser | None = None) -> tuple[Floats, Integers]:
    """Features, and the index in LABELS of each."""
    with ProcessPoolExecutor() as pool:
        sites = list(pool.map(_site, seeds, [denoise] * len(seeds), chunksize=10))
    features, labels = zip(*sites, strict=True)
    return np.concatenate(features), np.concatenate(labels)


def _site(seed: int, denoise: Denoiser | None) -> tuple[Floats, Integers]:
    """One receiver, and a new unit for each burst."""
    rng = np.random.default_rng([2400, seed])
    rate = float(rng.choice(_RATES)) if rng.random() < 0.9 else log_uniform(rng, 2e6, 62e6)
    receiver = replace(Receiver.draw(rng, rate), bits=12, noise_dbfs=rng.uniform(-56, -40))
    emissions, at_s = [], 200e-6
    for _ in range(_BURSTS_PER_SITE):
        mode, snr_db = _any_mode(rng), rng.uniform(2, 22 if rng.random() < 0.6 else 48)
        emissions.append(_send(mode, at_s, snr_db, receiver, rng))
        busy_s = len(emissions[-1].samples) / rate
        if rng.random() < 0.15:
            other = MODES[str(rng.choice(["wifi-g", "wifi-g", "wifi-b", "ble", "bluetooth"]))]
            other = replace(other, duration_us=(other.duration_us[0], 600))
            emissions.append(
                _send(
                    other,
                    at_s + rng.uniform(0, busy_s),
                    snr_db + rng.uniform(-15, 5),
                    receiver,
                    rng,
                )
            )
        at_s = max(each.start + len(each.samples) for each in emissions[-2:]) / rate + 200e-6
    scene = Scene(receiver, 0, round(at_s * rate), emissions, rng)
    finder = BurstFinder(rate)
    bursts = [burst for chunk in scene for burst in finder.push(chunk)] + finder.flush()

    features, labels = [np.empty((0, FEATURES), np.float32)], []
    for burst in bursts:
        if label := _label_of(burst.fields, scene.truth, rng):
            features.append(modulation([denoise.burst(burst) if denoise else burst]))
            labels.append(LABELS.index(label))
    return np.concatenate(features), np.array(labels, np.int64)


def _any_mode(rng: Generator) -> Mode:
    shares = np.array([_SHARES.get(label, 1) for label in LABELS])
    label = rng.choice(LABELS, p=shares / shares.sum())
    return draw_stranger(rng) if label == UNKNOWN else variant_of(label, rng)


def variant_of(label: str, rng: Generator) -> Mode:
    """One of a link's modes, as some maker might have built it."""
    modes = [mode for mode in MODES.values() if mode.label == label]
    mode = modes[rng.integers(len(modes))]
    # The published numbers are partly inferred, and makers differ from them.
    if isinstance(fsk := mode.modulation, Fsk):
        deviation_hz, smoothing = fsk.deviation_hz * rng.normal(1, 0.03), fsk.smoothing
        if LINKS[label].category == "drone" and rng.random() < 0.5:
            smoothing = log_uniform(rng, 0.5, 4)
        mode = replace(
            mode, modulation=replace(fsk, deviation_hz=deviation_hz, smoothing=smoothing)
        )
    if mode.reply_us and rng.random() < 0.3:
        mode = replace(mode, duration_us=(0.8 * mode.reply_us, 1.2 * mode.reply_us))
    # Which of OcuSync's symbols are for synchronising isn't certain either.
    if label == "ocusync" and isinstance(ofdm := mode.modulation, Ofdm) and rng.random() < 0.6:
        roots = tuple((int(symbol), 0) for symbol in rng.choice(7, rng.integers(3)))
        mode = replace(mode, modulation=replace(ofdm, roots=roots))
    shortest, longest = mode.duration_us
    slack = 0.02 if label == "droneid" else 0.1
    return replace(mode, duration_us=(shortest * (1 - slack), longest * (1 + slack)))


def _send(mode: Mode, at_s: float, snr_db: float, receiver: Receiver, rng: Generator) -> Emission:
    """Mostly within the band, and now and then across its edge."""
    room_hz = abs(0.45 * receiver.rate - mode.bandwidth_hz / 2)
    if rng.random() < (0.5 if mode.label == "wifi" else 0.12):
        room_hz = 0.45 * receiver.rate + 0.35 * mode.bandwidth_hz
    duration_s = log_uniform(rng, *mode.duration_us) * 1e-6
    offset_hz, radio = rng.uniform(-room_hz, room_hz), Radio.draw(mode, rng)
    return radio.send(at_s, duration_s, offset_hz, snr_db, receiver, rng, draw_channel(rng))


def _label_of(fields: Fields, truth: list[dict[str, Any]], rng: Generator) -> str | None:
    """A piece of a burst isn't evidence of a drone. Only a few pieces are kept."""
    best = max(truth, key=lambda each: np.prod(overlap(fields, each)))
    in_time, in_band = overlap(fields, best)
    label: str = best["core:label"]
    if in_time > 0.8 and in_band > 0.25:
        return label
    if rng.random() < 0.3 and not in_time > 0.6:
        return label if label == "wifi" and in_time * in_band > 0 else UNKNOWN
    return None
