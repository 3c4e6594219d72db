"""Events from any number of sensors, checked and counted."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import fastjsonschema
import orjson
import zmq

from rffid.errors import InputError
from rffid.events import Batch, Event
from rffid.keys import subscribe_with
from rffid.outlets.sockets import full_endpoint
from rffid.resources import EVENT_SCHEMA

_LARGEST_EVENT = 100_000  # bytes
_BATCH = 500
_MOST_SEQUENCES = 10_000


class Subscriber:
    """ZMQ reconnects by itself, so a sensor may start later or restart."""

    def __init__(
        self, endpoints: Iterable[str], topics: Sequence[str] = (), keys: Path | None = None
    ) -> None:
        self.troubles: Counter[str] = Counter()  # events "lost" and "malformed"; "restarts"
        self._validate = fastjsonschema.compile(orjson.loads(EVENT_SCHEMA.read_bytes()))
        self._context, self._poller = zmq.Context(), zmq.Poller()
        self._endpoints: dict[zmq.Socket[bytes], str] = {}
        self._homes: dict[str, str] = {}  # of each sensor's name
        self._expected: dict[tuple[str, str], tuple[str, int]] = {}
        for endpoint in dict.fromkeys(map(full_endpoint, endpoints)):
            socket = self._context.socket(zmq.SUB)
            self._endpoints[socket] = endpoint
            # Without heartbeats, a sensor that lost power would look connected for ever.
            socket.heartbeat_ivl, socket.heartbeat_timeout = 5000, 30_000
            for topic in topics or [""]:
                socket.subscribe(topic)
            if keys:
                subscribe_with(socket, keys)
            try:
                socket.connect(endpoint)
            except zmq.ZMQError as error:
                raise InputError(f"can't subscribe to {endpoint}: {error.strerror}") from error
            self._poller.register(socket, zmq.POLLIN)

    def receive(self, timeout_s: float) -> Batch:
        batch = []
        for socket, _ in self._poller.poll(round(timeout_s * 1000)):
            for _ in range(_BATCH):
                try:
                    parts = socket.recv_multipart(zmq.NOBLOCK)
                except zmq.Again:
                    break
                if event := self._checked(parts):
                    self._account_for(event, self._endpoints[socket])
                    batch.append((event, orjson.dumps(event)))
        return batch

    def close(self) -> None:
        self._context.destroy(linger=0)

    def _checked(self, parts: list[bytes]) -> Event | None:
        try:
            _, body = parts
            if len(body) <= _LARGEST_EVENT:
                event: Event = self._validate(orjson.loads(body))
                orjson.dumps(event)  # which refuses what is nested too deep
                return event
        except (ValueError, TypeError):
            pass
        self.troubles["malformed"] += 1
        return None

    def _account_for(self, event: Event, endpoint: str) -> None:
        if len(self._expected) > _MOST_SEQUENCES:
            self._expected.clear()
            self._homes.clear()
        # Two sensors that were left with the same name are still two.
        if self._homes.setdefault(event["sensor"], endpoint) != endpoint:
            event["sensor"] += f" at {endpoint}"
        key, seq = (event["sensor"], event["type"]), event["seq"]
        run, expected = self._expected.get(key, (event["run"], seq))
        if run != event["run"] or seq < expected:
            self.troubles["restarts"] += event["type"] == "status"
        else:
            self.troubles["lost"] += seq - expected
        self._expected[key] = event["run"], seq + 1
