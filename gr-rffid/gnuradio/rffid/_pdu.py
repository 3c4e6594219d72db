"""Between Python values and the standard PDUs that travel between blocks."""

import struct
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import orjson
import pmt

from rffid.arrays import Samples
from rffid.events import Event, encode

Pmt = Any


class _Vector:
    """Converts through PMT's wire format, ten times faster than item by item."""

    _HEADER = struct.Struct(">BBIBx")

    def __init__(self, subtype: int, dtype: type, holds: Callable[[Pmt], bool]) -> None:
        self._subtype, self._holds = subtype, holds
        self._native, self._wire = np.dtype(dtype), np.dtype(dtype).newbyteorder(">")

    def pack_bytes(self, items: bytes) -> Pmt:
        count = len(items) // self._wire.itemsize
        return pmt.deserialize_str(
            self._HEADER.pack(0x0A, self._subtype, count, 1) + items
        )

    def unpack_bytes(self, vector: Pmt) -> bytes:
        if not self._holds(vector):
            raise TypeError(f"expected a vector of {self._native}")
        return bytes(pmt.serialize_str(vector)[self._HEADER.size :])

    def pack(self, values: np.ndarray) -> Pmt:
        return self.pack_bytes(values.astype(self._wire).tobytes())

    def unpack(self, vector: Pmt) -> np.ndarray:
        return np.frombuffer(self.unpack_bytes(vector), self._wire).astype(self._native)


_U8 = _Vector(0x00, np.uint8, pmt.is_u8vector)
_F32 = _Vector(0x08, np.float32, pmt.is_f32vector)
_C32 = _Vector(0x0A, np.complex64, pmt.is_c32vector)


class _Codec(NamedTuple):
    pack: Callable[[Any], Pmt]
    unpack: Callable[[Pmt], Any]


_INDEX = _Codec(pmt.from_uint64, pmt.to_uint64)
_INTEGER = _Codec(pmt.from_long, pmt.to_long)
_REAL = _Codec(pmt.from_double, pmt.to_double)
_BYTES = _Codec(_U8.pack_bytes, _U8.unpack_bytes)
_REALS = _Codec(_F32.pack, _F32.unpack)
# Symbols are never freed, so this is only for strings from a small set.
_WORD = _Codec(pmt.intern, pmt.symbol_to_string)

_CODECS = {
    "sample": _INDEX,
    "time": _REAL,
    "rate": _REAL,
    "snr_db": _REAL,
    "message": _BYTES,
    "repaired_bits": _INTEGER,
    "onset": _REAL,
    "cfo_hz": _REAL,
    "coherence": _REAL,
    "clipped": _REAL,
    "denoised": _WORD,
    "label": _WORD,
    "confidence": _REAL,
    "embedding": _REALS,
    "variance": _REALS,
    "type": _WORD,
}
_FIELDS = {name: (pmt.intern(name), *codec) for name, codec in _CODECS.items()}
_NOTHING = pmt.PMT_NIL


class Pdu:
    """A received PDU. Fields are converted only when they are asked for."""

    __slots__ = ("_meta", "_vector")

    def __init__(self, message: Pmt) -> None:
        if not pmt.is_pdu(message):
            raise TypeError("the message isn't a PDU")
        self._meta, self._vector = pmt.car(message), pmt.cdr(message)

    def get(self, name: str) -> Any:
        key, _, unpack = _FIELDS[name]
        value = pmt.dict_ref(self._meta, key, _NOTHING)
        return None if value is _NOTHING else unpack(value)

    def __getitem__(self, name: str) -> Any:
        value = self.get(name)
        if value is None:
            raise KeyError(f"the PDU has no {name}")
        return value

    def samples(self) -> Samples:
        return _C32.unpack(self._vector)

    def event(self) -> Event:
        event: Event = orjson.loads(_U8.unpack_bytes(self._vector))
        return event

    def amended(self, fields: Mapping[str, Any], samples: Samples | None = None) -> Pmt:
        """This PDU with `fields` set, and all else passed on untouched."""
        meta = self._meta
        for name, value in fields.items():
            key, pack, _ = _FIELDS[name]
            meta = pmt.dict_add(meta, key, pack(value))
        return pmt.cons(meta, self._vector if samples is None else _C32.pack(samples))


def _new_meta(fields: Mapping[str, Any]) -> Pmt:
    meta = _NOTHING
    for name, value in fields.items():
        key, pack, _ = _FIELDS[name]
        meta = pmt.acons(key, pack(value), meta)
    return meta


def burst_pdu(samples: Samples, fields: Mapping[str, Any]) -> Pmt:
    return pmt.cons(_new_meta(fields), _C32.pack(samples))


def event_pdu(event: Event) -> Pmt:
    return pmt.cons(_new_meta({"type": event["type"]}), _U8.pack_bytes(encode(event)))


_TICK = pmt.intern("rffid_tick")


def tick_message(status: Event) -> Pmt:
    """Not a PDU: ticks go only to our own blocks."""
    return pmt.cons(_TICK, _U8.pack_bytes(encode(status)))


def read_tick(message: Pmt) -> Event | None:
    if not (pmt.is_pair(message) and pmt.car(message) is _TICK):
        return None
    status: Event = orjson.loads(_U8.unpack_bytes(pmt.cdr(message)))
    return status
