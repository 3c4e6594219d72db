"""Events on a ZMQ socket: the type as the topic, then JSON."""

import threading
import time

import zmq
from zmq.utils.monitor import recv_monitor_message

from rffid.errors import InputError
from rffid.events import Batch

_BACKLOG = 10_000  # events held for each subscriber
_POLL_MS = 100
_LINGER_MS = 1000


def full_endpoint(endpoint: str) -> str:
    """PORT and HOST:PORT spelled out; without a host, that means loopback."""
    if "://" in endpoint:
        return endpoint
    host, _, port = endpoint.rpartition(":")
    return f"tcp://{host or '127.0.0.1'}:{port}"


class ZmqOutlet:
    """A slow subscriber loses events, unless `wait_for` is set.

    Then the first event waits for that many subscribers, and each one for the slowest
    of them, until `impatient` is set.
    """

    def __init__(
        self, endpoint: str, wait_for: int = 0, impatient: threading.Event | None = None
    ) -> None:
        self._patient, self._awaited = wait_for > 0, wait_for
        self._impatient = impatient or threading.Event()
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.XPUB if self._patient else zmq.PUB)
        self._socket.sndhwm = _BACKLOG
        if self._patient:
            self._socket.setsockopt(zmq.XPUB_NODROP, 1)
            self._socket.setsockopt(zmq.XPUB_VERBOSE, 1)
            self._socket.sndtimeo = _POLL_MS
            watched = zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED
            self._monitor = self._socket.get_monitor_socket(watched)
        try:
            self._socket.bind(full_endpoint(endpoint).replace("//localhost:", "//127.0.0.1:"))
        except zmq.ZMQError as error:
            self._context.destroy(linger=0)
            reason = zmq.strerror(error.errno or 0)
            raise InputError(f"can't publish on {endpoint}: {reason}") from error

    def send(self, batch: Batch) -> None:
        if self._awaited:
            self._await_subscribers()
        for event, encoded in batch:
            self._send(event["type"].encode(), encoded)

    def _send(self, topic: bytes, encoded: bytes) -> None:
        while True:
            try:
                self._socket.send(topic, zmq.SNDMORE)
                self._socket.send(encoded)
                return
            except zmq.Again:
                if self._impatient.is_set():
                    self._socket.setsockopt(zmq.XPUB_NODROP, 0)

    def _await_subscribers(self) -> None:
        # One subscriber may ask for several topics, so connections are counted too.
        connections = subscriptions = 0
        while min(connections, subscriptions) < self._awaited and not self._impatient.is_set():
            if self._socket.poll(_POLL_MS):
                subscriptions += self._socket.recv().startswith(b"\x01")
            while self._monitor.poll(0):
                accepted = recv_monitor_message(self._monitor)["event"] == zmq.EVENT_ACCEPTED
                connections += 1 if accepted else -1
        time.sleep(0.2)  # for the last one's remaining topics
        self._socket.poll(0)
        self._socket.disable_monitor()
        self._awaited = 0

    def close(self) -> None:
        """Returns once the backlog is delivered, or has had its chance."""
        linger = -1 if self._patient else _LINGER_MS
        closing = threading.Thread(target=self._context.destroy, args=[linger], daemon=True)
        closing.start()
        while closing.is_alive() and not (self._patient and self._impatient.is_set()):
            closing.join(_POLL_MS / 1000)
