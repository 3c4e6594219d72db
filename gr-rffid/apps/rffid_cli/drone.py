"""rffid drone"""

import argparse

from gnuradio import rffid

from rffid.model import Model
from rffid_cli import options
from rffid_cli.sensor import Sensor
from rffid_cli.sources import open_source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_source(parser)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--model", metavar="FILE.onnx", help="instead of the shipped one")
    choice.add_argument("--no-classify", action="store_true", help="find bursts only")
    options.add_outputs(parser)


def run(args: argparse.Namespace) -> None:
    model = None if args.no_classify else Model.for_receiver("drone", args.model)
    with Sensor(args) as sensor:
        source = open_source(args)
        sensor.run(source, rffid.drone_receiver(source.rate, model, source.freq, source.live))
