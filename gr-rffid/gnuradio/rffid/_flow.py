"""How bursts and events travel down a chain of message blocks.

GNU Radio's message queues are unbounded, lose what is in them at shutdown, and would
cost a PMT conversion and a thread switch at every hop. So where one of our blocks is
connected to another, it calls it directly. Any other block on the link gets a standard
PDU, and a PDU from any other block is handled like one of our own.

The burst finder at the head of the chain also sends a tick each second, and a final one.
Only our own blocks see those.
"""

import threading
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import pmt
from gnuradio import gr

from rffid.events import Event

from ._pdu import Pmt, from_pdu, items_of, to_pdu

IN, OUT = pmt.intern("in"), pmt.intern("out")
_LAST_IN_QUEUE = pmt.intern("rffid:last_in_queue")

_LOGGED_ERRORS = 10  # then one in a thousand

Result = TypeVar("Result")

_blocks: "weakref.WeakSet[PduBlock]" = weakref.WeakSet()


class Output:
    """A block's `out` port, which from `open` until the final tick bypasses the queues."""

    def __init__(self, block: gr.basic_block) -> None:
        block.message_port_register_out(OUT)
        self._gateway = block.gateway
        self._followers: list[PduBlock] = []
        self._subscriptions: list[Pmt] = []
        self._taps: list[Pmt] | None = None  # None while the port isn't open

    def open(self) -> None:
        """Take over this port's connections, and those of our blocks downstream."""
        if self._taps is not None:
            return
        ours = {block.alias(): block for block in list(_blocks)}
        self._subscriptions = items_of(self._gateway.message_subscribers(OUT))
        self._followers, self._taps = [], []
        for subscription in self._subscriptions:
            # Unsubscribed, a block isn't told to finish before the last burst is sent.
            self._gateway.message_port_unsub(OUT, subscription)
            if follower := ours.get(pmt.symbol_to_string(pmt.car(subscription))):
                self._followers.append(follower)
                follower.output.open()
            else:
                self._taps.append(subscription)

    def send(self, items: Sequence[Any]) -> None:
        if self._taps is None:
            self._publish(items)
            return
        if self._taps:
            for tap in self._taps:
                self._gateway.message_port_sub(OUT, tap)
            self._publish(items)
            for tap in self._taps:
                self._gateway.message_port_unsub(OUT, tap)
        for follower in self._followers:
            follower.receive(items)

    def _publish(self, items: Sequence[Any]) -> None:
        for item in items:
            self._gateway.message_port_pub(OUT, to_pdu(item))

    def tick(self, status: Event) -> None:
        for follower in self._followers:
            follower.receive_tick(status)
        if status["final"] and self._taps is not None:
            self._taps = None
            for subscription in self._subscriptions:
                self._gateway.message_port_sub(OUT, subscription)
            self._gateway.notify_msg_neighbors()

    def first_failure(self) -> Exception | None:
        failures = (each.failure or each.output.first_failure() for each in self._followers)
        return next(filter(None, failures), None)


class PduBlock(gr.basic_block):
    """A block with an `in` and an `out` port. An item that it can't handle is counted."""

    def __init__(self, name: str) -> None:
        super().__init__(name=name, in_sig=None, out_sig=None)
        self.errors = 0
        self.failure: Exception | None = None  # what ends the whole run
        self.output = Output(self)
        self._lock = threading.Lock()
        self._caught_up, self._has_stopped = threading.Event(), False
        self._log = gr.logger(name)
        self.message_port_register_in(IN)
        self.set_msg_handler(IN, self._receive_pdu)
        _blocks.add(self)

    def start(self) -> bool:
        self._has_stopped = False
        return True

    def stop(self) -> bool:
        self._has_stopped = True
        self._caught_up.set()
        return True

    def handle(self, item: Any) -> Iterable[Any]:
        """What one burst or event gives rise to."""
        raise NotImplementedError

    def handle_batch(self, items: Sequence[Any]) -> list[Any]:
        return self.gather(self.handle, items)

    def handle_tick(self, status: Event) -> Iterable[Any]:
        """Called each second of samples, and at the end with `final` set."""
        return ()

    def gather(
        self, handler: Callable[[Any], Iterable[Result]], items: Iterable[Any]
    ) -> list[Result]:
        """All that `handler` gives. An exception that escaped would end the chain silently."""
        results: list[Result] = []
        for item in items:
            try:
                results += handler(item)
            except OSError as error:  # a full disk or a closed pipe, not a bad item
                self.failure = self.failure or error
            except Exception as error:
                self.errors += 1
                if self.errors <= _LOGGED_ERRORS or self.errors % 1000 == 0:
                    self._log.error(f"skipped bad message {self.errors}: {error!r}")
        return results

    def receive(self, items: Sequence[Any]) -> None:
        with self._lock:
            self.output.send(self.handle_batch(items))

    def receive_tick(self, status: Event) -> None:
        if status["final"]:
            self._catch_up()
        with self._lock:
            status = status | {"errors": status["errors"] + self.errors}
            self.output.send(self.gather(self.handle_tick, [status]))
            self.output.tick(status)

    def _catch_up(self) -> None:
        """Waits for the PDUs in this block's queue, which a direct call would overtake."""
        self._caught_up.clear()
        if not self._has_stopped:
            self._post(IN, _LAST_IN_QUEUE)
            self._caught_up.wait()

    def _receive_pdu(self, message: Pmt) -> None:
        if pmt.eq(message, _LAST_IN_QUEUE):
            self._caught_up.set()
        else:
            self.receive(self.gather(lambda pdu: [from_pdu(pdu)], [message]))
