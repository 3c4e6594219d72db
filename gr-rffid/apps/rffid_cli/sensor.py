"""Runs receivers, shows their progress, and delivers their events."""

import argparse
import contextlib
import sys
import time
from collections.abc import Callable
from typing import Self

from gnuradio import gr, rffid

from rffid.errors import InputError
from rffid.events import Outlet, Publisher
from rffid.monitor.board import Board
from rffid.outlets.lines import JsonLines
from rffid.outlets.zeromq import ZmqOutlet
from rffid_cli import display, runner
from rffid_cli.sources import Source


class Sensor(contextlib.ExitStack):
    """Owns the outputs that the options ask for, for as long as it is entered."""

    def __init__(self, args: argparse.Namespace, live: bool = False) -> None:
        super().__init__()
        if args.wait_for and not args.zmq:
            raise InputError("--wait-for counts subscribers, so it needs --zmq")
        self._args, self._live = args, live
        # A live table would garble JSON that goes to the same terminal.
        self.is_watched = sys.stderr.isatty() and not (args.json and sys.stdout.isatty())

    def __enter__(self) -> Self:
        args = self._args
        self._stdout = self.enter_context(runner.private_stdout())
        self._interrupted = self.enter_context(runner.interruptible())
        self._board = Board()
        outlets: list[Outlet] = [self._board]
        if self._live and not self.is_watched:
            outlets.append(display.HealthNotes())
        if args.json:
            outlets.append(JsonLines(self._stdout))
        if args.zmq:
            outlets.append(ZmqOutlet(args.zmq, args.wait_for, self._interrupted))
        self._publisher = Publisher(outlets, args.sensor, self._live)
        self.callback(self._publisher.close)
        if args.wait_for:
            display.note(f"Waiting for {args.wait_for} subscriber(s) on {args.zmq}")
        return self

    def run(
        self,
        source: Source,
        receiver: rffid.Receiver,
        steer: Callable[[gr.basic_block], None] | None = None,
    ) -> None:
        """Until the source ends or a signal comes; then the summary."""
        if self._interrupted.is_set():
            return
        self._board.clear()
        flowgraph, finder, started = gr.top_block(), receiver.finder, time.monotonic()
        # Kept on the flowgraph, which holds no Python reference to its blocks by itself.
        flowgraph.publisher = rffid.event_publisher(self._publisher)
        flowgraph.msg_connect(receiver, "out", flowgraph.publisher, "in")
        with display.live(self._board, finder.timeline, source.length, self.is_watched):
            runner.run(flowgraph, source, receiver, finder, self._interrupted, steer)
        if not self._args.json:
            display.final_tables(self._board, self._stdout)
        display.summary(self._board, time.monotonic() - started)
