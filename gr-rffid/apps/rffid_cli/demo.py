"""rffid demo"""

import argparse

import numpy as np
from gnuradio import rffid

from rffid.model import Model
from rffid.monitor.board import Board
from rffid.monitor.web import DEFAULT_PORT, Dashboard
from rffid.sim.band import band, controllers, office
from rffid.sim.receiver import Receiver
from rffid.sim.sky import draw_aircraft, hijacked, sky
from rffid_cli import display, options
from rffid_cli.sensor import Sensor
from rffid_cli.sources import replay


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dashboard",
        nargs="?",
        const=DEFAULT_PORT,
        metavar="[HOST:]PORT",
        help="show it on a web page too, until Ctrl-C",
    )
    options.add_outputs(parser)


def run(args: argparse.Namespace) -> None:
    with Sensor(args) as sensor:
        if args.dashboard:
            dashboard = Dashboard(Board(), args.dashboard)
            sensor.callback(dashboard.close)
            sensor.add(dashboard.board)
            display.note(f"The dashboard is at {dashboard.url}")
        is_paced = sensor.is_watched or bool(args.dashboard)
        _hijack(sensor, is_paced)
        _controllers(sensor, is_paced)
        if args.dashboard:
            display.note(
                f"\nThe scenes are over. The dashboard stays at {dashboard.url} until Ctrl-C."
            )
            sensor.interrupted.wait()


def _hijack(sensor: Sensor, is_paced: bool) -> None:
    rng = np.random.default_rng(1)
    senders = hijacked(draw_aircraft(rng, 7), 1, 6, rng)
    display.note(
        f"Simulated ADS-B. After 6 s another transponder takes over "
        f"{senders[0].flight.address:06X}, with the same messages, level and frequency."
    )
    scene = sky(senders, Receiver(4e6), 10, rng, mode_ac_per_s=50)
    source = replay(scene.recording(), pace=1.5 if is_paced else None)
    model = Model.for_receiver("adsb", None)
    sensor.run(
        source,
        rffid.adsb_receiver(source.rate, model, source.freq, alarm_folder=sensor.alarm_folder),
    )


def _controllers(sensor: Sensor, is_paced: bool) -> None:
    rng = np.random.default_rng(1)
    display.note("\nSimulated 2.4 GHz: FlySky, Spektrum and ExpressLRS controllers in an office.")
    stations = controllers(["afhds", "dsmx", "elrs-250"], rng) + office(rng, busy=0.5)
    scene = band(stations, Receiver(10e6), 2437e6, 2, rng)
    source = replay(scene.recording(), pace=0.5 if is_paced else None)
    model = Model.for_receiver("drone", None)
    sensor.run(
        source,
        rffid.drone_receiver(source.rate, model, source.freq, alarm_folder=sensor.alarm_folder),
    )
