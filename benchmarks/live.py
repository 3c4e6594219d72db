"""Plays a crowded 2.4 GHz band to a live receiver at a radio's pace, and watches it keep up."""

import argparse
import gc
import time

import numpy as np
from gnuradio import gr, rffid

from rffid.events import Publisher
from rffid.iq.formats import SampleFormat
from rffid.iq.recording import Recording
from timing import encoded, five_controllers, megabytes_used

SCENE_S = 1


class Looped:
    """A reader that gives one scene again and again, as a radio's 16-bit samples."""

    def __init__(self, samples):
        self._bytes, self._at = memoryview(encoded(samples, "cs16").tobytes()), 0
        self._layout = SampleFormat.named("cs16")

    def read_into(self, out):
        part = self._bytes[self._at :][: len(out) * self._layout.size]
        self._at, count = (self._at + len(part)) % len(self._bytes), len(part) // self._layout.size
        self._layout.decode(part, out[:count])
        return count

    def close(self):
        pass


class Watch:
    """An outlet that notes, at each status, how late it is and the memory in use."""

    def __init__(self):
        self.bursts, self.started, self.rows = 0, 0.0, []

    def send(self, batch):
        for event, _ in batch:
            self.bursts += event["type"] == "drone.burst"
            if event["type"] == "status":
                late_s = time.monotonic() - self.started - event["samples"] / event["rate"]
                self.rows.append((late_s, megabytes_used(), event["dropped"]))

    def close(self):
        pass


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=float, default=61.44e6)
    parser.add_argument("--seconds", type=float, default=240)
    args, watch = parser.parse_args(), Watch()
    reader = Looped(five_controllers(args.rate, SCENE_S, np.random.default_rng()).samples())
    source = rffid.recording_source(Recording(reader, args.rate), args.seconds, pace=1)
    receiver = rffid.drone_receiver(args.rate, rffid.Model.for_receiver("drone", None), live=True)
    publisher, flowgraph = rffid.event_publisher(Publisher([watch])), gr.top_block()
    flowgraph.connect(source, receiver)
    flowgraph.msg_connect(receiver, "out", publisher, "in")
    gc.freeze()  # as the command does
    before_mb, watch.started = megabytes_used(), time.monotonic()
    flowgraph.run()
    late_s, megabytes, dropped = np.array(watch.rows).T
    settled = megabytes[len(megabytes) // 10 :] - before_mb
    print(
        f"{watch.bursts:,} bursts, {dropped[-1]:.0f} dropped; at most {1e3 * late_s.max():.0f} ms "
        f"behind; {settled.min():.0f} to {settled.max():.0f} MB taken, after the first tenth"
    )


if __name__ == "__main__":
    main()
