"""rffid capture"""

import argparse
from pathlib import Path

from gnuradio import gr, rffid

from rffid.errors import InputError
from rffid.radios import parse_radio
from rffid_cli import display, options, runner
from rffid_cli.signals import interruptible
from rffid_cli.sources import open_source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_source(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="NAME")


def run(args: argparse.Namespace) -> None:
    if parse_radio(args.source) and not args.freq:
        raise InputError("say where to listen, such as --freq 1090M")
    with runner.private_stdout(), interruptible() as interrupted:
        source = open_source(args, "drone" if (args.freq or 0) > 2e9 else "adsb")
        sink = rffid.sigmf_sink(
            args.out, source.rate, source.freq, source.live, source.gapped, source.about
        )
        if source.live and not source.length:
            display.note(f"Recording {8 * source.rate / 1e6:g} MB a second until Ctrl-C")
        try:
            runner.run(gr.top_block(), source, sink, sink, interrupted)
        finally:
            if not sink.timeline.samples:
                sink.writer.discard()
    seconds, gaps = sink.timeline.samples / source.rate, max(len(sink.captures) - 1, 0)
    display.note(f"Wrote {sink.writer.meta_path}: {seconds:,.2f} s of signal, gaps: {gaps}")
