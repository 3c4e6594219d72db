"""The adsb_verifier block."""

from rffid.adsb.reporter import FrameReporter
from rffid.model import Model

from ._flow import PduBlock
from ._pdu import Pdu, event_pdu


class adsb_verifier(PduBlock):
    """Turns frames into `adsb.frame` events with a verdict, and raises `adsb.alert`."""

    def __init__(
        self, model: Model | None = None, position: tuple[float, float] | None = None
    ) -> None:
        super().__init__("adsb_verifier")
        self._reporter = FrameReporter(model.card.thresholds if model else {}, position)

    def handle(self, pdu: Pdu) -> None:
        for event in self._reporter.report(pdu):
            self.send(event_pdu(event))
