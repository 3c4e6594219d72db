"""Serves a board as one page, which asks for a snapshot twice a second.

Snapshots, unlike a stream of events, cost the same however busy the band or slow the page.
"""

import dataclasses
import ipaddress
import threading
import time
import urllib.parse
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from rffid.errors import InputError
from rffid.events import Event, encode
from rffid.monitor.board import Board, condition
from rffid.outlets.sockets import full_endpoint
from rffid.resources import DASHBOARD

DEFAULT_PORT = "8090"
_FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/plots.js": ("plots.js", "text/javascript"),
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def snapshot(board: Board) -> dict[str, Any]:
    now = time.monotonic()

    def aged(row: Event) -> Event:
        return row | {"age_s": round(now - row["seen"], 1)}

    with board.lock:
        rates = {
            sensor: status["rate"]
            for (sensor, receiver), status in board.statuses.items()
            if receiver == "drone"
        }
        return {
            "aircraft": [aged(dataclasses.asdict(each)) for each in board.aircraft.values()],
            "alerts": [aged(each) for each in list(board.alerts)[-12:]],
            "emitters": [aged(each) for each in board.emitters.values()],
            "sensors": [
                aged(each) | {"health": condition(each)} for each in board.statuses.values()
            ],
            "hops": _hops(board, rates),
            "troubles": dict(board.troubles),
        }


def _hops(board: Board, rates: dict[str, float]) -> list[tuple[float, float, float, str]]:
    """Seconds before the latest, duration, MHz and label. Samples time them best."""
    latest = {event["sensor"]: (seen, event["sample"]) for seen, event in board.hops}
    newest = max((seen for seen, _ in latest.values()), default=0)
    hops = []
    for _, event in board.hops:
        seen, sample = latest[event["sensor"]]
        if rate := rates.get(event["sensor"]):
            age = newest - seen + (sample - event["sample"]) / rate
            hertz = event["freq_hz"] or event["offset_hz"]
            hops.append((round(age, 5), event["duration_s"], hertz / 1e6, event["label"]))
    return hops


class Dashboard(ThreadingHTTPServer):
    """Serves from the moment that it's made."""

    daemon_threads = True

    def __init__(self, board: Board, listen: str = DEFAULT_PORT) -> None:
        host, _, port = full_endpoint(listen).partition("://")[2].rpartition(":")
        self.board, self.host, self.url = board, host, f"http://{host}:{port}/"
        try:
            super().__init__((host, int(port)), _Handler)
        except (OSError, ValueError) as error:
            raise InputError(
                f"can't listen on {listen}: {getattr(error, 'strerror', error)}"
            ) from error
        threading.Thread(target=self.serve_forever, args=[0.1], daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that hangs up is no news."""


class _Handler(BaseHTTPRequestHandler):
    server: Dashboard
    timeout = 10

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if not self._is_our_page():
            self.send_error(
                HTTPStatus.FORBIDDEN, "Open this page by its address, such as 127.0.0.1"
            )
        elif path == "/state":
            self._reply(encode(snapshot(self.server.board)), "application/json")
        elif path in _FILES:
            name, kind = _FILES[path]
            self._reply((DASHBOARD / name).read_bytes(), kind)
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _is_our_page(self) -> bool:
        """Another site could point its own name at us, and so become our origin."""
        host = self.headers.get("Host", "")
        if self.headers.get("Origin", f"http://{host}") != f"http://{host}":
            return False
        try:
            name = urllib.parse.urlsplit(f"//{host}").hostname or ""
            return name in ("localhost", self.server.host.lower()) or bool(
                ipaddress.ip_address(name)
            )
        except ValueError:
            return False

    def _reply(self, body: bytes, kind: str) -> None:
        self.send_response(HTTPStatus.OK)
        sized = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (sized | _HEADERS).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Two requests a second would bury everything else."""
