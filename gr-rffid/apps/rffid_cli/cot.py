"""rffid cot"""

import argparse

from rffid.monitor.cot import CotOutlet
from rffid_cli import display, listening


def add_arguments(parser: argparse.ArgumentParser) -> None:
    listening.add_arguments(parser)
    parser.add_argument(
        "--to", required=True, metavar="URL", help="udp://HOST:PORT or tcp://HOST:PORT"
    )


def run(args: argparse.Namespace) -> None:
    outlet, was_down = CotOutlet(args.to), False
    for _ in listening.relay(args, [outlet]):
        if bool(outlet.failure) != was_down:
            was_down = not was_down
            display.note(
                f"{args.to}: {f'{outlet.failure}; still trying' if was_down else 'sending again'}"
            )
