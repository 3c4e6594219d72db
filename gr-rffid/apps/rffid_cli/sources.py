"""From SOURCE on the command line to the block that delivers its samples."""

import argparse
from dataclasses import dataclass

from gnuradio import gr, rffid

from rffid.iq.opening import open_recording
from rffid.iq.recording import Recording


@dataclass
class Source:
    block: gr.basic_block
    rate: float
    freq: float | None
    length: int | None = None  # in samples, where the end is known
    live: bool = False


def replay(recording: Recording, seconds: float | None = None, pace: float | None = None) -> Source:
    limits = [recording.length, seconds and round(seconds * recording.rate)]
    length = min((int(limit) for limit in limits if limit), default=None)
    block = rffid.recording_source(recording, seconds, pace)
    return Source(block, recording.rate, recording.freq, length)


def open_source(args: argparse.Namespace) -> Source:
    return replay(open_recording(args.source, args.rate, args.freq, args.format), args.seconds)
