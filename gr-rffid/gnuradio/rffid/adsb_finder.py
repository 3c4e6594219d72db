"""The adsb_finder block."""

from functools import partial

from rffid.adsb.finder import FrameFinder, Trusted

from ._finder import FinderBlock


class adsb_finder(FinderBlock):
    """Detects preambles, demodulates, and emits a PDU for each frame that passes its CRC."""

    def __init__(
        self, rate: float, freq: float | None = None, live: bool = False, gapped: bool = False
    ) -> None:
        super().__init__("adsb", partial(FrameFinder, trusted=Trusted()), rate, freq, live, gapped)
