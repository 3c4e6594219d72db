"""rffid adsb"""

import argparse

from gnuradio import rffid

from rffid.model import Model
from rffid.outlets.beast import BeastOutlet
from rffid_cli import keeping, options
from rffid_cli.sensor import Sensor
from rffid_cli.sources import open_source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_source(parser)
    options.add_model(parser, without="--no-fingerprint", then="decode only")
    parser.add_argument("--beast", metavar="[HOST:]PORT", help="serve the Beast binary feed")
    options.add_keeping(parser)
    options.add_outputs(parser)


def run(args: argparse.Namespace) -> None:
    model = None if args.no_fingerprint else Model.for_receiver("adsb", args.model)
    source = open_source(args, "adsb")
    with Sensor(args, source.live) as sensor:
        receiver = rffid.adsb_receiver(
            source.rate,
            model,
            source.freq,
            source.live,
            source.gapped,
            args.position,
            sensor.alarm_folder,
            keeping.gallery(args, model, source.live, sensor),
            source.radio,
            keeping.recorder(args, sensor),
        )
        if args.beast:
            # With both, --wait-for counts ZMQ's subscribers.
            awaited = 0 if args.zmq else args.wait_for
            sensor.add(BeastOutlet(args.beast, source.rate, awaited, sensor.interrupted))
        sensor.run(source, receiver)
