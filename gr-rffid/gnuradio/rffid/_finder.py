"""The head of a chain: a stream comes in, and a PDU for each burst goes out."""

import itertools
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pmt
from gnuradio import gr

from rffid.arrays import Samples
from rffid.burst import Burst, Finder
from rffid.stream import Status, Stream

from ._flow import OUT, PduBlock, claim_downstream, send_tick, subscriptions_of
from ._pdu import Pmt, burst_pdu

_BACKLOG = 256  # bursts queued at any one block
_WORK_DONE = -1


class FinderBlock(gr.sync_block):
    """When the chain falls behind, it drops whole bursts if `live`, and else waits."""

    def __init__(
        self,
        receiver: str,
        make_finder: Callable[[float, float | None], Finder],
        rate: float,
        freq: float | None,
        live: bool,
    ) -> None:
        super().__init__(name=f"{receiver}_finder", in_sig=[np.complex64], out_sig=None)
        self.stream = Stream(make_finder, float(rate), freq or None)
        self.dropped = 0
        self.failure: Exception | None = None
        self.followers: list[PduBlock] = []
        self._receiver, self._live = receiver, live
        self._claimed: list[PduBlock] = []
        self._subscriptions: list[Pmt] = []
        self._log = gr.logger(self.name())
        self.message_port_register_out(OUT)

    def start(self) -> bool:
        self._claimed = claim_downstream(self)
        # GNU Radio tells subscribers that we are done before stop() can flush. Between
        # bursts we have none, so that stock blocks also get the last bursts of a file.
        self._subscriptions = subscriptions_of(self)
        self._set_subscribed(False)
        return True

    def work(self, input_items: list[Samples], output_items: list[Any]) -> int:
        samples = input_items[0]
        try:
            first = self.nitems_read(0)
            done = 0
            for offset, tags in self._tags_by_offset(first, len(samples)):
                self._emit(self.stream.push(samples[done : offset - first]))
                self._follow(tags)
                done = offset - first
            self._emit(self.stream.push(samples[done:]))
        except Exception as error:
            self._fail(error)
        return _WORK_DONE if self.first_failure() else len(samples)

    def stop(self) -> bool:
        try:
            if not self.failure:
                self._emit(self.stream.restart())
        except Exception as error:
            self._fail(error)
        self._tick(self.stream.status(), final=True)
        self._set_subscribed(True)
        self.notify_msg_neighbors()
        return True

    def first_failure(self) -> Exception | None:
        """What ended the run early, here or downstream."""
        return next(
            (each.failure for each in (self, *self._claimed) if each.failure), None
        )

    def _fail(self, error: Exception) -> None:
        self.failure = error
        self._log.error(f"stopping: {error}")

    def _tags_by_offset(
        self, first: int, count: int
    ) -> Iterable[tuple[int, dict[str, Pmt]]]:
        tags = sorted(
            self.get_tags_in_range(0, first, first + count), key=lambda tag: tag.offset
        )
        for offset, group in itertools.groupby(tags, key=lambda tag: tag.offset):
            yield offset, {pmt.write_string(tag.key): tag.value for tag in group}

    def _follow(self, tags: dict[str, Pmt]) -> None:
        told = {
            name: pmt.to_python(tags[key])
            for name in ("time", "rate", "freq")
            if (key := f"rx_{name}") in tags
        }
        if "time" in told:
            told["time"] = float(sum(told["time"]))
        if told:
            self._emit(self.stream.restart(**told))

    def _emit(self, items: Iterable[Burst | Status]) -> None:
        if not (ready := list(items)):
            return
        has_room = self._make_room()
        self._set_subscribed(True)
        for item in ready:
            if not isinstance(item, Burst):
                self._tick(item, final=False)
            elif has_room:
                self.gateway.message_port_pub(OUT, burst_pdu(*item))
            else:
                self.dropped += 1
        self._set_subscribed(False)

    def _make_room(self) -> bool:
        while any(block.backlog() > _BACKLOG for block in self._claimed):
            if self._live:
                return False
            time.sleep(0.002)
        return True

    def _tick(self, status: Status, final: bool) -> None:
        counts = {"receiver": self._receiver, "dropped": self.dropped, "errors": 0}
        send_tick(self.followers, {**status, **counts, "final": final})

    def _set_subscribed(self, subscribed: bool) -> None:
        change = (
            self.gateway.message_port_sub
            if subscribed
            else self.gateway.message_port_unsub
        )
        for subscription in self._subscriptions:
            change(OUT, subscription)
