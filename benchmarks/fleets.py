"""Records simulated fleets of the two papers' shape, through the receivers' own finders."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from rffid.adsb.finder import FrameFinder
from rffid.drone.finder import BurstFinder
from rffid.iq.burst_store import BurstStore
from rffid.sim.band import draw_channel
from rffid.sim.flight import Flight
from rffid.sim.links import MODES
from rffid.sim.radio import Radio
from rffid.sim.receiver import Receiver
from rffid.sim.scene import Scene, overlap
from rffid.sim.sky import draw_aircraft, sky

# The link that each of the CEL paper's controllers uses, or the nearest that we simulate.
CONTROLLERS = {
    "DJI_Inspire1Pro": "lightbridge",
    "DJI_Matrice100": "lightbridge",
    "DJI_Matrice600": "lightbridge",
    "DJI_Phantom3": "lightbridge",
    "DJI_Phantom4Pro": "lightbridge",
    "Spektrum_DX5e": "dsmx",
    "Spektrum_DX6e": "dsmx",
    "Spektrum_DX6i": "dsmx",
    "Spektrum_JRX9303": "dsm2",
    "Futaba_T8FG": "fasst",
    "Graupner_MC32": "hott",
    "HobbyKing_HKT6A": "afhds",
    "FlySky_FST6": "afhds",
    "Turnigy_9X": "afhds",
    "JetiDuplex_DC16": "jeti",
}
TRANSPONDERS = 21


class Anyone:
    """A flight that is another in each message, so that its bits say nothing."""

    address = 0

    def __init__(self, rng):
        self._rng = rng

    def message(self, count, at_s):
        return Flight.draw(self._rng).message(count, at_s)


def transponders(args, units, rng):
    """Each recording is one pass of one aircraft, at 8 MS/s."""
    fleet = draw_aircraft(units, TRANSPONDERS, per_s=4000)
    receiver = Receiver(8e6, noise_dbfs=-52)
    for index, sender in enumerate(fleet):
        label = f"{sender.flight.address:06X}"
        for _ in range(args.recordings):
            claimed = fleet[(index + (args.traffic == "swapped")) % len(fleet)].flight
            flight = replace(Flight.draw(rng), address=claimed.address, callsign=claimed.callsign)
            passing = replace(
                sender,
                flight=Anyone(rng) if args.traffic == "independent" else flight,
                snr_db=args.snr or rng.uniform(34, 40),
                fading_db=0 if args.snr else 1.5,
            )
            scene = sky([passing], receiver, args.bursts / sender.per_s, rng)
            yield label, found_in(scene, FrameFinder(receiver.rate))


def controllers(args, units, rng):
    """Each recording is one controller in one place, at 20 MS/s and on any channel."""
    fleet = {label: Radio.draw(MODES[mode], units) for label, mode in CONTROLLERS.items()}
    receiver = Receiver(20e6, noise_dbfs=-62, bits=14)
    for label, radio in fleet.items():
        duration_s = radio.mode.duration_us[0] * 1e-6
        slot_s = duration_s + 0.6e-3
        for _ in range(args.recordings):
            # The paper's SNR is over the whole band, and the simulator's over the burst's.
            whole_db = rng.uniform(32, 38) if args.snr is None else args.snr
            snr_db = whole_db + 10 * np.log10(receiver.rate / radio.mode.bandwidth_hz)
            channel = draw_channel(rng)
            places = (np.arange(args.bursts) + rng.uniform(0.1, 0.11, args.bursts)) * slot_s
            emissions = (
                radio.send(at_s, duration_s, rng.uniform(-7e6, 7e6), snr_db, receiver, rng, channel)
                for at_s in places
            )
            length = round((args.bursts + 0.2) * slot_s * receiver.rate)
            scene = Scene(receiver, 0, length, emissions, rng)
            bursts = found_in(scene, BurstFinder(receiver.rate))
            yield label, [each for each in bursts if is_whole(each.fields, scene.truth)]


def found_in(scene, finder):
    return [burst for chunk in scene for burst in finder.push(chunk)] + finder.flush()


def is_whole(fields, truth):
    nearest = min(truth, key=lambda each: abs(each["core:sample_start"] - fields["sample"]))
    in_time, in_band = overlap(fields, nearest)
    return in_time > 0.8 and in_band > 0.4


def main():
    fleets = {each.__name__: each for each in (transponders, controllers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fleet", choices=fleets)
    parser.add_argument("out", type=Path, metavar="DIR")
    parser.add_argument("--traffic", choices=("independent", "ordinary", "swapped"))
    parser.add_argument("--recordings", type=int, default=20, help="of each transmitter")
    parser.add_argument("--bursts", type=int, default=100, help="in each recording")
    parser.add_argument("--snr", type=float, metavar="DB", help="default: above 30")
    parser.add_argument("--units", type=int, default=0, help="the seed of the hardware")
    parser.add_argument("--seed", type=int, default=1, help="of everything else")
    parser.set_defaults(traffic="independent")
    args = parser.parse_args()
    rngs = np.random.default_rng([0, args.units]), np.random.default_rng([1, args.seed])
    for number, (label, bursts) in enumerate(fleets[args.fleet](args, *rngs)):
        store = BurstStore(args.out, label, np.inf, f"simulated-{args.seed}-{number}")
        for burst in bursts:
            store.add(burst)
        store.close()


if __name__ == "__main__":
    main()
