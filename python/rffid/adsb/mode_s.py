"""Facts of the Mode S downlink. A chip is half a bit: 0.5 us of pulse or of silence."""

import numpy as np

from rffid.arrays import Integers, brief_kernel

CARRIER_HZ = 1090e6
CHIP_RATE = 2e6
PREAMBLE = np.array([1, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0], np.uint8)
PREAMBLE_CHIPS = len(PREAMBLE)
LONG_BITS = 112
# Downlink formats. An all-call reply spells out its address; the other replies hide it.
SQUITTER_FORMATS, ALL_CALL = (17, 18), 11
REPLY_FORMATS = (0, 4, 5, ALL_CALL, 16, 20, 21)
FRAME_CHIPS = PREAMBLE_CHIPS + 2 * LONG_BITS

_GENERATOR = 0x1FFF409


def _syndromes() -> Integers:
    syndromes, remainder = [], 1
    for _ in range(LONG_BITS):
        syndromes.append(remainder)
        remainder <<= 1
        if remainder >> 24:
            remainder ^= _GENERATOR
    return np.array(syndromes[::-1], np.int64)


# What each set bit adds to a frame's CRC remainder. A short frame uses the last 56.
SYNDROMES = _syndromes()


def remainder(message: bytes) -> int:
    """The CRC remainder: 0 for an intact extended squitter."""
    bits = np.unpackbits(np.frombuffer(message, np.uint8))
    return int(np.bitwise_xor.reduce(SYNDROMES[-len(bits) :] * bits))


def with_parity(data: bytes, overlay: int = 0) -> bytes:
    """`data` followed by its parity, on which some formats overlay the address."""
    return data + (remainder(data + bytes(3)) ^ overlay).to_bytes(3)


def is_squitter(message: bytes) -> bool:
    return message[0] >> 3 in SQUITTER_FORMATS


def chips_of(message: bytes) -> Integers:
    """1 for each chip of the frame in which the transmitter is on."""
    return chips_from(np.frombuffer(message, np.uint8))


@brief_kernel
def chips_from(octets: Integers) -> Integers:
    chips = np.zeros(PREAMBLE_CHIPS + 16 * len(octets), np.uint8)
    for index in range(PREAMBLE_CHIPS):
        chips[index] = PREAMBLE[index]
    for index in range(8 * len(octets)):
        bit = octets[index >> 3] >> (7 - (index & 7)) & 1
        chips[PREAMBLE_CHIPS + 2 * index + 1 - bit] = 1
    return chips
