"""Runs receivers, shows their progress, and delivers their events."""

import argparse
import contextlib
import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from typing import BinaryIO, Self

from gnuradio import gr, rffid

from rffid.errors import InputError, RunError
from rffid.events import Outlet, Publisher
from rffid.monitor.board import Board
from rffid.outlets.lines import JsonLines
from rffid.outlets.zeromq import ZmqOutlet
from rffid_cli import display
from rffid_cli.sources import Source


class Sensor(contextlib.ExitStack):
    """Owns the outputs that the options ask for, for as long as it is entered."""

    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__()
        if args.wait_for and not args.zmq:
            raise InputError("--wait-for counts subscribers, so it needs --zmq")
        self._args = args
        self._interrupted = threading.Event()
        # A live table would garble JSON that goes to the same terminal.
        self.is_watched = sys.stderr.isatty() and not (args.json and sys.stdout.isatty())

    def __enter__(self) -> Self:
        args = self._args
        self._stdout = self.enter_context(_private_stdout())
        self._board = Board()
        outlets: list[Outlet] = [self._board]
        if args.json:
            outlets.append(JsonLines(self._stdout))
        if args.zmq:
            outlets.append(ZmqOutlet(args.zmq, args.wait_for, self._interrupted))
        for number in (signal.SIGINT, signal.SIGTERM):
            self.callback(signal.signal, number, signal.signal(number, self._interrupt))
        self._publisher = Publisher(outlets, args.sensor)
        self.callback(self._publisher.close)
        if args.wait_for:
            display.note(f"Waiting for {args.wait_for} subscriber(s) on {args.zmq}")
        return self

    def run(self, source: Source, receiver: rffid.Receiver) -> None:
        """Until the source ends or a signal comes; then the summary."""
        if self._interrupted.is_set():
            return
        self._board.clear()
        publisher = rffid.event_publisher(self._publisher)
        flowgraph = gr.top_block()
        flowgraph.connect(source.block, receiver)
        flowgraph.msg_connect(receiver, "out", publisher, "in")
        stream, started = receiver.finder.stream, time.monotonic()
        with display.live(self._board, stream, source.length, self.is_watched):
            self._see_through(flowgraph)
        failure = source.block.failure or receiver.finder.failure
        if isinstance(failure, InputError | OSError):
            raise failure
        if failure:
            raise RunError(f"the run failed: {failure}") from failure
        if not stream.samples and not self._interrupted.is_set():
            raise InputError("the source ended before its first sample")
        if not self._args.json:
            display.final_tables(self._board, self._stdout)
        display.summary(self._board, time.monotonic() - started)

    def _see_through(self, flowgraph: gr.top_block) -> None:
        gc.freeze()  # or each full collection would pause to walk all of numba
        flowgraph.start()
        # Waiting happens in C++, where no signal handler would run.
        waiter = threading.Thread(target=flowgraph.wait, daemon=True)
        waiter.start()
        while waiter.is_alive() and not self._interrupted.is_set():
            waiter.join(0.05)
        flowgraph.stop()
        waiter.join()

    def _interrupt(self, number: int, frame: object) -> None:
        self._interrupted.set()
        signal.signal(number, signal.SIG_DFL)  # a second one ends us at once


@contextlib.contextmanager
def _private_stdout() -> Iterator[BinaryIO]:
    """Keeps stdout for data: GNU Radio and radio drivers print their remarks there."""
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "wb") as private:
        os.dup2(2, 1)
        yield private
