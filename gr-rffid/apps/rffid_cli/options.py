"""Options that several subcommands share."""

import argparse
import math
import os
import re
from pathlib import Path

from rffid.errors import InputError

_QUANTITY = re.compile(r"(.+?)\s*([kKmMgG]?)(?:Hz|S/s|sps)?", re.IGNORECASE)
_PREFIXES = {"": 0, "k": 3, "m": 6, "g": 9}


def positive(text: str) -> float:
    number = float(text)
    if not 0 < number < math.inf:
        raise argparse.ArgumentTypeError(f"{text} isn't a positive number")
    return number


def hertz(text: str) -> float:
    """A rate or a frequency, such as 2.4M or 1090e6."""
    match = _QUANTITY.fullmatch(text)
    if not match:
        raise ValueError(text)
    return round(positive(match[1]) * float(10 ** _PREFIXES[match[2].lower()]), 6)


def count(text: str) -> int:
    if (number := int(text)) < 0:
        raise argparse.ArgumentTypeError(f"{text} is negative")
    return number


def natural(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError(f"{text} isn't a count from 1")
    return number


def name(text: str) -> str:
    if not (text.strip() and text.isprintable()):
        raise argparse.ArgumentTypeError(f"{text!r} isn't a printable name")
    return text


def check_new_file(path: Path, may_replace: bool, advice: str = ", or give --force") -> None:
    """Before the work, which may take hours."""
    if path.is_dir() or (path.exists() and not may_replace):
        raise InputError(f"{path} exists; choose another name{advice}")
    if not os.access(path.absolute().parent, os.W_OK):
        raise InputError(f"can't write {path}: its folder is missing, or isn't ours")


def position(text: str) -> tuple[float, float]:
    latitude, longitude = map(float, text.split(","))
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise argparse.ArgumentTypeError(f"{text} isn't a latitude and longitude in degrees")
    return latitude, longitude


def add_source(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("source")
    group.add_argument(
        "source",
        metavar="SOURCE",
        help="a recording, - (stdin), usrp[:ARGS], pluto[:URI], zedboard:URI or soapy:ARGS",
    )
    group.add_argument("--rate", type=hertz, help="samples a second, such as 2.4M")
    group.add_argument("--freq", type=hertz, help="centre frequency, such as 1090M")
    group.add_argument("--gain", type=float, metavar="DB", help="of a radio")
    group.add_argument("--format", metavar="cf32|cs16|cs8|cu8", help="of raw samples")
    group.add_argument(
        "--seconds", type=positive, metavar="N", help="stop after N seconds of signal"
    )


def add_model(parser: argparse.ArgumentParser, without: str, then: str) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--model", metavar="FILE.onnx", help="instead of the shipped one")
    choice.add_argument(without, action="store_true", help=then)


def add_keeping(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("what is kept")
    choice = group.add_mutually_exclusive_group()
    choice.add_argument(
        "--gallery",
        type=Path,
        metavar="FILE",
        help="known transmitters; with a radio, your own by default",
    )
    choice.add_argument("--no-gallery", action="store_true", help="use none")
    group.add_argument("--record", type=Path, metavar="DIR", help="add each burst to a data set")
    group.add_argument(
        "--label", type=name, metavar="NAME", help="record only the strongest transmitter, as NAME"
    )
    group.add_argument(
        "--record-limit",
        type=positive,
        default=2000,
        metavar="MB",
        help="for this run; default: 2000",
    )


def add_outputs(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    group.add_argument("--json", action="store_true", help="events on stdout, one a line")
    group.add_argument(
        "--zmq", metavar="ENDPOINT", help="publish events here, such as tcp://127.0.0.1:5555"
    )
    group.add_argument(
        "--wait-for",
        type=count,
        default=0,
        metavar="N",
        help="wait for N subscribers, and never run ahead of them",
    )
    group.add_argument(
        "--keys", type=Path, metavar="DIR", help="the sensor's folder from rffid keys"
    )
    group.add_argument("--log", type=Path, metavar="DIR", help="keep events, and each alert's IQ")
    group.add_argument("--position", type=position, metavar="LAT,LON", help="of the antenna")
    group.add_argument("--sensor", default="rffid", metavar="NAME", help="our name in events")
