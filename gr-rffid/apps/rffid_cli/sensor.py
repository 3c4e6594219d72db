"""Runs receivers, shows their progress, and delivers their events."""

import argparse
import contextlib
import sys
import time
from collections.abc import Callable
from typing import Self

from gnuradio import gr, rffid
from numba.core import event as compiler

from rffid.errors import InputError
from rffid.events import Outlet, Publisher
from rffid.monitor.board import Board
from rffid.outlets.lines import JsonLines
from rffid.outlets.log import EventLog
from rffid.outlets.zeromq import ZmqOutlet
from rffid_cli import display, runner
from rffid_cli.signals import interruptible
from rffid_cli.sources import Source


class _CompilingNote(compiler.Listener):
    _is_said = False

    def on_start(self, event: object) -> None:
        if not self._is_said:
            display.note("Compiling, which takes up to a minute on the first run only")
        self._is_said = True

    def on_end(self, event: object) -> None:
        """The run going on says that."""


class Sensor(contextlib.ExitStack):
    """Owns the outputs that the options ask for, for as long as it is entered."""

    def __init__(self, args: argparse.Namespace, live: bool = False) -> None:
        super().__init__()
        if args.wait_for and not (args.zmq or getattr(args, "beast", None)):
            raise InputError("--wait-for counts subscribers, so it needs --zmq or --beast")
        if args.keys and not args.zmq:
            raise InputError("--keys protects --zmq, which isn't given")
        self._args, self._live = args, live
        self.alarm_folder = args.log and args.log / "alerts"
        # A live table would garble JSON that goes to the same terminal.
        self.is_watched = sys.stderr.isatty() and not (args.json and sys.stdout.isatty())

    def __enter__(self) -> Self:
        args = self._args
        self._stdout = self.enter_context(runner.private_stdout())
        self.interrupted = self.enter_context(interruptible())
        if sys.stderr.isatty():
            self.enter_context(compiler.install_listener("numba:compile", _CompilingNote()))
        self._board = Board()
        self._publisher = Publisher([self._board], args.sensor, self._live, args.position)
        self.callback(self._publisher.close)
        if self._live and not self.is_watched:
            self.add(display.HealthNotes())
        if args.zmq:
            self.add(ZmqOutlet(args.zmq, args.wait_for, self.interrupted, args.keys))
        if args.log:
            self.add(EventLog(args.log))
        if args.json:
            self.add(JsonLines(self._stdout))
        if args.wait_for:
            display.note(f"Waiting for {args.wait_for} subscriber(s)")
        return self

    def add(self, outlet: Outlet) -> None:
        self._publisher.outlets.append(outlet)

    def run(
        self,
        source: Source,
        receiver: rffid.Receiver,
        steer: Callable[[gr.basic_block], None] | None = None,
    ) -> None:
        """Until the source ends or a signal comes; then the summary."""
        if self.interrupted.is_set():
            return
        self._board.clear()
        flowgraph, finder, started = gr.top_block(), receiver.finder, time.monotonic()
        # Kept on the flowgraph, which holds no Python reference to its blocks by itself.
        flowgraph.publisher = rffid.event_publisher(self._publisher)
        flowgraph.msg_connect(receiver, "out", flowgraph.publisher, "in")
        with display.live(self._board, finder.timeline, source.length, self.is_watched):
            runner.run(flowgraph, source, receiver, finder, self.interrupted, steer)
        if not self._args.json:
            display.final_tables(self._board, self._stdout)
        display.summary(self._board, time.monotonic() - started)
