"""Frames in the Beast binary format over TCP, as readsb, tar1090 and feeders read them."""

import threading

import zmq

from rffid.events import Batch, Event
from rffid.outlets.sockets import POLL_MS, Listener

_ESCAPE = b"\x1a"
_CLOCK_HZ = 12e6
_STAMPED_AT_S = 64e-6  # the end of bit 56, whatever the frame's length
_BACKLOG = 1000  # batches held for each client


def beast_frame(event: Event, rate: float) -> bytes:
    message = bytes.fromhex(event["hex"])
    ticks: int = round((event["sample"] / rate + _STAMPED_AT_S) * _CLOCK_HZ) % (1 << 48)
    level = min(max(round(255 * 10 ** (event["level_dbfs"] / 20)), 1), 255)
    body = ticks.to_bytes(6) + bytes([level]) + message
    return _ESCAPE + (b"3" if len(message) == 14 else b"2") + body.replace(_ESCAPE, 2 * _ESCAPE)


class BeastOutlet(Listener):
    def __init__(
        self,
        endpoint: str,
        rate: float,
        wait_for: int = 0,
        impatient: threading.Event | None = None,
    ) -> None:
        super().__init__(zmq.STREAM, _BACKLOG, wait_for, impatient)
        self._rate = rate
        self._clients: set[bytes] = set()
        self._bind(endpoint)

    def send(self, batch: Batch) -> None:
        self._greet(0)
        while len(self._clients) < self._awaited and self._is_patient:
            self._greet(POLL_MS)
        self._awaited = 0
        frames = (event for event, _ in batch if event["type"] == "adsb.frame")
        if self._clients and (data := b"".join(beast_frame(each, self._rate) for each in frames)):
            for client in list(self._clients):
                try:
                    self._send_pair(client, data)
                except zmq.ZMQError:
                    continue  # it has gone, and the next greeting will say so

    def _greet(self, timeout_ms: int) -> None:
        """An empty message marks a client coming or going. What clients say is ignored."""
        for _ in range(_BACKLOG):
            if not self._socket.poll(timeout_ms):
                return
            client, said = self._socket.recv_multipart()
            self._clients ^= set() if said else {client}
            timeout_ms = 0
