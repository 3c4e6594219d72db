"""rffid drone"""

import argparse

from gnuradio import rffid

from rffid.errors import InputError
from rffid.model import Model
from rffid_cli import keeping, options
from rffid_cli.sensor import Sensor
from rffid_cli.sources import open_source
from rffid_cli.sweep import Sweep


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_source(parser)
    options.add_model(parser, without="--no-classify", then="find bursts only")
    parser.add_argument("--sweep", action="store_true", help="step a radio across the band")
    options.add_keeping(parser)
    options.add_outputs(parser)


def run(args: argparse.Namespace) -> None:
    model = None if args.no_classify else Model.for_receiver("drone", args.model)
    if args.gallery and not args.gallery.exists():
        raise InputError(f"there is no gallery at {args.gallery}; rffid enrol makes one")
    source = open_source(args, "drone")
    if args.sweep and (source.retune is None or source.gapped or args.freq):
        raise InputError("--sweep needs a radio, a --rate that it can stream, and no --freq")
    sweep = Sweep(source.rate) if args.sweep else None
    with Sensor(args, source.live) as sensor:
        away_s = sweep.cycle_s if sweep else 0
        receiver = rffid.drone_receiver(
            source.rate,
            model,
            source.freq,
            source.live,
            source.gapped,
            away_s,
            sensor.alarm_folder,
            keeping.gallery(args, model, source.live, sensor),
            keeping.recorder(args, sensor),
        )
        steer = None
        if sweep and source.retune:
            steer = sweep.steering(source.retune, receiver.finder.timeline)
        sensor.run(source, receiver, steer)
