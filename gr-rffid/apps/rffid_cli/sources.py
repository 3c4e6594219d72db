"""From SOURCE on the command line to the block that delivers its samples."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from gnuradio import gr, rffid

from rffid.errors import InputError
from rffid.iq.opening import open_recording
from rffid.iq.recording import Recording
from rffid.radios import CENTRES_HZ, parse_radio
from rffid_cli import display, drivers

_GAPPED_BUFFER = 1 << 20  # samples: a quarter of a second of a Pluto's link


@dataclass
class Source:
    # A radio is opened last, once nothing else can be refused: gr-iio can hang if it's
    # opened and never started.
    open: Callable[[], gr.basic_block]
    rate: float
    freq: float | None
    length: int | None = None  # in samples, where the end is known
    live: bool = False
    gapped: bool = False
    about: dict[str, Any] = field(default_factory=dict)  # for a SigMF header
    retune: Callable[[gr.basic_block, float], None] | None = None

    @property
    def radio(self) -> str:
        return str(self.about.get("core:hw", ""))


def replay(recording: Recording, seconds: float | None = None, pace: float | None = None) -> Source:
    limits = [recording.length, seconds and round(seconds * recording.rate)]
    length = min((int(limit) for limit in limits if limit), default=None)
    return Source(
        lambda: rffid.recording_source(recording, seconds, pace),
        recording.rate,
        recording.freq,
        length,
        about={"core:hw": recording.radio} if recording.radio else {},
    )


def open_source(args: argparse.Namespace, receiver: str) -> Source:
    """`receiver` chooses a radio's defaults."""
    if (named := parse_radio(args.source)) is None:
        if args.gain is not None:
            raise InputError("--gain is for a radio, and a recording's is already set")
        return replay(open_recording(args.source, args.rate, args.freq, args.format), args.seconds)
    radio, address = named
    rate, freq = args.rate or radio.rates[receiver], args.freq or CENTRES_HZ[receiver]
    gain_db = radio.gains_db[receiver] if args.gain is None else args.gain
    if not 0 <= gain_db <= radio.most_gain_db:
        raise InputError(f"--gain for a {radio.title} is from 0 to {radio.most_gain_db:g} dB")
    gapped = rate > radio.streams_up_to
    if gapped:
        display.note(
            f"A {radio.title} can't stream {rate / 1e6:g} MS/s, so it will listen with gaps."
        )
    driver = drivers.DRIVERS[radio.driver]
    settings = drivers.Settings(address, rate, freq, gain_db, _GAPPED_BUFFER if gapped else None)
    driver.check(settings)
    about = {"core:hw": radio.title, "rffid:gain_db": gain_db}
    length = round(args.seconds * rate) if args.seconds else None
    return Source(
        lambda: drivers.open_radio(radio, settings),
        rate,
        freq,
        length,
        True,
        gapped,
        about,
        driver.retune,
    )
