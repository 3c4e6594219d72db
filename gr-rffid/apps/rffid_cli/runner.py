"""Runs one flowgraph until its source ends, it fails, or a signal comes."""

import contextlib
import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator
from typing import BinaryIO

from gnuradio import blocks, gr, rffid

from rffid.errors import InputError, RunError
from rffid_cli.sources import Source

# A radio's destructor can hang, so the process ends with these still alive.
_flowgraphs: list[object] = []


@contextlib.contextmanager
def private_stdout() -> Iterator[BinaryIO]:
    """Keeps stdout for data: GNU Radio and radio drivers print their remarks there."""
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "wb") as private:
        os.dup2(2, 1)
        yield private


def run(
    flowgraph: gr.top_block,
    source: Source,
    chain: gr.basic_block,
    sink: rffid.StreamSink,
    interrupted: threading.Event,
    steer: Callable[[gr.basic_block], None] | None = None,
) -> None:
    """Feed `source` to `chain`, whose samples end in `sink`. `steer` is called often."""
    path = [source.open()]
    if source.live and source.length:
        path.append(blocks.head(gr.sizeof_gr_complex, source.length))
    flowgraph.connect(*path, chain)
    _flowgraphs.append((flowgraph, path, chain))
    gc.freeze()  # or each full collection would pause to walk all of numba
    gc.set_threshold(20_000)  # events are many small objects, and form no cycles
    flowgraph.start()
    while not (sink.stopped.wait(0.02) or sink.failure or interrupted.is_set()):
        if steer:
            steer(path[0])
    # A radio's source isn't stopped: gr-iio can hang or crash if its link has stalled.
    # It ends by itself once the sink has.
    sink.stop()
    if not source.live:
        flowgraph.stop()
        flowgraph.wait()

    failure = sink.failure or getattr(path[0], "failure", None)
    if isinstance(failure, InputError | RunError | OSError):
        raise failure
    if failure:
        raise RunError(f"the run failed: {failure!r}") from failure
    if interrupted.is_set():
        return
    if source.live and sink.timeline.samples != source.length:
        raise RunError("the radio has gone: check its cable, power and network")
    if not sink.timeline.samples:
        raise InputError("the source ended before its first sample")
