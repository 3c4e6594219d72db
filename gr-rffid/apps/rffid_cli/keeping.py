"""What a receiver keeps beyond its run, as the options ask."""

import argparse

from gnuradio import rffid

from rffid.errors import InputError
from rffid.gallery import Gallery, open_gallery
from rffid.model import Model
from rffid_cli import display
from rffid_cli.sensor import Sensor


def gallery(
    args: argparse.Namespace, model: Model | None, live: bool, sensor: Sensor
) -> Gallery | None:
    if not (model and "embedding" in model.outputs):
        if args.gallery:
            raise InputError("--gallery needs a model with an embedding, such as the shipped one")
        return None
    opened = None if args.no_gallery else open_gallery(args.gallery, live)
    if opened:
        sensor.callback(opened.close)
    return opened


def recorder(args: argparse.Namespace, sensor: Sensor) -> rffid.burst_recorder | None:
    if not args.record:
        if args.label:
            raise InputError("--label names what --record keeps, which isn't given")
        return None
    block = rffid.burst_recorder(args.record, args.label, args.record_limit)
    # After a failure, what was counted may not all have been written.
    sensor.push(lambda failure, *_: None if failure else display.note(block.report()))
    return block
