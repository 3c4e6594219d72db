"""The adsb_receiver hierarchical block."""

from pathlib import Path

from rffid.gallery import Gallery
from rffid.model import Model

from ._receiver import Receiver
from .adsb_finder import adsb_finder
from .adsb_verifier import adsb_verifier
from .burst_recorder import burst_recorder


class adsb_receiver(Receiver):
    """The whole 1090 MHz chain. Without a model it only decodes."""

    def __init__(
        self,
        rate: float,
        model: Model | None,
        freq: float | None = None,
        live: bool = False,
        gapped: bool = False,
        position: tuple[float, float] | None = None,
        alarm_folder: Path | None = None,
        gallery: Gallery | None = None,
        radio: str = "",
        recorder: burst_recorder | None = None,
    ) -> None:
        finder = adsb_finder(rate, freq, live, gapped)
        verifier = adsb_verifier(model, position, alarm_folder, gallery, radio)
        super().__init__("adsb_receiver", finder, model, verifier, recorder)
