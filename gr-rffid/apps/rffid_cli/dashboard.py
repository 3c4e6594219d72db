"""rffid dashboard"""

import argparse
import contextlib

from rffid.monitor.board import FORGOTTEN_AFTER_S, Board
from rffid.monitor.web import DEFAULT_PORT, Dashboard
from rffid_cli import display, listening


def add_arguments(parser: argparse.ArgumentParser) -> None:
    listening.add_arguments(parser)
    parser.add_argument(
        "--listen",
        default=DEFAULT_PORT,
        metavar="[HOST:]PORT",
        help=f"default: 127.0.0.1:{DEFAULT_PORT}",
    )


def run(args: argparse.Namespace) -> None:
    board = Board()
    with contextlib.closing(Dashboard(board, args.listen)) as dashboard:
        display.note(f"The dashboard is at {dashboard.url}")
        for subscriber in listening.relay(args, [board]):
            board.troubles = subscriber.troubles.copy()
            board.forget(FORGOTTEN_AFTER_S)
