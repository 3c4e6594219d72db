"""From the envelope after a preamble to a message."""

import math
from typing import NamedTuple

import numpy as np

from rffid.adsb.mode_s import ALL_CALL, LONG_BITS, PREAMBLE_CHIPS, REPLY_FORMATS
from rffid.adsb.repair import repair, syndrome_of
from rffid.adsb.trellis import Fit, likeliest, refit, surprise, time_preamble, weigh
from rffid.arrays import Floats, Integers, bare_kernel, double, kernel

# Any misreading of a reply is some address's, so its bits must be sure by themselves.
_SURE = 0.9
# Nothing checks an all-call reply's last seven bits, which name the radar.
_SURE_OF_ALL_CALL = 0.999


class Reading(NamedTuple):
    position: float  # of the first pulse's middle, in envelope samples
    octets: Integers  # none if no frame is there
    remainder: int  # of the CRC
    repaired_bits: int
    probability: float  # before the CRC was consulted; 0 if it can't be trusted


@kernel
def first_look(envelope: Floats, per_chip: float, start: float) -> tuple[Fit, int, bool]:
    """Where the frame lies, its likeliest format, and whether it could be DF17 or DF18."""
    position = time_preamble(envelope, per_chip, start)
    data = int(position + PREAMBLE_CHIPS * per_chip)
    middle = double(envelope[data : data + int(96 * per_chip)].mean())
    fit = Fit(position, per_chip, middle, 1.6 * middle, 0.0)
    pull, bond, bits = np.empty(9), np.empty(9), np.empty(9, np.int8)
    weigh(envelope, fit, pull, bond)
    likeliest(pull, bond, bits)
    may_be_squitter = _format_cost(pull, bond, bits) < 0.5 * per_chip * fit.height**2
    return fit, _octets(bits)[0] >> 3, may_be_squitter


@kernel
def read_squitter(envelope: Floats, fit: Fit) -> Reading:
    """A DF17 or DF18 frame, repaired if need be."""
    pull, bond = np.empty(LONG_BITS + 1), np.empty(LONG_BITS + 1)
    bits = np.empty(LONG_BITS + 1, np.int8)
    for _ in range(3):
        weigh(envelope, fit, pull, bond)
        # Both formats begin 100, which is worth knowing when the frame is weak.
        for index, bit in enumerate((1, -1, -1)):
            pull[index + 1] = bit * 100 * fit.height**2
        likeliest(pull, bond, bits)
        fit = refit(envelope, fit, bits)
        if not _is_frame(fit):
            return no_reading()
        if syndrome_of(bits) == 0:
            break
    repaired, probability = 0, 1.0
    if syndrome_of(bits) != 0:
        repaired, probability = repair(pull * _nats(fit), bond * _nats(fit), bits)
    return Reading(fit.position, _octets(bits), 0, repaired, probability * (bits[4] != bits[5]))


@kernel
def read_reply(envelope: Floats, fit: Fit, df: int) -> Reading:
    """A reply to a radar, whose parity hides an address and so can't repair anything."""
    if df not in REPLY_FORMATS:
        return no_reading()
    count = (LONG_BITS if df >= 16 else LONG_BITS // 2) + 1
    pull, bond, bits = np.empty(count), np.empty(count), np.empty(count, np.int8)
    for _ in range(2):
        weigh(envelope, fit, pull, bond)
        likeliest(pull, bond, bits)
        fit = refit(envelope, fit, bits)
        if not _is_frame(fit):
            return no_reading()
    probability = math.exp(-surprise(pull * _nats(fit), bond * _nats(fit), bits))
    if (
        probability < (_SURE_OF_ALL_CALL if df == ALL_CALL else _SURE)
        or _octets(bits)[0] >> 3 != df
    ):
        return no_reading()
    return Reading(fit.position, _octets(bits), syndrome_of(bits), 0, probability)


@kernel
def no_reading() -> Reading:
    return Reading(0.0, np.zeros(0, np.uint8), 0, 0, 0.0)


@kernel
def _is_frame(fit: Fit) -> bool:
    return fit.height**2 * fit.per_chip > 8 * fit.variance


@kernel
def _nats(fit: Fit) -> float:
    """What a unit of evidence is worth. Above one sample a chip, neighbours share noise."""
    return 1 / (max(fit.variance, 1e-4 * fit.height**2) * fit.per_chip)


@kernel
def _octets(bits: Integers) -> Integers:
    octets = np.zeros(len(bits) // 8, np.uint8)
    for index in range(len(bits) - 1):
        octets[index // 8] |= (bits[index + 1] > 0) << 7 - index % 8
    return octets


@bare_kernel
def _format_cost(pull: Floats, bond: Floats, bits: Integers) -> float:
    """How much worse the first bits fit as 100 than as they were read."""
    cost = 0.0
    wanted = (1, 1, -1, -1, bits[4] * 1)
    for i in range(1, 5):
        cost += pull[i] * (bits[i] - wanted[i])
        cost += bond[i] * (bits[i - 1] * bits[i] - wanted[i - 1] * wanted[i])
    return cost
