"""The ways of turning bursts into a model's inputs, by the name that a model gives."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rffid.adsb import front_end as adsb
from rffid.adsb import segments
from rffid.arrays import Floats, Samples
from rffid.burst import Burst, Fields
from rffid.drone import front_end as drone
from rffid.drone import turn_on
from rffid.errors import InputError
from rffid.raw_iq import RawIq

Inputs = dict[str, Floats]  # each with a row for each burst


class FrontEnd(NamedTuple):
    prepare: Callable[[Sequence[Burst]], Inputs]
    shapes: dict[str, tuple[int, ...]]  # of each input, less the batch
    # Parts of the inputs that a person can read, to be kept as fields of the bursts.
    shown: Callable[[Inputs], Inputs] = lambda inputs: {}
    # The stretch that it reads, at the rate that it reads it: what is to be denoised.
    window: Callable[[Burst], Burst] = lambda burst: burst


def front_end_for(receiver: str, name: str, version: int, settings: dict[str, Any]) -> FrontEnd:
    if (make := FRONT_ENDS.get((receiver, name, version))) is None:
        raise InputError(f"this release has no front end {name} version {version}")
    try:
        return make(**settings)
    except TypeError as error:
        raise InputError(f"{name} doesn't take the settings {settings}") from error


def one_by_one(prepare: Callable[[Samples, Fields], Inputs]) -> Callable[[Sequence[Burst]], Inputs]:
    def stacked(bursts: Sequence[Burst]) -> Inputs:
        rows = [prepare(*burst) for burst in bursts]
        return {name: np.stack([each[name] for each in rows]) for name in rows[0]}

    return stacked


def _pulse_fit(with_carrier: bool) -> FrontEnd:
    def prepare(frames: Sequence[Burst]) -> Inputs:
        inputs = {"features": adsb.pulse_fit(frames)}
        if with_carrier:
            inputs["cfo_hz"] = np.array([[fields["cfo_hz"]] for _, fields in frames], np.float32)
        return inputs

    shapes = [("features", (adsb.FEATURES,)), ("cfo_hz", (1,))][: 1 + with_carrier]
    return FrontEnd(prepare, dict(shapes), adsb.shown)


def _modulation(with_turn_on: bool) -> FrontEnd:
    def prepare(bursts: Sequence[Burst]) -> Inputs:
        inputs = {"features": drone.modulation(bursts)}
        if with_turn_on:
            inputs["turn_on"] = turn_on.turn_on(bursts)
        return inputs

    shapes = [("features", (drone.FEATURES,)), ("turn_on", (turn_on.FEATURES,))][: 1 + with_turn_on]
    return FrontEnd(prepare, dict(shapes))


def _raw_iq(**settings: Any) -> FrontEnd:
    raw = RawIq(**settings)
    return FrontEnd(one_by_one(raw.prepare), {"iq": raw.shape}, window=raw.window)


# Users' models depend on these. To change what one computes, add a version.
FRONT_ENDS: dict[tuple[str, str, int], Callable[..., FrontEnd]] = {
    ("adsb", "adsb-pulse-fit", 1): lambda: _pulse_fit(with_carrier=False),
    ("adsb", "adsb-pulse-fit", 2): lambda: _pulse_fit(with_carrier=True),
    ("adsb", "adsb-segments", 1): lambda: FrontEnd(one_by_one(segments.segments), segments.SHAPES),
    ("adsb", "iq", 1): _raw_iq,
    ("drone", "drone-modulation", 1): lambda: _modulation(with_turn_on=False),
    ("drone", "drone-modulation", 2): lambda: _modulation(with_turn_on=True),
    ("drone", "iq", 1): _raw_iq,
}
