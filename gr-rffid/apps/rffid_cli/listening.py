"""What the subscribers share. They need no GNU Radio."""

import argparse
import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from rffid.events import Outlet
from rffid.monitor.subscriber import Subscriber
from rffid_cli import display
from rffid_cli.signals import interruptible


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("endpoints", nargs="+", metavar="ENDPOINT", help="each sensor's --zmq")
    parser.add_argument(
        "--keys", type=Path, metavar="DIR", help="the subscriber's folder from rffid keys"
    )


def relay(
    args: argparse.Namespace, outlets: Sequence[Outlet], topics: Sequence[str] = ()
) -> Iterator[Subscriber]:
    """Hand events to `outlets` until a signal comes, yielding a few times a second."""
    with contextlib.ExitStack() as stack:
        interrupted = stack.enter_context(interruptible())
        subscriber = stack.enter_context(
            contextlib.closing(Subscriber(args.endpoints, topics, args.keys))
        )
        for outlet in outlets:
            stack.callback(outlet.close)
        while not interrupted.is_set():
            if batch := subscriber.receive(0.2):
                for outlet in outlets:
                    outlet.send(batch)
            yield subscriber
    if troubles := +subscriber.troubles:
        display.note(", ".join(f"{name}: {count:,}" for name, count in troubles.items()))
