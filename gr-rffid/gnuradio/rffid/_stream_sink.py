"""What the blocks that end a sample stream share: its tags, its clock and a watchdog."""

import threading
import time
from collections import defaultdict
from typing import Any

import numpy as np
import pmt
from gnuradio import gr

from rffid.arrays import Samples
from rffid.errors import RunError
from rffid.timeline import Timeline

WORK_DONE = -1
_STALLED_AFTER_S = 4.0
_TAGS = {pmt.intern(name): name for name in ("rx_time", "rx_rate", "rx_freq", "packet_len")}

Tags = dict[int, dict[str, Any]]


class StreamSink(gr.sync_block):
    def __init__(
        self, name: str, rate: float, freq: float | None, live: bool, gapped: bool
    ) -> None:
        super().__init__(name=name, in_sig=[np.complex64], out_sig=None)
        self.timeline = Timeline(float(rate), freq or None, live, gapped)
        self.live = live
        self.failure: Exception | None = None  # what ended the run early
        self.stopped = threading.Event()
        self._log = gr.logger(name)
        self._last_arrival = 0.0
        self._busy = threading.Lock()

    def take(self, samples: Samples, tags: Tags) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """Called once no more samples will come, even after a failure."""
        raise NotImplementedError

    def start(self) -> bool:
        self.stopped.clear()
        self._last_arrival = time.monotonic()
        if self.live:
            threading.Thread(target=self._watch, daemon=True).start()
        return True

    def work(self, input_items: list[Samples], output_items: list[Any]) -> int:
        samples, first = input_items[0], self.nitems_read(0)
        # An exception that escaped would hang the flowgraph.
        try:
            tags: Tags = defaultdict(dict)
            for tag in self.get_tags_in_range(0, first, first + len(samples)):
                if name := _TAGS.get(tag.key):
                    tags[tag.offset][name] = pmt.to_python(tag.value)
            self._last_arrival = float("inf")  # however long our own work takes
            with self._busy:
                if self.stopped.is_set():
                    return WORK_DONE
                self.take(samples, tags)
            self._last_arrival = time.monotonic()
        except Exception as error:
            self.fail(error)
        return WORK_DONE if self.failure else len(samples)

    def stop(self) -> bool:
        """Any thread may call this, to end the stream without waiting for its source."""
        with self._busy:
            try:
                if not self.stopped.is_set():
                    self.finish()
            except Exception as error:
                self.fail(error)
            self.stopped.set()
        return True

    def fail(self, error: Exception) -> None:
        self.failure = self.failure or error
        self._log.error(f"stopping: {error}")

    def _watch(self) -> None:
        """A driver that gets nothing from its radio just goes on waiting."""
        while not self.stopped.wait(0.25):
            if time.monotonic() - self._last_arrival > _STALLED_AFTER_S:
                self.fail(RunError(f"the radio has sent nothing for {_STALLED_AFTER_S:g} s"))
                return
