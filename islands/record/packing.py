"""Nested plain data and arrays as bytes, with a checksum and no pickle."""

import hashlib
import io
from collections.abc import Mapping
from typing import Any

import msgpack
import numpy as np

MAGIC = b"islands\n"
ARRAY, TUPLE, BIG_INTEGER = range(3)


class Damaged(ValueError):
    """The bytes are not what `pack` wrote."""


def pack(tree: Any) -> bytes:
    """An object of any other kind is kept as its printed form."""
    body = _dumps(tree)
    return MAGIC + hashlib.sha256(body).digest() + body


def unpack(packed: bytes) -> Any:
    body = packed[len(MAGIC) + 32 :]
    if not packed.startswith(MAGIC + hashlib.sha256(body).digest()):
        raise Damaged("its checksum does not match")
    return _loads(body)


def _dumps(tree: Any) -> bytes:
    return msgpack.packb(tree, default=_encode, strict_types=True, unicode_errors="surrogatepass")


def _loads(body: bytes) -> Any:
    return msgpack.unpackb(body, ext_hook=_decode, strict_map_key=False, unicode_errors="surrogatepass")


def _encode(value: Any) -> Any:
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        np.save(buffer := io.BytesIO(), value, allow_pickle=False)
        return msgpack.ExtType(ARRAY, buffer.getvalue())
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, tuple):
        return msgpack.ExtType(TUPLE, _dumps(list(value)))
    if isinstance(value, int):
        return msgpack.ExtType(BIG_INTEGER, str(int(value)).encode())
    return dict(value) if isinstance(value, Mapping) else repr(value)


def _decode(code: int, data: bytes) -> Any:
    if code == ARRAY:
        return np.load(io.BytesIO(data), allow_pickle=False)
    return tuple(_loads(data)) if code == TUPLE else int(data)
