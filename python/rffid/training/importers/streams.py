"""DroneDetect, RFUAV and annotated SigMF: long recordings, searched as a radio's would be."""

import bisect
import contextlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from defusedxml import ElementTree

from rffid.adsb.finder import FrameFinder
from rffid.adsb.mode_s import CARRIER_HZ
from rffid.burst import Burst, Finder
from rffid.drone.finder import BurstFinder
from rffid.drone.links import link_of
from rffid.errors import InputError
from rffid.iq.opening import open_recording
from rffid.iq.recording import Recording
from rffid.model import Model
from rffid.stream import Stream
from rffid.timeline import Timeline

_CHUNK = 1 << 20


def dronedetect(path: Path) -> Iterator[tuple[str, Burst]]:
    """Labelled by folder, since the files of two models have another's prefix."""
    label = re.sub(r"_(ON|HO|FY)$", "", path.parent.name)
    for burst in _less_the_room(_bursts_in(open_recording(path, 60e6, 2437.5e6, "cf32"))):
        yield label, burst


def rfuav(path: Path) -> Iterator[tuple[str, Burst]]:
    """Labelled by folder, with which the XML sometimes disagrees, as its number may too."""
    sheets = sorted(each for each in path.parent.iterdir() if each.suffix.lower() == ".xml")
    own = [each for each in sheets if each.stem == path.name.partition("_")[0]]
    if not sheets:
        raise InputError("no XML beside it gives its sample rate")
    sheet = ElementTree.parse((own or sheets)[0])
    rate, freq = (float(sheet.findtext(f".//{name}")) for name in ("SampleRate", "CenterFrequency"))
    folder = path.parent.parent if path.parent.name.startswith("VTSBW") else path.parent
    for burst in _less_the_room(_bursts_in(open_recording(path, rate, freq, "cf32"))):
        yield folder.name, burst


def sigmf(path: Path) -> Iterator[tuple[str, Burst]]:
    """Each burst takes the label of the narrowest annotation that holds its middle."""
    recording = open_recording(path)
    meta = json.loads(path.read_bytes())
    notes = [each for each in meta.get("annotations", []) if each.get("core:label")]
    notes.sort(key=lambda each: each["core:sample_start"])
    if not notes or "rffid:sample" in notes[0]:
        recording.reader.close()
        raise InputError("it is a data set already" if notes else "no annotation has a core:label")
    offset = meta["global"].get("core:offset", 0)
    starts = np.array([each["core:sample_start"] - offset for each in notes])
    ends = starts + [each.get("core:sample_count", np.inf) for each in notes]
    reaches = np.maximum.accumulate(ends)
    is_adsb = abs((recording.freq or 0) - CARRIER_HZ) < recording.rate / 2
    for burst in _bursts_in(recording, FrameFinder if is_adsb else BurstFinder):
        length = burst.fields.get("duration_s", 60e-6) * recording.rate
        middle = burst.fields["sample"] + length / 2
        near = range(bisect.bisect(reaches, middle), bisect.bisect(starts, middle))
        fitting = [at for at in near if middle < ends[at] and _is_in_band(burst, notes[at])]
        if fitting:
            best = min(fitting, key=lambda at: abs(ends[at] - starts[at] - length))
            yield str(notes[best]["core:label"]), burst


def _is_in_band(burst: Burst, note: dict[str, Any]) -> bool:
    if "offset_hz" not in burst.fields:
        return True
    low, high = note.get("core:freq_lower_edge", -np.inf), note.get("core:freq_upper_edge", np.inf)
    # Writers give the edges in absolute frequency, or from the centre.
    places = burst.fields["offset_hz"], burst.fields.get("freq_hz", np.nan)
    return any(low <= hz <= high for hz in places)


def _bursts_in(
    recording: Recording, make_finder: Callable[[float, float | None], Finder] = BurstFinder
) -> Iterator[Burst]:
    with contextlib.closing(recording.reader) as reader:
        stream = Stream(make_finder, Timeline(recording.rate, recording.freq, False, False))
        chunk, position = np.empty(_CHUNK, np.complex64), 0
        while (count := reader.read_into(chunk)) != 0:
            begun = (
                each for each in recording.captures if 0 <= each.sample - position < (count or 0)
            )
            tags = {each.sample: each.tags(recording.rate) for each in begun}
            found = stream.push(chunk[: count or 0], tags)
            yield from (each for each in found if isinstance(each, Burst))
            position += count or 0
        yield from stream.flush()


def _less_the_room(bursts: Iterable[Burst]) -> Iterator[Burst]:
    """Without the Bluetooth, and the Wi-Fi unless there is nothing else: some drones use it."""
    links, wifi, others = Model.for_receiver("drone", None), list[Burst](), 0
    for burst in bursts:
        label = links.infer([links.card.denoised(burst)])[0].fields["label"]
        if label == "wifi":
            wifi += [burst] * (len(wifi) < 5000)
        elif link_of(label).category != "other":
            others += 1
            yield burst
    if others < len(wifi) / 10:
        yield from wifi
