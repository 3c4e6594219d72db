"""What the tracker knows about each link that the shipped model names."""

from typing import NamedTuple

from rffid.model import UNKNOWN


class Link(NamedTuple):
    category: str
    periods_ms: tuple[float, ...] = ()  # nominal; a make may differ by a few percent
    second_packet_ms: float = 0  # after the first of each period, on another channel
    # For a link whose timing can't be relied on: how many sure bursts show that it's there.
    enough_bursts: int = 0
    # For a link that isn't a drone's by itself: the period at which hopping makes it one.
    hops_as_drone_ms: float = 0


LINKS = {
    "dsm": Link("drone", (11, 22), second_packet_ms=4.01),
    "afhds": Link("drone", (1.51,)),
    "afhds2a": Link("drone", (3.85,)),
    "fasst": Link("drone", (7, 8, 14)),
    "sfhss": Link("drone", (6.8,)),
    "hott": Link("drone", (10,)),
    "accst": Link("drone", (9,)),
    "elrs-lora": Link("drone", (2, 3.003, 4, 6.666, 10, 20)),
    "elrs-flrc": Link("drone", (1, 2)),
    "ocusync": Link("drone", enough_bursts=7),
    "droneid": Link("drone", enough_bursts=3),
    "wifi": Link("other"),
    "bluetooth": Link("other"),
    "802.15.4": Link("other", hops_as_drone_ms=10),  # Jeti Duplex
    UNKNOWN: Link("unknown"),
}


def link_of(label: str) -> Link:
    """A label that a user's own model brings is taken to be a controller's."""
    return LINKS.get(label) or Link("drone")
