"""What the tracker knows about each link that the shipped model names."""

from typing import NamedTuple

from rffid.model import UNKNOWN


class Link(NamedTuple):
    category: str
    periods_ms: tuple[float, ...] = ()  # nominal; a make may differ by a few percent
    second_packet_ms: float = 0  # after the first of each period
    has_replies: bool = False  # telemetry from the aircraft, on the same channel
    enough_bursts: int = 8  # to show that it's there when its timing doesn't
    is_drone_if_hopping: bool = False


LINKS = {
    "dsm": Link("drone", (11, 22), second_packet_ms=4.01),
    "afhds": Link("drone", (1.51,)),
    "afhds2a": Link("drone", (3.85,), has_replies=True),
    "fasst": Link("drone", (7, 8, 14)),
    "sfhss": Link("drone", (6.8,), second_packet_ms=1.625, has_replies=True),
    "hott": Link("drone", (10,), has_replies=True),
    "accst": Link("drone", (9,), has_replies=True),
    "elrs-lora": Link("drone", (2, 3.003, 4, 6.666, 10, 20)),
    "elrs-flrc": Link("drone", (1, 2)),
    "ocusync": Link("drone"),
    "droneid": Link("drone", enough_bursts=3),
    "wifi": Link("other"),
    "bluetooth": Link("other"),
    "802.15.4": Link("other", (10,), has_replies=True, is_drone_if_hopping=True),  # Jeti Duplex
    UNKNOWN: Link("unknown", has_replies=True),
}


def link_of(label: str) -> Link:
    """A label that a user's own model brings is taken to be a controller's."""
    return LINKS.get(label) or Link("drone")
