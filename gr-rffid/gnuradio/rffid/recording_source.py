"""The recording_source block."""

import math
import time
from collections import deque
from typing import Any

import numpy as np
import pmt
from gnuradio import gr

from rffid.arrays import Samples
from rffid.iq.recording import Capture, Recording

from ._stream_sink import WORK_DONE

_BUFFER = 1 << 22  # samples: few, large calls into Python
_AGAIN = pmt.intern("again")


class recording_source(gr.sync_block):
    """Replays a recording, tagging each capture's start as a USRP would.

    It stops after `seconds`, if given. With `pace` it runs that many times faster than
    the recording was made, and otherwise as fast as it can.
    """

    def __init__(
        self, recording: Recording, seconds: float | None = None, pace: float | None = None
    ) -> None:
        super().__init__(name="recording_source", in_sig=None, out_sig=[np.complex64])
        self.failure: Exception | None = None
        self.recording, self._captures = recording, deque(recording.captures)
        self._limit = round(seconds * recording.rate) if seconds else math.inf
        self._per_second = pace * recording.rate if pace else None
        self._started = 0.0
        self._log = gr.logger(self.name())
        self.set_min_output_buffer(0, _BUFFER)
        self.message_port_register_in(_AGAIN)
        self.set_msg_handler(_AGAIN, self._wake)

    def start(self) -> bool:
        self._started = time.monotonic()
        return True

    def work(self, input_items: list[Any], output_items: list[Samples]) -> int:
        written = self.nitems_written(0)
        out = output_items[0][: int(min(self._limit - written, _BUFFER))]
        if self._per_second:
            out = out[: math.ceil(self._per_second / 100)]
            time.sleep(max(self._started + written / self._per_second - time.monotonic(), 0))
        try:
            count = self.recording.reader.read_into(out) if len(out) else 0
            while count and self._captures and self._captures[0].sample < written + count:
                self._tag(self._captures.popleft())
        except Exception as error:
            self.failure, count = error, 0
            self._log.error(f"stopping: {error}")
        if count == 0:
            self.recording.reader.close()
            return WORK_DONE
        if count is None:
            # The scheduler rests a source that gives nothing, unless a message wakes it.
            self._post(_AGAIN, pmt.PMT_NIL)
        return count or 0

    def _wake(self, message: object) -> None:
        """Its arrival has done that."""

    def _tag(self, capture: Capture) -> None:
        for key, value in capture.tags(self.recording.rate).items():
            if key == "rx_time":
                packed = pmt.make_tuple(pmt.from_uint64(value[0]), pmt.from_double(value[1]))
            else:
                packed = pmt.from_double(value)
            self.add_item_tag(0, capture.sample, pmt.intern(key), packed)
