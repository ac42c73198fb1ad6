"""Files that are no plain table: the compressed are opened, and other formats are refused by name."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable
from typing import Any

from islands.errors import InputError

COMPRESSED: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
FOREIGN = {
    "an ARFF file": rb"(?i)(\xef\xbb\xbf)?(\s|%[^\r\n]*+)*+@relation\s",
    "JSON": rb'\s*(\[\s*)?\{\s*"[^"]*"\s*:',
    "a Feather file": rb"ARROW1\0",
    "a NumPy file": rb"\x93NUMPY",
    "a pickle": rb"\x80[\x02-\x05]",
    "an HDF5 file": rb"\x89HDF",
    "a MATLAB file": rb"MATLAB \d\.\d MAT-file",
    "an SQLite database": rb"SQLite format 3\0",
    "compressed with Zstandard": rb"\x28\xb5\x2f\xfd",
    "a tar archive": rb"(?s).{257}ustar[\0 ][0 ]",
    "a 7-Zip archive": rb"7z\xbc\xaf",
}
"""How each begins."""


def unpacked(data: bytes, most: int) -> bytes:
    """`data`, decompressed if it is gzip, bzip2 or xz, to at most `most` bytes."""
    if opener := next((opener for start, opener in COMPRESSED.items() if re.match(start, data)), None):
        try:
            data = opener(io.BytesIO(data)).read(most + 1)
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"it is compressed, and damaged ({error})") from None
        if len(data) > most:
            raise InputError(f"decompressed, it is larger than the limit, {most / 2**30:g} GiB")
    for name, start in FOREIGN.items():
        if re.match(start, data):
            raise InputError(f"it is {name}, which cannot be read: save the table as CSV, Parquet or Excel")
    return data
