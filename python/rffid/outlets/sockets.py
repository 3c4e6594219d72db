"""What the outlets that listen on a socket share."""

import threading

import zmq

from rffid.errors import InputError

POLL_MS = 100
LINGER_MS = 1000


def full_endpoint(endpoint: str) -> str:
    """PORT and HOST:PORT spelled out; without a host, that means loopback."""
    if "://" not in endpoint:
        host, _, port = endpoint.rpartition(":")
        endpoint = f"tcp://{host or '127.0.0.1'}:{port}"
    # ZMQ would wrap such a port round and use another.
    port = endpoint.rpartition(":")[2]
    if endpoint.startswith("tcp://") and not (port.isdecimal() and 0 < int(port) < 65536):
        raise InputError(f"{endpoint} doesn't end in a port from 1 to 65535")
    return endpoint.replace("//localhost:", "//127.0.0.1:")


class Listener:
    """A slow reader loses data, unless `wait_for` is set.

    Then the first data waits for that many readers, and all of it for the slowest of
    them, until `impatient` is set.
    """

    def __init__(
        self, kind: int, backlog: int, wait_for: int, impatient: threading.Event | None
    ) -> None:
        self._awaited, self._waits = wait_for, wait_for > 0
        self._impatient = impatient or threading.Event()
        self._context = zmq.Context()
        self._socket = self._context.socket(kind)
        self._socket.sndhwm = backlog
        self._socket.sndtimeo = POLL_MS if self._waits else 0

    @property
    def _is_patient(self) -> bool:
        return self._waits and not self._impatient.is_set()

    def _bind(self, endpoint: str) -> None:
        try:
            self._socket.bind(full_endpoint(endpoint))
        except zmq.ZMQError as error:
            self.close()
            reason = zmq.strerror(error.errno or 0)
            raise InputError(f"can't listen on {endpoint}: {reason}") from error

    def _send_pair(self, first: bytes, second: bytes) -> None:
        while True:
            try:
                self._socket.send(first, zmq.SNDMORE)
                self._socket.send(second)
                return
            except zmq.Again:
                if not self._is_patient:
                    self._socket.sndtimeo = 0
                    return

    def close(self) -> None:
        """Returns once the backlog is delivered, or has had its chance."""
        linger = -1 if self._is_patient else LINGER_MS
        closing = threading.Thread(target=self._context.destroy, args=[linger], daemon=True)
        closing.start()
        while closing.is_alive() and (linger > 0 or self._is_patient):
            closing.join(POLL_MS / 1000)
