"""rffid keys"""

import argparse
from pathlib import Path

from rffid.keys import SENSOR, SUBSCRIBER, create_keys
from rffid_cli import display


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")


def run(args: argparse.Namespace) -> None:
    create_keys(args.folder)
    for side in (SENSOR, SUBSCRIBER):
        display.note(f"Give each {side} --keys {args.folder / side}")
