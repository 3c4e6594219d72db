"""The 2.4 GHz links, as data. docs/simulation.md says where each number comes from."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from rffid.arrays import Complexes, Integers
from rffid.model import UNKNOWN
from rffid.sim.modulations import (
    Chirps,
    Fsk,
    Joined,
    Modulation,
    Ofdm,
    Psk,
    bits_of,
    ofdm_symbols,
    packet,
)


@dataclass(frozen=True)
class Mode:
    """One way in which one link sends."""

    label: str
    modulation: Modulation
    bandwidth_hz: float  # the band in which its SNR is stated
    duration_us: tuple[float, float]  # each burst's is drawn between these
    period_us: float = 0  # 0 for traffic that comes at random
    channels_mhz: tuple[float, ...] = ()
    hops: int = 0  # how many of those channels one unit uses; 0 for all
    shifts: int = 1  # of 0.5 MHz, by one of which a unit's ID moves all its channels
    per_hop: int = 1  # periods on each
    second_packet_us: float = 0
    second_packet_hops: bool = False
    reply_us: float = 0  # telemetry from the aircraft, on the same channel
    carrier_us: float = 0  # the longest that a unit sends bare carrier before its preamble


def _grid(first: float, step: float, count: int) -> tuple[float, ...]:
    return tuple(first + step * np.arange(count))


def _dsm_chips(rng: Generator, count: int) -> Integers:
    """A byte picks one of two 64-chip codes, its rotation and its sign."""
    codes = np.array([rng.permutation(np.arange(64) % 2) for _ in range(2)])
    data = rng.integers(0, 256, count // 64 + 1)
    chips = np.take_along_axis(codes[data & 1], (np.arange(64) + (data[:, None] >> 2)) % 64, 1)
    start = rng.integers(0, 2, 64)
    return np.concatenate(
        [bits_of("3333" * 4), start, start, (chips ^ data[:, None] >> 1 & 1).ravel()]
    )


_BARKER = np.array([1, 0, 1, 1, 0, 1, 1, 1, 0, 0, 0])


def _fasst_chips(rng: Generator, count: int) -> Integers:
    return np.asarray(
        (packet("aa" * 8 + "2bb1", whitened=False)(rng, count // 11)[:, None] ^ _BARKER).ravel()
    )


_ZIGBEE_FIRST = np.array([np.roll(bits_of("d9c3522e"), 4 * shift) for shift in range(8)])
_ZIGBEE = np.vstack([_ZIGBEE_FIRST, _ZIGBEE_FIRST ^ np.arange(32) % 2])


def _zigbee_chips(rng: Generator, count: int) -> Integers:
    """O-QPSK with half-sine pulses is MSK of the differences between its chips."""
    chips = _ZIGBEE[np.r_[[0] * 8, 7, 10, rng.integers(0, 16, count // 32 + 1)]].ravel()
    return np.asarray(chips[1:] ^ chips[:-1] ^ np.arange(len(chips) - 1) % 2)


def random_phases(order: int, rng: Generator, count: int) -> Complexes:
    return np.asarray(np.exp(2j * np.pi * rng.integers(0, order, count) / order))


def _edr_symbols(rng: Generator, count: int) -> Complexes:
    return np.asarray(
        random_phases(int(rng.choice([4, 8])), rng, count)
        * np.exp(0.25j * np.pi * np.arange(count))
    )


def _dsss_chips(rng: Generator, count: int) -> Complexes:
    """802.11b: Barker words at 1 or 2 Mb/s; or after the header, CCK, as random chips."""
    header, kind = int(rng.choice([96, 192])), rng.integers(3)
    words = np.r_[random_phases(2, rng, header), random_phases(4 if kind else 2, rng, count // 11)]
    chips = (words[:, None] * (2 * _BARKER - 1)).ravel()
    return np.asarray(
        np.r_[chips[: 11 * header], random_phases(4, rng, count)] if kind == 2 else chips
    )


_SHORT_TRAINING = np.zeros(53, complex)
_SHORT_TRAINING[2::4] = np.array([1, -1, 1, -1, -1, 1, 0, -1, -1, 1, 1, 1, 1]) * (1 + 1j) * 1.47
_LONG_TRAINING = 2.0 * bits_of("cd7e6bd32a0cabc0")[:53] - 1


def _wifi_training(size: int) -> Complexes:
    """8 us of the short symbol, and 8 us of the long one."""
    short, long = ofdm_symbols(np.array([_SHORT_TRAINING, _LONG_TRAINING]), size)
    return np.asarray(np.r_[np.resize(short, 5 * size // 2), long[size // 2 :], long, long])


def _exactly(duration_us: float) -> tuple[float, float]:
    return duration_us, duration_us


_SHARP = 2.0  # FSK with no filter but the synthesiser's own loop
_CC2500 = "aa" * 4 + "d391d391"
_ELRS, _WIFI = _grid(2400.4, 1, 80), (2412.0, 2437.0, 2462.0)
_BLE, _CLASSIC, _ZIGBEE_CHANNELS = _grid(2402, 2, 40), _grid(2402, 1, 79), _grid(2405, 5, 16)

_DSMX = Mode(
    "dsm", Fsk(1e6, 295e3, _dsm_chips), 1e6, _exactly(1400), 11_000, _grid(2403, 2, 37), 23,
    second_packet_us=4010, second_packet_hops=True, carrier_us=60,
)  # fmt: skip
_A7105 = Fsk(500e3, 186e3, packet("aa" * 4 + "5475c52a", whitened=False), _SHARP)
_FASST = Mode(
    "fasst", Fsk(1.5e6, 500e3, _fasst_chips, 1), 2.5e6, _exactly(1880), 7000,
    _grid(2405.376, 2.048, 36), carrier_us=60,
)  # fmt: skip
_ACCST = Mode(
    "accst", Fsk(70e3, 57.1e3, packet(_CC2500, whitened=False), 1), 185e3, _exactly(4300), 9000,
    _grid(2404, 1.49965, 47), reply_us=2200, carrier_us=30,
)  # fmt: skip
_FLRC = Mode(
    "elrs-flrc", Fsk(650e3, 162.5e3, packet("aa" * 4), 1), 0.6e6, _exactly(389), 1000, _ELRS,
    per_hop=2, carrier_us=20,
)  # fmt: skip
_DRONEID = Mode(
    "droneid", Ofdm(15e3, 1024, 601, 73, ((3, 600), (5, 147))), 9e6, _exactly(643), 600_000,
    (2399.5, 2414.5, 2429.5, 2444.5, 2459.5),
)  # fmt: skip
_ZIGBEE_MODE = Mode(
    "802.15.4", Fsk(2e6, 500e3, _zigbee_chips, 4), 2e6, (352, 4256), 0, _ZIGBEE_CHANNELS, 1,
    carrier_us=16,
)  # fmt: skip
_BASIC_RATE = Fsk(1e6, 160e3, packet(""))


def _lora(spreading: int, preamble: int, air_us: float, period_us: float, per_hop: int = 4) -> Mode:
    chirps = Chirps(spreading, preamble)
    return Mode(
        "elrs-lora",
        chirps,
        812.5e3,
        _exactly(air_us),
        period_us,
        _ELRS,
        per_hop=per_hop,
        carrier_us=20,
    )


# fmt: off
MODES = {
    "dsmx": _DSMX,
    "dsm2": replace(_DSMX, period_us=22_000, hops=2),
    "afhds": Mode("afhds", _A7105, 0.87e6, _exactly(496), 1510, _grid(2400.5, 5, 16),
                  shifts=10, carrier_us=120),
    "afhds2a": Mode("afhds2a", _A7105, 0.87e6, _exactly(1250), 3850, _grid(2400.5, 0.5, 164), 16,
                    carrier_us=120),
    "fasst": _FASST,
    "fasst-t7c": replace(_FASST, duration_us=_exactly(1700), period_us=8000),
    "fasst-t14": replace(_FASST, duration_us=_exactly(1400), period_us=14_000,
                         channels_mhz=_grid(2405.376, 3.072, 23)),
    "sfhss": Mode("sfhss", Fsk(128.143e3, 38.1e3, packet("aa" * 4 + "d391", False), _SHARP), 205e3,
                  _exactly(1440), 6800, _grid(2404, 1.4996, 30), second_packet_us=1625,
                  carrier_us=30),
    "hott": Mode("hott", Fsk(249.94e3, 62.5e3, packet(_CC2500), _SHARP), 300e3, _exactly(3700),
                 10_000, _grid(2404, 1.014, 75), reply_us=1900, carrier_us=30),
    "accst": _ACCST,
    "accst-v2": replace(_ACCST, modulation=Fsk(77e3, 57.1e3, packet(_CC2500, False), 1),
                        duration_us=_exactly(4150)),
    "accst-lbt": replace(_ACCST, modulation=Fsk(100e3, 69.8e3, packet(_CC2500, False), _SHARP),
                         bandwidth_hz=240e3, duration_us=_exactly(3300), reply_us=1900),
    "elrs-500": _lora(5, 12, 1507, 2000),
    "elrs-333": _lora(5, 12, 2374, 3003),
    "elrs-250": _lora(6, 14, 3300, 4000),
    "elrs-150": _lora(7, 12, 5871, 6666),
    "elrs-100": _lora(7, 12, 7605, 10_000),
    "elrs-50": _lora(8, 12, 10_798, 20_000, per_hop=2),
    "elrs-f1000": _FLRC,
    "elrs-f500": replace(_FLRC, period_us=2000),
    "ocusync": Mode("ocusync", Ofdm(15e3, 256, 73, 18, ((0, 0), (6, 0))), 1.1e6, _exactly(505),
                    5000, _grid(2404.5, 2, 37)),
    "ocusync-wide": Mode("ocusync", Ofdm(15e3, 512, 145, 36, ((0, 0), (6, 0))), 2.2e6,
                         _exactly(505), 4000, _grid(2405.5, 3, 25)),
    "droneid": _DRONEID,
    "droneid-8": replace(_DRONEID, modulation=Ofdm(15e3, 1024, 601, 73, ((2, 600), (4, 147))),
                         duration_us=_exactly(571)),
    "wifi-g": Mode("wifi", Ofdm(312.5e3, 128, 53, 32, (), _wifi_training), 16.6e6, (28, 2000), 0,
                   _WIFI, 1),
    "wifi-n": Mode("wifi", Ofdm(312.5e3, 128, 57, 16, (), _wifi_training), 17.8e6, (44, 5400), 0,
                   _WIFI, 1),
    "wifi-n40": Mode("wifi", Ofdm(312.5e3, 256, 117, 64, (), _wifi_training), 36.6e6, (44, 2000), 0,
                     (2422.0, 2452.0), 1),
    "wifi-b": Mode("wifi", Psk(11e6, _dsss_chips, 0.8), 14e6, (200, 4000), 0, _WIFI, 1),
    "ble": Mode("bluetooth", Fsk(1e6, 250e3, packet("aa")), 1.06e6, (80, 2120), 0, _BLE,
                carrier_us=16),
    "ble-2m": Mode("bluetooth", Fsk(2e6, 500e3, packet("aaaa")), 2.1e6, (44, 1064), 0, _BLE,
                   carrier_us=16),
    "bluetooth": Mode("bluetooth", _BASIC_RATE, 1e6, (68, 2870), 0, _CLASSIC, carrier_us=16),
    "bluetooth-edr": Mode("bluetooth", Joined(_BASIC_RATE, 131e-6, Psk(1e6, _edr_symbols, 0.4)),
                          1.2e6, (180, 2900), 0, _CLASSIC, carrier_us=16),
    "802.15.4": _ZIGBEE_MODE,
    # Its frame length isn't known.
    "jeti": replace(_ZIGBEE_MODE, duration_us=_exactly(1500), period_us=10_000, hops=5),
    # Only its timing and width are known; the modulation is assumed.
    "lightbridge": Mode(UNKNOWN, Fsk(800e3, 200e3, packet("aaaa")), 1.2e6, _exactly(2180), 14_000,
                        _grid(2404, 1.7, 45), carrier_us=30),
}
# fmt: on
