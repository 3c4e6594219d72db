"""The drone_receiver hierarchical block."""

from pathlib import Path

from rffid.model import Model

from ._receiver import Receiver
from .burst_capture import burst_capture
from .drone_tracker import drone_tracker


class drone_receiver(Receiver):
    """The whole 2.4 GHz chain. Without a model it only finds bursts."""

    def __init__(
        self,
        rate: float,
        model: Model | None,
        freq: float | None = None,
        live: bool = False,
        gapped: bool = False,
        away_s: float = 0,
        alarm_folder: Path | None = None,
    ) -> None:
        super().__init__(
            "drone_receiver",
            burst_capture(rate, freq, live, gapped),
            model,
            drone_tracker(away_s, alarm_folder),
        )
