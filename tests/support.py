"""Helpers that several test files share."""

import contextlib
import json
import socket
import subprocess
import sys
from pathlib import Path

import jsonschema
import numpy as np

from rffid.adsb.finder import FrameFinder
from rffid.adsb.mode_s import chips_of
from rffid.iq.opening import open_recording
from rffid.resources import EVENT_SCHEMA
from rffid.sim.scene import Scene
from rffid.sim.transponder import pulses_of

RFFID = str(Path(sys.executable).with_name("rffid"))
ROOT = Path(__file__).parents[1]
SCHEMA = jsonschema.Draft7Validator(json.loads(EVENT_SCHEMA.read_text()))


def rffid(*args, **options):
    command = [RFFID, *map(str, args)]
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.run(command, capture_output=True, timeout=200, **options)


@contextlib.contextmanager
def running(*command, stdout=subprocess.PIPE):
    with subprocess.Popen(list(map(str, command)), stdout=stdout) as process:
        try:
            yield process
        finally:
            process.kill()


def events_from(*args, **options):
    done = rffid(*args, "--json", **options)
    assert done.returncode == 0, done.stderr.decode()
    return [json.loads(line) for line in done.stdout.splitlines()]


def of_type(events, kind):
    return [event for event in events if event["type"] == kind]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def read_all(path, **options):
    reader = open_recording(path, **options).reader
    chunks, chunk = [], np.empty(10_007, np.complex64)
    while count := reader.read_into(chunk):
        chunks.append(chunk[:count].copy())
    reader.close()
    return np.concatenate(chunks)


def through(finder, samples, chunk=None):
    chunk = chunk or len(samples)
    starts = range(0, len(samples), chunk)
    found = [burst for at in starts for burst in finder.push(samples[at : at + chunk])]
    return found + finder.flush()


def frames_in(samples, rate, chunk=None, freq=None):
    return through(FrameFinder(rate, freq), samples, chunk)


def transmit(sent, receiver, rng, snr_db=25, spacing_s=211.3e-6):
    """The samples of each (transponder, message) in turn."""
    emissions = [
        transponder.send(
            pulses_of(chips_of(message)), (slot + 0.2) * spacing_s, snr_db, receiver, rng
        )
        for slot, (transponder, message) in enumerate(sent)
    ]
    length = round((len(sent) + 0.2) * spacing_s * receiver.rate)
    return Scene(receiver, 1090e6, length, emissions, rng).samples()


class Collector(list):
    """An outlet that keeps every event."""

    def send(self, batch):
        self.extend(json.loads(encoded) for _, encoded in batch)

    def close(self):
        pass
