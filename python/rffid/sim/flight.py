"""An aircraft in straight and level flight, and the extended squitters that it sends."""

import math
import string
from dataclasses import dataclass
from typing import Self

from numpy.random import Generator

from rffid.adsb.mode_s import with_parity

_CENTRE = (52.0, 5.0)


@dataclass(frozen=True)
class Flight:
    address: int
    callsign: str
    latitude: float
    longitude: float
    altitude_ft: int
    east_kt: int
    north_kt: int

    @classmethod
    def draw(cls, rng: Generator) -> Self:
        heading, speed = rng.uniform(0, 2 * math.pi), rng.uniform(150, 480)
        return cls(
            address=int(rng.integers(1, 1 << 24)),
            callsign="SIM" + "".join(rng.choice(list(string.digits), 4)),
            latitude=_CENTRE[0] + rng.uniform(-1, 1),
            longitude=_CENTRE[1] + rng.uniform(-1.5, 1.5),
            altitude_ft=1000 * int(rng.integers(3, 41)),
            east_kt=round(speed * math.sin(heading)),
            north_kt=round(speed * math.cos(heading)),
        )

    def message(self, count: int, at_s: float) -> bytes:
        """The flight's `count`th message: two positions, two velocities, its name."""
        if count % 5 == 4:
            body = self._identification()
        elif count % 5 % 2:
            body = self._velocity()
        else:
            body = self._position(at_s, odd=count % 5 // 2)
        return with_parity(b"\x8d" + self.address.to_bytes(3) + body.to_bytes(7))

    def _identification(self) -> int:
        letters = [(ord(letter) & 63, 6) for letter in self.callsign.ljust(8)]
        return _pack((4, 5), (3, 3), *letters)

    def _velocity(self) -> int:
        east, north = self.east_kt, self.north_kt
        speeds = ((east < 0, 1), (abs(east) + 1, 10), (north < 0, 1), (abs(north) + 1, 10))
        return _pack((19, 5), (1, 3), (1, 5), *speeds, (1, 11), (1, 10))

    def _position(self, at_s: float, odd: int) -> int:
        degrees_per_knot = at_s / 3600 / 60
        latitude = self.latitude + self.north_kt * degrees_per_knot
        shrink = math.cos(math.radians(latitude))
        longitude = self.longitude + self.east_kt * degrees_per_knot / shrink
        steps = (self.altitude_ft + 1000) // 25
        altitude = ((steps >> 4, 7), (1, 1), (steps & 15, 4))
        # Compact position reporting: the place within a zone, in 17 bits each way.
        zones = math.floor(2 * math.pi / math.acos(1 - (1 - math.cos(math.pi / 30)) / shrink**2))
        places = (latitude / 360 * (60 - odd), longitude / 360 * (zones - odd))
        compact = [(round(place * 2**17) % 2**17, 17) for place in places]
        return _pack((11, 5), (0, 3), *altitude, (0, 1), (odd, 1), *compact)


def _pack(*fields: tuple[int, int]) -> int:
    packed = 0
    for value, width in fields:
        packed = packed << width | value
    return packed
