"""rffid adsb"""

import argparse

from gnuradio import rffid

from rffid.model import Model
from rffid_cli import options
from rffid_cli.sensor import Sensor
from rffid_cli.sources import is_live, open_source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_source(parser)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--model", metavar="FILE.onnx", help="instead of the shipped one")
    choice.add_argument("--no-fingerprint", action="store_true", help="decode only")
    parser.add_argument(
        "--position",
        type=options.position,
        metavar="LAT,LON",
        help="of the antenna, to place taxiing aircraft",
    )
    options.add_outputs(parser)


def run(args: argparse.Namespace) -> None:
    model = None if args.no_fingerprint else Model.for_receiver("adsb", args.model)
    with Sensor(args, is_live(args)) as sensor:
        source = open_source(args, "adsb")
        receiver = rffid.adsb_receiver(
            source.rate, model, source.freq, source.live, source.gapped, args.position
        )
        sensor.run(source, receiver)
