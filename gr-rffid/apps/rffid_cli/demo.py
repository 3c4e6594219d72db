"""rffid demo"""

import argparse

import numpy as np
from gnuradio import rffid

from rffid.model import Model
from rffid.sim.receiver import Receiver
from rffid.sim.sky import draw_aircraft, hijacked, sky
from rffid_cli import display, options
from rffid_cli.sensor import Sensor
from rffid_cli.sources import replay


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_outputs(parser)


def run(args: argparse.Namespace) -> None:
    with Sensor(args) as sensor:
        _hijack(sensor)


def _hijack(sensor: Sensor) -> None:
    rng = np.random.default_rng(1)
    senders = hijacked(draw_aircraft(rng, 7), 1, 6, rng)
    display.note(
        f"Simulated ADS-B. After 6 s another transponder takes over "
        f"{senders[0].flight.address:06X}, with the same messages, level and frequency."
    )
    scene = sky(senders, Receiver(4e6), 10, rng, mode_ac_per_s=50)
    source = replay(scene.recording(), pace=1.5 if sensor.is_watched else None)
    model = Model.for_receiver("adsb", None)
    sensor.run(source, rffid.adsb_receiver(source.rate, model, source.freq))
