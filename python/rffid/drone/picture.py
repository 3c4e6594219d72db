"""The spectrogram that is searched, and a burst's place in it."""

from typing import NamedTuple

from rffid.arrays import Floats, kernel
from rffid.drone.spectrogram import COLUMN


class Picture(NamedTuple):
    power: Floats  # by frame and bin
    columns: Floats  # by column and bin, like the next two
    floor: Floats
    known: Floats  # the power of the bursts that are accounted for
    bin_hz: float


class Box(NamedTuple):
    start: int
    stop: int
    low: int
    high: int  # inclusive


@kernel
def inner_columns(box: Box) -> tuple[int, int]:
    """The columns that lie wholly in `box`, or failing that the ones that it touches."""
    first, last = -(-box.start // COLUMN), box.stop // COLUMN
    return (first, last) if last > first else (box.start // COLUMN, -(-box.stop // COLUMN))
