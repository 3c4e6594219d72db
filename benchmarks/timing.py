"""Scenes to time, and the ways of timing a command on them."""

import fcntl
import json
import re
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import zmq

from rffid.sim.band import FIVE_CONTROLLERS, band, controllers, office
from rffid.sim.receiver import Receiver
from rffid.sim.sky import draw_aircraft, sky

_BUFFER_S = 0.002  # of a radio


def crowded_sky(rate, seconds, rng):
    """500 frames a second."""
    return sky(draw_aircraft(rng, 100), Receiver(rate, noise_dbfs=-36), seconds, rng)


def five_controllers(rate, seconds, rng):
    stations = controllers(FIVE_CONTROLLERS, rng) + office(rng, busy=0.5)
    return band(stations, Receiver(rate), 2437e6, seconds, rng)


def encoded(samples, extension):
    if extension == "cf32":
        return samples
    full_scale, zero, dtype = {
        "cu8": (128, 127.5, "u1"),
        "cs8": (128, 0, "i1"),
        "cs16": (32768, 0, "i2"),
    }[extension]
    limits = np.iinfo(dtype)
    return (
        np.rint(samples.view(np.float32) * full_scale + zero)
        .clip(limits.min, limits.max)
        .astype(dtype)
    )


def written(path, samples, repeats=1):
    values = encoded(samples, path.suffix[1:])
    with path.open("wb") as file:
        for _ in range(repeats):
            values.tofile(file)
    return path


class Run(NamedTuple):
    wall_s: float
    cpu_s: float
    megabytes: float  # at its peak
    output: bytes


def timed(command, stdin=None):
    # GNU time starts it, since a child of ours would count our memory as its own.
    with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile("r") as usage:
        words = ["time", "-o", usage.name, "-f", "%U %S %M", *map(str, command)]
        started = time.perf_counter()
        subprocess.run(words, stdin=stdin, stdout=output, stderr=subprocess.DEVNULL, check=True)
        wall_s = time.perf_counter() - started
        user_s, system_s, kilobytes = map(float, usage.read().split())
        output.seek(0)
        return Run(wall_s, user_s + system_s, kilobytes / 1e3, output.read())


def megabytes_used(process="self"):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) / 1e3


def first_output_s(command):
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.read(1)
        process.kill()
        return time.perf_counter() - started


def latencies_s(command, samples, rate):
    """From each burst's last sample to a ZMQ subscriber, with samples at a radio's pace.

    The scene is played twice, and the second pass counts, as on a sensor that is running.
    """
    values, step, arrivals = encoded(samples, "cs8"), 2 * round(_BUFFER_S * rate), []
    with (
        tempfile.TemporaryDirectory() as folder,
        zmq.Context() as context,
        context.socket(zmq.SUB) as socket,
    ):
        endpoint = f"ipc://{folder}/events"
        socket.subscribe("")
        socket.connect(endpoint)
        words = [*command, "--format", "cs8", "--zmq", endpoint, "--wait-for", "1"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(words, stdin=subprocess.PIPE, bufsize=0, **quiet) as process:
            fcntl.fcntl(process.stdin, fcntl.F_SETPIPE_SZ, 1 << 20)

            def listen():
                while b'"final":true' not in (text := socket.recv_multipart()[1]):
                    arrivals.append((time.perf_counter(), text))

            listener = threading.Thread(target=listen)
            listener.start()
            process.stdin.write(values.tobytes())
            time.sleep(1)
            started = time.perf_counter()
            for at in range(0, len(values), step):
                time.sleep(max(started + (at + step) / 2 / rate - time.perf_counter(), 0))
                process.stdin.write(values[at : at + step].tobytes())
            process.stdin.close()
            listener.join()
    events = ((at, json.loads(text)) for at, text in arrivals)
    return [
        at - started - sent_s - event.get("duration_s", 120e-6)
        for at, event in events
        if event["type"] in ("adsb.frame", "drone.burst")
        and (sent_s := (event["sample"] - len(samples)) / rate) > 0
    ]
