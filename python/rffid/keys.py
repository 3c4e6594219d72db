"""CURVE keys, for events that cross a network.

Each side has a folder with its own secret key and the public keys of the other side.
"""

import os
from pathlib import Path

import zmq
import zmq.auth
from zmq.auth.thread import ThreadAuthenticator

from rffid.errors import InputError

SENSOR, SUBSCRIBER = "sensor", "subscriber"


def create_keys(folder: Path) -> None:
    sides = {SENSOR: SUBSCRIBER, SUBSCRIBER: SENSOR}
    if any((folder / side).exists() for side in sides):
        raise InputError(f"{folder} already holds keys; choose another folder")
    mask = os.umask(0o077)
    try:
        for side in sides:
            (folder / side).mkdir(parents=True)
        for side, other in sides.items():
            public, _ = zmq.auth.create_certificates(folder / side, side)
            Path(public).rename(folder / other / f"{side}.key")
    finally:
        os.umask(mask)


def _load(path: Path) -> tuple[bytes, bytes | None]:
    try:
        return zmq.auth.load_certificate(path)
    except (OSError, ValueError) as error:
        raise InputError(f"{path} isn't a readable key; rffid keys makes the folder") from error


def _identify(socket: zmq.Socket[bytes], path: Path) -> None:
    try:
        socket.curve_publickey, socket.curve_secretkey = _load(path)
    except (zmq.ZMQError, TypeError) as error:
        raise InputError(f"{path} is damaged") from error


def subscribe_with(socket: zmq.Socket[bytes], folder: Path) -> None:
    _identify(socket, folder / f"{SUBSCRIBER}.key_secret")
    socket.curve_serverkey = _load(folder / f"{SENSOR}.key")[0]


class Gatekeeper:
    """Lets only the subscribers whose public keys are in `folder` connect to `socket`."""

    def __init__(self, socket: zmq.Socket[bytes], folder: Path) -> None:
        _identify(socket, folder / f"{SENSOR}.key_secret")
        socket.curve_server = True
        self._authenticator = ThreadAuthenticator(socket.context)
        self._authenticator.start()
        self._authenticator.configure_curve(domain="*", location=str(folder))

    def stop(self) -> None:
        self._authenticator.stop()
