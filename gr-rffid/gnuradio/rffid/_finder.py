"""The head of a chain: a stream comes in, and a PDU for each burst goes out."""

import queue
import sys
import threading
from collections.abc import Callable, Iterable

from rffid.arrays import Samples
from rffid.burst import Burst, Finder
from rffid.stream import Status, Stream
from rffid.warm_up import warm_up

from ._flow import Output
from ._stream_sink import StreamSink, Tags

_BACKLOG, _BATCH = 1000, 128  # bursts
_SWITCH_S = 50e-6


class FinderBlock(StreamSink):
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
        gapped: bool,
    ) -> None:
        super().__init__(f"{receiver}_finder", rate, freq, live, gapped)
        self._stream = Stream(make_finder, self.timeline)
        self._receiver, self._dropped = receiver, 0
        self._output = Output(self)
        self._queue: queue.SimpleQueue[list[Burst] | Status] = queue.SimpleQueue()
        self._room = threading.Semaphore(_BACKLOG)
        if live:
            warm_up(receiver)

    def start(self) -> bool:
        # Or the search would wait up to 5 ms for the GIL each time it came back to Python.
        sys.setswitchinterval(min(sys.getswitchinterval(), _SWITCH_S))
        self._output.open()
        self._courier = threading.Thread(target=self._deliver, daemon=True)
        self._courier.start()
        return super().start()

    def take(self, samples: Samples, tags: Tags) -> None:
        self._emit(self._stream.push(samples, tags))

    def finish(self) -> None:
        try:
            self._emit(self._stream.flush())
        finally:
            self._tick(self._stream.status(), final=True)
            self._courier.join()

    def _emit(self, items: Iterable[Burst | Status]) -> None:
        batch: list[Burst] = []
        for item in items:
            if not isinstance(item, Burst):
                self._send(batch)
                self._tick(item, final=False)
            elif self._room.acquire(blocking=False):
                batch.append(item)
            elif self.live:
                self._dropped += 1
            else:
                self._send(batch)
                self._room.acquire()
                batch.append(item)
        self._send(batch)

    def _send(self, batch: list[Burst]) -> None:
        if batch:
            self._queue.put(batch.copy())
            batch.clear()

    def _tick(self, status: Status, final: bool) -> None:
        counts = {"receiver": self._receiver, "dropped": self._dropped, "errors": 0}
        self._queue.put({**status, **counts, "final": final})

    def _deliver(self) -> None:
        is_final = False
        while not is_final:
            # What has piled up goes as one batch, which costs less for each burst.
            item, bursts = self._queue.get(), []
            while isinstance(item, list):
                bursts += item
                if self._queue.empty() or len(bursts) >= _BATCH:
                    break
                item = self._queue.get()
            try:
                if bursts:
                    self._output.send(bursts)
                if not isinstance(item, list):
                    is_final = item["final"]
                    self._output.tick(item)
            except Exception as error:
                self.fail(error)
            self.failure = self.failure or self._output.first_failure()
            if bursts:
                self._room.release(len(bursts))
