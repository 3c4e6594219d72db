"""The drone_receiver hierarchical block."""

from pathlib import Path

from rffid.gallery import Gallery
from rffid.model import Model

from ._receiver import Receiver
from .burst_capture import burst_capture
from .burst_recorder import burst_recorder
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
        gallery: Gallery | None = None,
        recorder: burst_recorder | None = None,
    ) -> None:
        finder = burst_capture(rate, freq, live, gapped)
        tracker = drone_tracker(away_s, alarm_folder, model, gallery)
        super().__init__("drone_receiver", finder, model, tracker, recorder)
