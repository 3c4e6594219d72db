"""The burst_capture block."""

from rffid.drone.finder import BurstFinder

from ._finder import FinderBlock


class burst_capture(FinderBlock):
    """Emits a PDU for each burst in a wide band: mixed to zero, filtered and decimated."""

    def __init__(
        self, rate: float, freq: float | None = None, live: bool = False, gapped: bool = False
    ) -> None:
        super().__init__("drone", BurstFinder, rate, freq, live, gapped)
