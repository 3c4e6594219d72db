"""The ways of turning a burst into a model's inputs, by the name that a model gives."""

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

Inputs = dict[str, Floats]


class FrontEnd(NamedTuple):
    prepare: Callable[[Samples, Fields], Inputs]
    shapes: dict[str, tuple[int, ...]]  # of each input, less the batch
    # Parts of the inputs that a person can read, to be kept as fields of the burst.
    shown: Callable[[Inputs], Fields] = lambda inputs: {}
    # The stretch that it reads, at the rate that it reads it: what is to be denoised.
    window: Callable[[Burst], Burst] = lambda burst: burst


def front_end_for(receiver: str, name: str, version: int, settings: dict[str, Any]) -> FrontEnd:
    if (make := FRONT_ENDS.get((receiver, name, version))) is None:
        raise InputError(f"this release has no front end {name} version {version}")
    try:
        return make(**settings)
    except TypeError as error:
        raise InputError(f"{name} doesn't take the settings {settings}") from error


def stacked(batch: Sequence[Inputs]) -> Inputs:
    return {name: np.concatenate([each[name] for each in batch]) for name in batch[0]}


def _pulse_fit_and_carrier(samples: Samples, fields: Fields) -> Inputs:
    inputs = adsb.pulse_fit(samples, fields)
    return inputs and inputs | {"cfo_hz": np.array([[fields["cfo_hz"]]], np.float32)}


def _modulation_and_turn_on(samples: Samples, fields: Fields) -> Inputs:
    return drone.modulation(samples, fields) | {"turn_on": turn_on.turn_on(samples, fields)}


def _raw_iq(**settings: Any) -> FrontEnd:
    raw = RawIq(**settings)
    return FrontEnd(raw.prepare, {"iq": raw.shape}, window=raw.window)


_PULSE_FIT: dict[str, tuple[int, ...]] = {"features": (adsb.FEATURES,)}
_MODULATION: dict[str, tuple[int, ...]] = {"features": (drone.FEATURES,)}

# Users' models depend on these. To change what one computes, add a version.
FRONT_ENDS: dict[tuple[str, str, int], Callable[..., FrontEnd]] = {
    ("adsb", "adsb-pulse-fit", 1): lambda: FrontEnd(adsb.pulse_fit, _PULSE_FIT, adsb.shown),
    ("adsb", "adsb-pulse-fit", 2): lambda: FrontEnd(
        _pulse_fit_and_carrier, _PULSE_FIT | {"cfo_hz": (1,)}, adsb.shown
    ),
    ("adsb", "adsb-segments", 1): lambda: FrontEnd(segments.segments, dict(segments.SHAPES)),
    ("adsb", "iq", 1): _raw_iq,
    ("drone", "drone-modulation", 1): lambda: FrontEnd(drone.modulation, _MODULATION),
    ("drone", "drone-modulation", 2): lambda: FrontEnd(
        _modulation_and_turn_on, _MODULATION | {"turn_on": (turn_on.FEATURES,)}
    ),
    ("drone", "iq", 1): _raw_iq,
}
