"""Flow control for a chain of message blocks, which GNU Radio doesn't provide.

Its queues are unbounded, and a block may finish with messages still in its queue. So
the burst finder at the head of a chain claims our blocks downstream. It watches their
queues, and sends them a tick each second and a final one. A claimed block that is told
to stop goes on reading until the final tick has come.

Ticks are posted straight to our own blocks, so a stock block on the link never sees one.
"""

import threading
import time
import weakref
from typing import Any

import pmt
from gnuradio import gr

from rffid.events import Event

from ._pdu import Pdu, Pmt, read_tick, tick_message

IN, OUT = pmt.intern("in"), pmt.intern("out")

_LOGGED_ERRORS = 10  # then one in a thousand

_blocks: "weakref.WeakSet[PduBlock]" = weakref.WeakSet()
_claiming = threading.Lock()


def subscriptions_of(block: Any) -> list[Pmt]:
    """The (block alias, port) pairs that `block`'s output is connected to."""
    listed = block.message_subscribers(OUT)
    return [pmt.nth(index, listed) for index in range(pmt.length(listed))]


def claim_downstream(block: Any) -> list["PduBlock"]:
    """Claim all our blocks that `block` feeds, and set `followers` along the way."""
    with _claiming:
        by_alias = {each.alias(): each for each in list(_blocks)}
        claimed, pending = [], [block]
        while pending:
            leader = pending.pop()
            aliases = [
                pmt.symbol_to_string(pmt.car(each)) for each in subscriptions_of(leader)
            ]
            leader.followers = [
                by_alias[alias] for alias in aliases if alias in by_alias
            ]
            for follower in leader.followers:
                follower.awaited_ends += 1
            claimed += leader.followers
            pending += leader.followers
        return claimed


def send_tick(followers: list["PduBlock"], status: Event) -> None:
    message = tick_message(status)
    for follower in followers:
        follower.gateway._post(IN, message)


class PduBlock(gr.basic_block):
    """A block with an `in` and an `out` port. A PDU that it can't handle is counted."""

    def __init__(self, name: str) -> None:
        super().__init__(name=name, in_sig=None, out_sig=None)
        self.errors = 0
        self.failure: Exception | None = None  # what ends the whole run
        self.followers: list[PduBlock] = []
        self.awaited_ends = 0
        self._log = gr.logger(name)
        self.message_port_register_in(IN)
        self.message_port_register_out(OUT)
        self.set_msg_handler(IN, self._receive)
        self._publish = self.gateway.message_port_pub
        _blocks.add(self)

    def handle(self, pdu: Pdu) -> None:
        raise NotImplementedError

    def handle_tick(self, status: Event) -> None:
        """Called each second of samples, and at the end with `final` set."""

    def send(self, message: Pmt) -> None:
        self._publish(OUT, message)

    def backlog(self) -> int:
        return int(self.gateway.nmsgs(IN))

    def _receive(self, message: Pmt) -> None:
        # An exception that escaped would end this block, and silently.
        try:
            if (status := read_tick(message)) is None:
                self.handle(Pdu(message))
            else:
                self._pass_tick(status)
        except Exception as error:
            self.errors += 1
            if self.errors <= _LOGGED_ERRORS or self.errors % 1000 == 0:
                self._log.error(f"skipped bad message {self.errors}: {error!r}")

    def _pass_tick(self, status: Event) -> None:
        status["errors"] += self.errors
        try:
            self.handle_tick(status)
        finally:
            send_tick(self.followers, status)
            self.awaited_ends -= status["final"]

    def stop(self) -> bool:
        while self.awaited_ends > 0 or self.backlog():
            if self.backlog():
                self._receive(self.delete_head_nowait(IN))
            else:
                time.sleep(0.001)
        return True
