"""Simulated frames for training a fingerprint, as the live front end would see them."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from rffid.adsb.finder import FrameFinder
from rffid.adsb.front_end import FEATURES, pulse_fit
from rffid.adsb.mode_s import CARRIER_HZ, chips_of, is_squitter, with_parity
from rffid.arrays import Floats
from rffid.burst import Burst
from rffid.denoise import Denoiser
from rffid.sim.channel import Channel
from rffid.sim.draws import log_uniform, random_phase
from rffid.sim.flight import Flight
from rffid.sim.receiver import Receiver
from rffid.sim.scene import Emission, Scene
from rffid.sim.sky import draw_channel
from rffid.sim.transponder import Transponder, mode_ac_pulses, pulses_of

UNITS, FRAMES = 6, 16  # per site, and per unit
_SLOT_S = 170e-6
_COMMON_RATES = (2e6, 2e6, 2.4e6, 2.4e6, 2.4e6, 4e6, 8e6, 8e6, 10e6, 20e6)

MakeMessage = Callable[[Generator], bytes]


def any_message(rng: Generator) -> bytes:
    """A new address each time, and bits from nearly all zeros to nearly all ones."""
    bits = rng.random(80) < rng.uniform(0.05, 0.95)
    return with_parity(bytes([rng.integers(0x88, 0x98)]) + np.packbits(bits).tobytes())


def odd_message(rng: Generator) -> bytes:
    """All zeros or all ones have no long pulses, and alternating bits no short ones."""
    fill = rng.choice([0x00, 0xFF, 0x55, rng.integers(256)])
    return with_parity(bytes([0x8D, *[fill] * 10]))


def simulate_sites(
    seeds: range, denoise: Denoiser | None = None, make_message: MakeMessage = any_message
) -> Floats:
    """Features by site, unit and frame; NaN where a frame wasn't received.

    `make_message` gives what isn't a flight's own message.
    """
    with ProcessPoolExecutor() as pool:
        return np.stack(list(pool.map(partial(_site, denoise, make_message), seeds, chunksize=50)))


def _site(denoise: Denoiser | None, make_message: MakeMessage, seed: int) -> Floats:
    features = np.full((UNITS * FRAMES, FEATURES), np.nan, np.float32)
    for slot, frame in frames_at(seed, make_message).items():
        if is_squitter(frame.fields["message"]):
            features[slot] = pulse_fit([denoise.burst(frame) if denoise else frame])
    return features.reshape(UNITS, FRAMES, FEATURES)


def frames_at(seed: int, make_message: MakeMessage) -> dict[int, Burst]:
    """One receiver, and units that share a carrier offset so that it can't name them."""
    rng = np.random.default_rng([1090, seed])
    rate = float(rng.choice(_COMMON_RATES))
    if rng.random() < 0.2:
        rate = log_uniform(rng, 2e6, rng.choice([8e6, 61.44e6]))
    receiver = Receiver.draw(rng, rate)
    if rng.random() < 0.15:  # a radio that hardly filters before it decimates
        receiver = replace(receiver, cutoff=rng.uniform(0.58, 0.9))
    # Incoherent units are the harder to tell apart, so they get more than their share.
    offset_hz, coherent = Transponder.draw(rng).offset_hz, rng.random() < 0.6
    emissions = []
    for unit in range(UNITS):
        transponder = replace(Transponder.draw(rng), offset_hz=offset_hz, coherent=coherent)
        emissions += _frames_of(transponder, unit * FRAMES, receiver, make_message, rng)
    length = round((UNITS * FRAMES + 0.2) * _SLOT_S * rate)
    finder = FrameFinder(rate)
    frames = finder.push(Scene(receiver, CARRIER_HZ, length, emissions, rng).samples())
    return {int(each.fields["sample"] / rate / _SLOT_S): each for each in frames + finder.flush()}


def _path(rng: Generator) -> Channel:
    """Real fades come from a reflection nearly as strong as the direct ray, which bends pulses."""
    echoes = draw_channel(rng).echoes
    if rng.random() < 0.2:
        gain = 10 ** (-rng.uniform(1, 8) / 20) * random_phase(rng)
        echoes += ((log_uniform(rng, 10e-9, 600e-9), gain),)
    return Channel(echoes)


def _frames_of(
    transponder: Transponder,
    first_slot: int,
    receiver: Receiver,
    make_message: MakeMessage,
    rng: Generator,
) -> list[Emission]:
    emissions = []
    loudest_db, antennas = min(10 - receiver.noise_dbfs, 38), 1 + (rng.random() < 0.15)
    for index in range(FRAMES):
        # Half the frames teach and half are tested, and each half may share its luck.
        if index % (FRAMES // 2) == 0 or rng.random() < (0.2 if index < FRAMES // 2 else 0.04):
            paths = [(_path(rng), rng.uniform(8, loudest_db)) for _ in range(antennas)]
        if index % (FRAMES // 2) == 0:
            # One flight repeats most of its bits, so what they leave in a fit lasts.
            flight = Flight.draw(rng) if rng.random() < 0.7 else None
        channel, level_db = paths[index % antennas]
        at_s = (first_slot + index + rng.uniform(0.1, 0.2)) * _SLOT_S
        snr_db = level_db + rng.normal(0, 1.5)
        pulses = pulses_of(chips_of(flight.message(index, 0) if flight else make_message(rng)))
        if rng.random() < 0.02:  # a squelch or a file's start has cut the preamble
            pulses = pulses[rng.integers(1, 3) :]
        shift_hz = rng.normal(0, 2e3)
        emissions.append(transponder.send(pulses, at_s, snr_db, receiver, rng, channel, shift_hz))
        if rng.random() < 0.1:
            overlap = at_s + rng.uniform(-15e-6, 115e-6), snr_db + rng.uniform(-20, 1)
            emissions.append(
                Transponder.draw(rng).send(mode_ac_pulses(rng), *overlap, receiver, rng)
            )
    return emissions
