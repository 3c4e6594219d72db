"""The head of a chain: a stream comes in, and a PDU for each burst goes out."""

import itertools
import queue
import threading
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pmt
from gnuradio import gr

from rffid.arrays import Samples
from rffid.burst import Burst, Finder
from rffid.stream import Status, Stream

from ._flow import Output
from ._pdu import Pmt

_BACKLOG = 64  # batches, each from one call to work()
_WORK_DONE = -1


class FinderBlock(gr.sync_block):
    """Searches in the flowgraph's thread, and runs the rest of the chain in another.

    When that one falls behind, the finder drops whole bursts if `live`, and else waits.
    """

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
        self.failure: Exception | None = None  # here or downstream
        self._receiver, self._live = receiver, live
        self._output = Output(self)
        self._backlog: queue.Queue[list[Burst] | Status] = queue.Queue(_BACKLOG)
        self._log = gr.logger(self.name())

    def start(self) -> bool:
        self._output.open()
        self._courier = threading.Thread(target=self._deliver, daemon=True)
        self._courier.start()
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
        return _WORK_DONE if self.failure else len(samples)

    def stop(self) -> bool:
        try:
            if not self.failure:
                self._emit(self.stream.restart())
        except Exception as error:
            self._fail(error)
        self._tick(self.stream.status(), final=True)
        self._courier.join()
        return True

    def _fail(self, error: Exception) -> None:
        self.failure = error
        self._log.error(f"stopping: {error}")

    def _tags_by_offset(self, first: int, count: int) -> Iterable[tuple[int, dict[str, Pmt]]]:
        tags = sorted(self.get_tags_in_range(0, first, first + count), key=lambda tag: tag.offset)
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
        bursts: list[Burst] = []
        for item in items:
            if isinstance(item, Burst):
                bursts.append(item)
            else:
                self._enqueue(bursts)
                self._tick(item, final=False)
                bursts = []
        self._enqueue(bursts)

    def _enqueue(self, bursts: list[Burst]) -> None:
        # Live, half the backlog is kept for ticks, so that they need not wait either.
        if self._live and self._backlog.qsize() >= _BACKLOG // 2:
            self.dropped += len(bursts)
        elif bursts:
            self._backlog.put(bursts)

    def _tick(self, status: Status, final: bool) -> None:
        counts = {"receiver": self._receiver, "dropped": self.dropped, "errors": 0}
        self._backlog.put({**status, **counts, "final": final})

    def _deliver(self) -> None:
        is_final = False
        while not is_final:
            item = self._backlog.get()
            try:
                if isinstance(item, list):
                    self._output.send(item)
                else:
                    is_final = item["final"]
                    self._output.tick(item)
            except Exception as error:
                self._fail(error)
            if failure := self._output.first_failure():
                self.failure = failure
