"""Between Python values and the standard PDUs that stock blocks send and receive."""

import struct
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import orjson
import pmt
from numpy.typing import NDArray

from rffid.burst import Burst
from rffid.events import Event, encode

Pmt = Any


class _Vector:
    """Converts through PMT's wire format, ten times faster than item by item."""

    _HEADER = struct.Struct(">BBIBx")

    def __init__(self, subtype: int, dtype: type, holds: Callable[[Pmt], bool]) -> None:
        self._subtype, self._holds = subtype, holds
        self._native: np.dtype[Any] = np.dtype(dtype)
        self._wire = self._native.newbyteorder(">")

    def pack_bytes(self, items: bytes) -> Pmt:
        count = len(items) // self._wire.itemsize
        return pmt.deserialize_str(self._HEADER.pack(0x0A, self._subtype, count, 1) + items)

    def unpack_bytes(self, vector: Pmt) -> bytes:
        if not self._holds(vector):
            raise TypeError(f"expected a vector of {self._native}")
        return bytes(pmt.serialize_str(vector)[self._HEADER.size :])

    def pack(self, values: NDArray[Any]) -> Pmt:
        return self.pack_bytes(values.astype(self._wire).tobytes())

    def unpack(self, vector: Pmt) -> NDArray[Any]:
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
_FLAG = _Codec(pmt.from_bool, pmt.to_bool)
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
    "address": _INTEGER,
    "repaired_bits": _INTEGER,
    "onset": _REAL,
    "cfo_hz": _REAL,
    "coherence": _REAL,
    "clipped": _REAL,
    "uncovered": _FLAG,
    "off_centre_hz": _REAL,
    "stream_rate": _REAL,
    "duration_s": _REAL,
    "offset_hz": _REAL,
    "freq_hz": _REAL,
    "bandwidth_hz": _REAL,
    "level_db": _REAL,
    "at_edge": _FLAG,
    "denoised": _WORD,
    "label": _WORD,
    "confidence": _REAL,
    "embedding": _REALS,
    "variance": _REALS,
    "lasting": _REALS,
    "phase_curve": _REALS,
    "type": _WORD,
}
# A field that another module's block added is passed on as the PMT that it is.
_FOREIGN = _Codec(lambda value: value, lambda value: value)


def to_pdu(item: Burst | Event) -> Pmt:
    """A burst's fields and samples, or an event's type and JSON."""
    if isinstance(item, Burst):
        fields, vector = item.fields, _C32.pack(item.samples)
    else:
        fields, vector = {"type": item["type"]}, _U8.pack_bytes(encode(item))
    meta = pmt.make_dict()
    for name, value in fields.items():
        if not name.startswith("_"):
            meta = pmt.acons(pmt.intern(name), _CODECS.get(name, _FOREIGN).pack(value), meta)
    return pmt.cons(meta, vector)


def from_pdu(message: Pmt) -> Burst | Event:
    if not pmt.is_pdu(message):
        raise TypeError("the message isn't a PDU")
    meta, vector = pmt.car(message), pmt.cdr(message)
    if pmt.is_u8vector(vector):
        return dict(orjson.loads(_U8.unpack_bytes(vector)))
    fields = {}
    for pair in items_of(meta):
        name = pmt.symbol_to_string(pmt.car(pair))
        fields[name] = _CODECS.get(name, _FOREIGN).unpack(pmt.cdr(pair))
    return Burst(_C32.unpack(vector), fields)


def items_of(chain: Pmt) -> list[Pmt]:
    """The items of a PMT list, or the pairs of a PMT dictionary."""
    return [pmt.nth(index, chain) for index in range(pmt.length(chain))]
