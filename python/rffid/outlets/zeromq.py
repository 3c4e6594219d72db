"""Events on a ZMQ socket: the type as the topic, then JSON."""

import threading
import time
from pathlib import Path

import zmq
from zmq.utils.monitor import recv_monitor_message

from rffid.events import Batch
from rffid.keys import Gatekeeper
from rffid.outlets.sockets import LINGER_MS, POLL_MS, Listener

_BACKLOG = 10_000  # events held for each subscriber


class ZmqOutlet(Listener):
    """With a folder of `keys`, events are encrypted and only its subscribers get them."""

    def __init__(
        self,
        endpoint: str,
        wait_for: int = 0,
        impatient: threading.Event | None = None,
        keys: Path | None = None,
    ) -> None:
        super().__init__(zmq.XPUB if wait_for else zmq.PUB, _BACKLOG, wait_for, impatient)
        self._socket.maxmsgsize = 1000  # all that a subscriber sends is its topics
        self._gatekeeper = Gatekeeper(self._socket, keys) if keys else None
        if wait_for:
            self._socket.setsockopt(zmq.XPUB_NODROP, 1)
            self._socket.setsockopt(zmq.XPUB_VERBOSE, 1)
            watched = zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED
            self._monitor = self._socket.get_monitor_socket(watched)
        self._bind(endpoint)

    def send(self, batch: Batch) -> None:
        if self._awaited:
            self._await_subscribers()
        for event, encoded in batch:
            self._send_pair(event["type"].encode(), encoded)

    def _await_subscribers(self) -> None:
        # One subscriber may ask for several topics, so connections are counted too.
        connections = subscriptions = 0
        while min(connections, subscriptions) < self._awaited and self._is_patient:
            if self._socket.poll(POLL_MS):
                subscriptions += self._socket.recv().startswith(b"\x01")
            while self._monitor.poll(0):
                accepted = recv_monitor_message(self._monitor)["event"] == zmq.EVENT_ACCEPTED
                connections += 1 if accepted else -1
        time.sleep(0.2)  # for the last one's remaining topics
        self._socket.poll(0)
        self._socket.disable_monitor()
        self._awaited = 0

    def close(self) -> None:
        if self._gatekeeper:
            # The socket goes first: without a gatekeeper, ZMQ lets any key in.
            self._socket.close(-1 if self._is_patient else LINGER_MS)
            time.sleep(POLL_MS / 1000)
            self._gatekeeper.stop()
        super().close()
