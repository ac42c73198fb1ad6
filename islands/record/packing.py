"""Nested plain data and arrays as bytes, with a checksum and no pickle.

MessagePack comes first, and the arrays' memory follows it as it is, so that a large state is written with no copy.
"""

import hashlib
import io
import math
from collections.abc import Mapping
from typing import Any

import msgpack
import numpy as np

MAGIC = b"islands\n"
NPY, TUPLE, BIG_INTEGER, ARRAY = range(4)  # Extension types. Format 1 held arrays as `.npy`.
OPTIONS = {"unicode_errors": "surrogatepass"}


class Damaged(ValueError):
    """The bytes are not what `pack` wrote."""


def pack(tree: Any) -> list[Any]:
    """The pieces to write, in order. An object of any other kind is kept as its printed form."""
    packer = _Packer()
    pieces: list[Any] = [packer.dumps(tree), *packer.arrays]
    checksum = hashlib.sha256()
    for piece in pieces:
        checksum.update(piece)
    return [MAGIC + checksum.digest(), *pieces]


def unpack(packed: bytes) -> Any:
    body = memoryview(packed)[len(MAGIC) + 32 :]
    if not packed.startswith(MAGIC + hashlib.sha256(body).digest()):
        raise Damaged("its checksum does not match")
    (unpacker := msgpack.Unpacker(io.BytesIO(body), max_buffer_size=0)).skip()
    return _loads(body[: unpacker.tell()], body[unpacker.tell() :])


class _Packer:
    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []
        self._size = 0

    def dumps(self, tree: Any) -> bytes:
        return msgpack.packb(tree, default=self._encode, strict_types=True, buf_size=256, **OPTIONS)

    def _encode(self, value: Any) -> Any:
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            kind = value.dtype.descr if value.dtype.names else value.dtype.str
            self.arrays.append(np.asarray(value).ravel().view(np.uint8))
            start, self._size = self._size, self._size + value.nbytes
            return msgpack.ExtType(ARRAY, self.dumps([kind, list(value.shape), start]))
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        if isinstance(value, tuple):
            return msgpack.ExtType(TUPLE, self.dumps(list(value)))
        if isinstance(value, int):
            return msgpack.ExtType(BIG_INTEGER, str(int(value)).encode())
        return dict(value) if isinstance(value, Mapping) else repr(value)


def _loads(message: Any, arrays: memoryview) -> Any:
    def decode(code: int, data: bytes) -> Any:
        if code == ARRAY:
            kind, shape, start = _loads(data, arrays)
            return np.frombuffer(arrays, np.dtype(kind), math.prod(shape), start).reshape(shape).copy()
        if code == NPY:
            return np.load(io.BytesIO(data), allow_pickle=False)
        return tuple(_loads(data, arrays)) if code == TUPLE else int(data)

    return msgpack.unpackb(message, ext_hook=decode, strict_map_key=False, **OPTIONS)
