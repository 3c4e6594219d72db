"""Scenes at 2.4 GHz."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from numpy.random import Generator

from rffid.sim.channel import Channel
from rffid.sim.draws import child, log_uniform
from rffid.sim.links import MODES, Mode
from rffid.sim.radio import Radio
from rffid.sim.receiver import Receiver
from rffid.sim.scene import Emission, Scene, in_order

FIVE_CONTROLLERS = ("afhds", "afhds", "dsmx", "accst", "elrs-250")


def draw_channel(rng: Generator) -> Channel:
    """Anything from an open field to a room."""
    return Channel.draw(rng, strongest_db=-1, longest_s=250e-9)


class Slot(NamedTuple):
    at_s: float
    duration_s: float
    freq_hz: float
    is_reply: bool = False


@dataclass(frozen=True)
class Station:
    """A radio, when it sends, and the radio that answers it."""

    name: str
    radio: Radio
    slots: Iterable[Slot]  # in order of time; read once
    snr_db: float

    def emissions(
        self, receiver: Receiver, centre_hz: float, rng: Generator, end_s: float
    ) -> Iterator[Emission]:
        mode = self.radio.mode
        ours = self.radio, self.snr_db, draw_channel(rng)
        theirs = Radio.draw(mode, rng), self.snr_db - rng.uniform(0, 8), draw_channel(rng)
        reach_hz = 0.55 * receiver.rate + mode.bandwidth_hz / 2
        for at_s, duration_s, freq_hz, is_reply in self.slots:
            if at_s >= end_s:
                return
            if abs(offset_hz := freq_hz - centre_hz) < reach_hz:
                radio, snr_db, channel = theirs if is_reply else ours
                emission = radio.send(at_s, duration_s, offset_hz, snr_db, receiver, rng, channel)
                assert emission.truth is not None
                emission.truth["core:freq_lower_edge"] += centre_hz
                emission.truth["core:freq_upper_edge"] += centre_hz
                emission.truth.update({"rffid:transmitter": self.name, "rffid:is_reply": is_reply})
                yield emission


def controller(name: str, mode: Mode, snr_db: float, rng: Generator) -> Station:
    radio = Radio.draw(mode, rng)
    return Station(name, radio, hops(radio, child(rng)), snr_db)


def controllers(
    modes: Iterable[str], rng: Generator, snr_db: tuple[float, float] = (15, 30)
) -> list[Station]:
    return [
        controller(f"{mode}-{index}", MODES[mode], rng.uniform(*snr_db), rng)
        for index, mode in enumerate(modes)
    ]


def hops(radio: Radio, rng: Generator) -> Iterator[Slot]:
    mode = radio.mode
    period_s = mode.period_us * 1e-6 * (1 + radio.crystal_ppm * 1e-6)
    order = rng.permutation(mode.channels_mhz)[: mode.hops or None] * 1e6
    order += 0.5e6 * rng.integers(mode.shifts)
    channels = itertools.cycle(order.tolist())
    first_s, freq_hz = rng.uniform(0, period_s), 0.0
    for count in itertools.count():
        # Firmware starts each packet from an interrupt, a little late.
        at_s = first_s + count * period_s + rng.uniform(0, 6e-6)
        duration_s = rng.uniform(*mode.duration_us) * 1e-6
        freq_hz = freq_hz if count % mode.per_hop else next(channels)
        yield Slot(at_s, duration_s, freq_hz)
        if mode.second_packet_us:
            freq_hz = next(channels) if mode.second_packet_hops else freq_hz
            yield Slot(at_s + mode.second_packet_us * 1e-6, duration_s, freq_hz)
        if mode.reply_us:
            yield Slot(at_s + duration_s + 600e-6, mode.reply_us * 1e-6, freq_hz, is_reply=True)


def office(rng: Generator, busy: float = 1.0) -> list[Station]:
    """Three Wi-Fi networks, a headset, a mouse, advertisers and a ZigBee light.

    At `busy` 1, each Wi-Fi channel is in use about a tenth of the time.
    """
    stations: list[Station] = []

    def add(name: str, mode: str, slots: Iterable[Slot]) -> None:
        stations.append(Station(name, Radio.draw(MODES[mode], rng), slots, rng.uniform(8, 28)))

    for mhz in (2412, 2437, 2462):
        add(f"beacon-{mhz}", "wifi-b", _regular(0.1024, 1.8e-3, [mhz], child(rng)))
        for mode in ("wifi-g", "wifi-n"):
            add(
                f"{mode}-{mhz}",
                mode,
                _exchanges(MODES[mode], mhz, 70 * busy, 10e-6, 28e-6, child(rng)),
            )
    classic, ble = MODES["bluetooth"].channels_mhz, MODES["ble"].channels_mhz
    add("headset", "bluetooth", _regular(3.75e-3, 366e-6, classic, child(rng), 625e-6))
    add("speaker", "bluetooth-edr", _regular(20e-3, 2.8e-3, classic, child(rng)))
    add("mouse", "ble", _regular(7.5e-3, 176e-6, ble, child(rng), 326e-6))
    add("watch", "ble-2m", _regular(30e-3, 500e-6, ble, child(rng), 650e-6))
    for mhz in (2402, 2426, 2480):
        add(
            f"advertisers-{mhz}",
            "ble",
            _exchanges(MODES["ble"], mhz, 20 * busy, 150e-6, 176e-6, child(rng)),
        )
    add(
        "light",
        "802.15.4",
        _exchanges(MODES["802.15.4"], 2440, 3 * busy, 192e-6, 352e-6, child(rng)),
    )
    return stations


def _regular(
    period_s: float,
    duration_s: float,
    channels_mhz: Sequence[float],
    rng: Generator,
    reply_after_s: float = 0,
) -> Iterator[Slot]:
    for at_s in itertools.count(rng.uniform(0, period_s), period_s):
        freq_hz = channels_mhz[rng.integers(len(channels_mhz))] * 1e6
        yield Slot(at_s, duration_s, freq_hz)
        if reply_after_s:
            yield Slot(at_s + reply_after_s, duration_s, freq_hz, is_reply=True)


def _exchanges(
    mode: Mode, mhz: float, per_s: float, pause_s: float, reply_s: float, rng: Generator
) -> Iterator[Slot]:
    """Frames at random, each one acknowledged."""
    at_s = 0.0
    while True:
        at_s += rng.exponential(1 / per_s)
        duration_s = log_uniform(rng, *mode.duration_us) * 1e-6
        yield Slot(at_s, duration_s, mhz * 1e6)
        at_s += duration_s + pause_s
        yield Slot(at_s, reply_s, mhz * 1e6, is_reply=True)
        at_s += reply_s + pause_s


def band(
    stations: Iterable[Station],
    receiver: Receiver,
    centre_hz: float,
    seconds: float,
    rng: Generator,
) -> Scene:
    sources = [each.emissions(receiver, centre_hz, child(rng), seconds) for each in stations]
    return Scene(receiver, centre_hz, round(seconds * receiver.rate), in_order(sources), rng)
