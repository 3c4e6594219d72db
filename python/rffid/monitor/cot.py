"""Cursor-on-Target, for TAK. An `Outlet`."""

import socket
import time
import urllib.parse
from typing import Any
from xml.etree import ElementTree

from rffid.errors import InputError
from rffid.events import Batch, Event, rfc3339
from rffid.monitor.board import Aircraft, Board, printable

_UNKNOWN_M = 9_999_999.0  # how CoT says that an error or a height isn't known
_EMITTER_RANGE_M = 1000.0  # all we know is that it's within earshot of the sensor
_FOOT_M, _KNOT_M_S = 0.3048, 0.5144
_RETRY_S = 5.0


def cot_event(
    uid: str,
    kind: str,
    stale_s: float,
    point: dict[str, float],
    name: str,
    remarks: str,
    **details: dict[str, Any],
) -> bytes:
    now = time.time()
    times = {"time": now, "start": now, "stale": now + stale_s}
    root = ElementTree.Element(
        "event",
        {"version": "2.0", "uid": printable(uid), "type": kind, "how": "m-g"},
        **{key: str(rfc3339(value)) for key, value in times.items()},
    )
    whole = {"lat": 0.0, "lon": 0.0, "hae": _UNKNOWN_M, "ce": _UNKNOWN_M, "le": _UNKNOWN_M} | point
    ElementTree.SubElement(root, "point", {key: str(value) for key, value in whole.items()})
    detail = ElementTree.SubElement(root, "detail")
    for tag, attributes in {"contact": {"callsign": name}, **details}.items():
        ElementTree.SubElement(
            detail, tag, {key: printable(str(value)) for key, value in attributes.items()}
        )
    ElementTree.SubElement(detail, "remarks").text = printable(remarks)
    encoded: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return encoded


class CotOutlet:
    """Sends to udp://HOST:PORT or tcp://HOST:PORT, and goes on trying while that is down."""

    def __init__(self, url: str) -> None:
        parts = urllib.parse.urlsplit(url)
        try:
            kind = {"udp": socket.SOCK_DGRAM, "tcp": socket.SOCK_STREAM}[parts.scheme]
            if not (parts.hostname and parts.port):
                raise ValueError(url)
        except (KeyError, ValueError) as error:
            raise InputError(f"{url} isn't udp://HOST:PORT or tcp://HOST:PORT") from error
        self.failure: OSError | None = None  # of the latest attempt
        self._address, self._kind = (parts.hostname, parts.port), kind
        self._socket: socket.socket | None = None
        self._retry_at = 0.0
        self._board = Board()

    def send(self, batch: Batch) -> None:
        self._board.send(batch)
        for event, _ in batch:
            if message := self._translate(event):
                self._deliver(message)

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    def _translate(self, event: Event) -> bytes | None:
        if event["type"] == "adsb.frame" and event["decoded"].get("latitude") is not None:
            return _aircraft(self._board.aircraft[event["icao"]])
        if event["type"] == "adsb.alert":
            aircraft = self._board.aircraft[event["icao"]]
            remarks = f"{event['reason'].replace('_', ' ')}, heard by {event['sensor']}"
            point = _point_of(aircraft) or self._near_sensor(event, "adsb")
            link = {"uid": f"ICAO-{aircraft.icao}", "type": "a-s-A", "relation": "p-p"}
            return cot_event(
                f"rffid-alert-{aircraft.icao}",
                "b-a",
                600,
                point,
                f"Spoofed? {aircraft.icao}",
                remarks,
                link=link,
            )
        if event["type"] == "drone.emitter":
            uid = f"rffid-{event['sensor']}-{event['run']}-{event['emitter']}"
            kind = "a-u-A-M-F-Q" if event["category"] == "drone" else "a-u-G"
            remarks = f"{event['label']} link near {event['sensor']}, {event['bursts']} bursts"
            stale_s = 0 if event["state"] == "lost" else 30
            return cot_event(
                uid,
                kind,
                stale_s,
                self._near_sensor(event, "drone"),
                event["unit"] or event["label"],
                remarks,
            )
        return None

    def _near_sensor(self, event: Event, receiver: str) -> dict[str, float]:
        position = self._board.statuses.get((event["sensor"], receiver), {}).get("position")
        return {"lat": position[0], "lon": position[1], "ce": _EMITTER_RANGE_M} if position else {}

    def _deliver(self, message: bytes) -> None:
        if not self._socket and time.monotonic() < self._retry_at:
            return
        try:
            if not self._socket:
                family, _, _, _, address = socket.getaddrinfo(*self._address, type=self._kind)[0]
                self._socket = socket.socket(family, self._kind)
                self._socket.settimeout(2)
                self._socket.connect(address)
            self._socket.sendall(message)
            self.failure = None
        except OSError as error:
            self.close()
            self.failure, self._retry_at = error, time.monotonic() + _RETRY_S


def _point_of(aircraft: Aircraft) -> dict[str, float]:
    details = aircraft.details
    if "latitude" not in details or "longitude" not in details:
        return {}
    height = {"hae": round(details["altitude"] * _FOOT_M, 1)} if "altitude" in details else {}
    return {"lat": details["latitude"], "lon": details["longitude"], **height}


def _aircraft(aircraft: Aircraft) -> bytes:
    details = aircraft.details
    track = {
        "course": details.get("track", 0),
        "speed": round(details.get("groundspeed", 0) * _KNOT_M_S, 1),
    }
    kind = "a-s-A" if aircraft.alerts else "a-n-A-C"  # suspect; or neutral and civil
    name, remarks = details.get("callsign") or aircraft.icao, f"fingerprint: {aircraft.verdict}"
    return cot_event(
        f"ICAO-{aircraft.icao}", kind, 60, _point_of(aircraft), name, remarks, track=track
    )
