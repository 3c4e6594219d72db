"""The ways of turning a burst into a model's inputs, by the name that a model gives."""

from collections.abc import Callable
from typing import NamedTuple

from rffid.adsb import front_end as adsb
from rffid.arrays import Floats, Samples
from rffid.burst import Fields
from rffid.drone import front_end as drone


class FrontEnd(NamedTuple):
    receiver: str
    prepare: Callable[[Samples, Fields], dict[str, Floats]]
    shapes: dict[str, tuple[int, ...]]  # of each input, less the batch
    # Parts of the inputs that a person can read, to be kept as fields of the burst.
    shown: Callable[[dict[str, Floats]], Fields] = lambda inputs: {}


# Users' models depend on these. To change what one computes, add a version.
FRONT_ENDS = {
    ("adsb-pulse-fit", 1): FrontEnd(
        "adsb", adsb.pulse_fit, {"features": (adsb.FEATURES,)}, adsb.shown
    ),
    ("drone-modulation", 1): FrontEnd("drone", drone.modulation, {"features": (drone.FEATURES,)}),
}
