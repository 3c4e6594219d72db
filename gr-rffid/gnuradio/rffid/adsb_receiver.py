"""The adsb_receiver hierarchical block."""

from pathlib import Path

from rffid.model import Model

from ._receiver import Receiver
from .adsb_finder import adsb_finder
from .adsb_verifier import adsb_verifier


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
    ) -> None:
        finder = adsb_finder(rate, freq, live, gapped)
        super().__init__(
            "adsb_receiver", finder, model, adsb_verifier(model, position, alarm_folder)
        )
