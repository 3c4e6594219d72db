"""rffid watch"""

import argparse
import contextlib
import sys

from rich.console import Console, Group, RenderableType
from rich.live import Live

from rffid.events import Outlet
from rffid.monitor.board import FORGOTTEN_AFTER_S, Board
from rffid.monitor.terminal import health, tables
from rffid.monitor.trigger import Trigger
from rffid.outlets.lines import JsonLines
from rffid_cli import listening


def add_arguments(parser: argparse.ArgumentParser) -> None:
    listening.add_arguments(parser)
    parser.add_argument("--json", action="store_true", help="events on stdout, one a line")
    parser.add_argument(
        "--topic",
        action="append",
        default=[],
        metavar="PREFIX",
        help="only these types, such as adsb.alert or drone",
    )
    parser.add_argument(
        "--exec",
        metavar="COMMAND",
        help="run for each alert or new drone, with the event on its stdin",
    )


def run(args: argparse.Namespace) -> None:
    board, console = Board(), Console()
    outlets: list[Outlet] = [JsonLines(sys.stdout.buffer) if args.json else board]
    outlets += [Trigger(args.exec)] if args.exec else []

    def picture() -> RenderableType:
        if not board.counts:
            return Group("Waiting for events", health(board))
        return Group(health(board), "", tables(board, max((console.height - 14) // 2, 3)))

    with contextlib.nullcontext() if args.json else Live(get_renderable=picture, console=console):
        for subscriber in listening.relay(args, outlets, args.topic):
            board.troubles = subscriber.troubles.copy()
            board.forget(FORGOTTEN_AFTER_S)
