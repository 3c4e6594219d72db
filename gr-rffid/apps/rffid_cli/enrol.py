"""rffid enrol"""

import argparse
import contextlib
from pathlib import Path

from gnuradio import gr, rffid

from rffid.drone.units import enrol
from rffid.errors import InputError
from rffid.gallery import Gallery, default_path
from rffid.model import Model
from rffid.radios import parse_radio
from rffid_cli import display, options, runner
from rffid_cli.signals import interruptible
from rffid_cli.sources import open_source

_LIVE_SECONDS = 5
_MOST_BURSTS = 2000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", type=options.name, metavar="NAME", help="for the controller")
    options.add_source(parser)
    parser.add_argument("--gallery", type=Path, metavar="FILE", help="default: your own")
    parser.add_argument("--model", metavar="FILE.onnx", help="instead of the shipped one")


def run(args: argparse.Namespace) -> None:
    model = Model.for_receiver("drone", args.model)
    if "embedding" not in model.outputs:
        raise InputError(f"{args.model} has no embedding, so it can't enrol")
    if parse_radio(args.source):
        args.seconds = args.seconds or _LIVE_SECONDS
    with runner.private_stdout(), interruptible() as interrupted:
        source = open_source(args, "drone")
        with contextlib.closing(Gallery(args.gallery or default_path())) as gallery:
            finder = rffid.burst_capture(source.rate, source.freq, source.live, source.gapped)
            collector, flowgraph = rffid.DominantCollector(_MOST_BURSTS), gr.top_block()
            flowgraph.msg_connect(finder, "out", collector, "in")
            runner.run(flowgraph, source, finder, finder, interrupted)
            display.note(
                f"Kept {len(collector.bursts):,} bursts, and {collector.dominant.report()}."
            )
            key = enrol(args.name, collector.bursts, model, gallery)
    display.note(f"Enrolled {key.name}, with {key.settings}, in {gallery.path}")
