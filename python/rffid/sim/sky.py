"""Scenes at 1090 MHz."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from numpy.random import Generator

from rffid.adsb.mode_s import CARRIER_HZ, chips_of
from rffid.sim.channel import Channel
from rffid.sim.draws import child
from rffid.sim.flight import Flight
from rffid.sim.receiver import Receiver
from rffid.sim.scene import Emission, Scene, in_order
from rffid.sim.transponder import Transponder, mode_ac_pulses, pulses_of

SQUITTERS_PER_S = 5.0


def draw_channel(rng: Generator) -> Channel:
    """A clear view of the aircraft, with echoes from the airframe and the ground."""
    return Channel.draw(rng, strongest_db=-8, longest_s=2.5e-6)


@dataclass(frozen=True)
class Sender:
    """A transponder that claims to be `flight` for a while."""

    name: str
    flight: Flight
    transponder: Transponder
    snr_db: float
    first_s: float = 0.0
    last_s: float = math.inf
    per_s: float = SQUITTERS_PER_S
    fading_db: float = 3.0
    antennas: int = 1  # which take turns; the second lies up to 10 dB in the fuselage's shadow

    def impostor(self, rng: Generator, first_s: float) -> "Sender":
        """Other hardware with our messages, level, carrier offset and coherence."""
        ours = self.transponder
        theirs = replace(Transponder.draw(rng), offset_hz=ours.offset_hz, coherent=ours.coherent)
        return replace(self, name=f"impostor-of-{self.name}", transponder=theirs, first_s=first_s)

    def emissions(self, receiver: Receiver, rng: Generator, end_s: float) -> Iterator[Emission]:
        at_s = self.first_s + rng.uniform(0, 1 / self.per_s)
        channels = [draw_channel(rng) for _ in range(self.antennas)]
        shadows_db = [0.0, *rng.uniform(0, 10, self.antennas - 1)]
        fading, shift_hz, count = rng.normal(), 0.0, 0
        while at_s < min(self.last_s, end_s - 130e-6):
            # Echoes, level and carrier all move slowly as the aircraft does.
            antenna = count % self.antennas
            channel = draw_channel(rng) if rng.random() < 0.1 else channels[antenna]
            channels[antenna] = channel
            fading = 0.95 * fading + 0.31 * rng.normal()
            shift_hz = 0.999 * shift_hz + rng.normal(0, 100)
            snr_db = self.snr_db + self.fading_db * fading - shadows_db[antenna]
            message = self.flight.message(count, at_s)
            pulses = pulses_of(chips_of(message))
            emission = self.transponder.send(pulses, at_s, snr_db, receiver, rng, channel, shift_hz)
            truth = {
                "core:sample_start": round(at_s * receiver.rate),
                "core:sample_count": round(120e-6 * receiver.rate),
                "core:label": f"{self.flight.address:06X}",
                "rffid:hex": message.hex().upper(),
                "rffid:transmitter": self.name,
                "rffid:snr_db": round(snr_db, 1),
            }
            yield emission._replace(truth=truth)
            at_s += rng.uniform(0.8, 1.2) / self.per_s
            count += 1


def draw_aircraft(
    rng: Generator,
    count: int,
    snr_db: tuple[float, float] = (15, 30),
    per_s: float = SQUITTERS_PER_S,
) -> list[Sender]:
    return [
        Sender(
            f"aircraft-{index}",
            Flight.draw(rng),
            Transponder.draw(rng),
            rng.uniform(*snr_db),
            per_s=per_s,
        )
        for index in range(count)
    ]


def ghosts_of_one_radio(rng: Generator, count: int) -> list[Sender]:
    """Flights that don't exist. A software radio's carrier runs on from pulse to pulse."""
    radio, snr_db = replace(Transponder.draw(rng), coherent=True, wander=0), rng.uniform(15, 30)
    return [Sender("ghost-radio", Flight.draw(rng), radio, snr_db) for _ in range(count)]


def sky(
    senders: Sequence[Sender],
    receiver: Receiver,
    seconds: float,
    rng: Generator,
    mode_ac_per_s: float = 0.0,
) -> Scene:
    """`senders`, among replies to older radars that overlap them now and then."""
    sources = [each.emissions(receiver, child(rng), seconds) for each in senders]
    if mode_ac_per_s:
        sources.append(_mode_ac_replies(mode_ac_per_s, receiver, child(rng)))
    emissions = in_order(sources)
    return Scene(receiver, CARRIER_HZ, round(seconds * receiver.rate), emissions, rng)


def _mode_ac_replies(per_s: float, receiver: Receiver, rng: Generator) -> Iterator[Emission]:
    at_s = 0.0
    while True:
        at_s += rng.exponential(1 / per_s)
        snr_db = rng.uniform(5, 28)
        yield Transponder.draw(rng).send(mode_ac_pulses(rng), at_s, snr_db, receiver, rng)


def hijacked(senders: Sequence[Sender], count: int, at_s: float, rng: Generator) -> list[Sender]:
    """`senders`, of which the first `count` are replaced by impostors at `at_s`."""
    victims = [replace(each, last_s=at_s) for each in senders[:count]]
    impostors = [each.impostor(rng, at_s) for each in senders[:count]]
    return [*victims, *senders[count:], *impostors]
