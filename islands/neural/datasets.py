"""Six data sets from the UCI Machine Learning Repository (CC BY 4.0), by name."""

import contextlib
import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import platformdirs
import pyarrow as pa

from islands.errors import InputError
from islands.tables.reading import read_bytes
from islands.tables.table import Table

UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases"
MOST_BYTES = 2**23


class KnownSet(NamedTuple):
    path: str
    sha256: str | None
    """None where no independent record of the file's sum exists. Its shape is checked instead."""
    creators: str
    columns: str


KNOWN = {
    "abalone": KnownSet(
        "abalone/abalone.data",
        "de37cdcdcaaa50c309d514f248f7c2302a5f1f88c168905eba23fe2fbc78449f",
        "Nash, Sellers, Talbot, Cawthorn and Ford",
        "sex length diameter height whole_weight shucked_weight viscera_weight shell_weight class",
    ),
    "balance-scale": KnownSet(
        "balance-scale/balance-scale.data",
        "5611187ef7345d807aa8ae22615945ade52a190537c0b1434bd44c3e877c5bb4",
        "Siegler and Hume",
        "class left_weight left_distance right_weight right_distance",
    ),
    "car": KnownSet(
        "car/car.data",
        "b703a9ac69f11e64ce8c223c0a40de4d2e9d769f7fb20be5f8f2e8a619893d83",
        "Bohanec and Zupan",
        "buying maintenance doors persons luggage safety class",
    ),
    "cloud": KnownSet(
        "undocumented/taylor/cloud.data", None, "Collard", " ".join(f"parameter_{n}" for n in range(1, 11)) + " class"
    ),
    "iris": KnownSet(
        "iris/iris.data",
        "6f608b71a7317216319b4d27b4d9bc84e6abd734eda7872b71a458569e2656c0",
        "Fisher",
        "sepal_length sepal_width petal_length petal_width class",
    ),
    "semeion": KnownSet(
        "semeion/semeion.data",
        "f43228ae3da5ea6a3c95069d53450b86166770e3b719dcc333182128fe08d4b1",
        "Tattile Srl and the Semeion Research Center",
        " ".join(f"pixel_{n}" for n in range(256)) + " class",
    ),
}


def recognise(data: bytes) -> str | None:
    """The name of the known set that `data` is, byte for byte."""
    digest = hashlib.sha256(data).hexdigest() if len(data) < MOST_BYTES else ""
    return next((name for name, known in KNOWN.items() if known.sha256 == digest), None)


def fetch(name: str, folder: str | os.PathLike[str] | None = None) -> bytes:
    """The set's file: from `folder` or $ISLANDS_DATA if either is given, and else from the cache or from UCI."""
    file = KNOWN[name].path.rpartition("/")[2]
    if folder := folder or os.environ.get("ISLANDS_DATA"):
        path = Path(folder).expanduser() / file
        return _checked(name, read_bytes(path), str(path))
    path = Path(os.environ.get("ISLANDS_CACHE") or platformdirs.user_cache_dir("islands")) / "data" / file
    if path.is_file() and _is_genuine(name, data := read_bytes(path)):
        return data
    data = _download(name)
    _keep(path, data)
    return data


def _download(name: str) -> bytes:
    import http.client
    import urllib.request

    url = f"{os.environ.get('ISLANDS_UCI', UCI).rstrip('/')}/{KNOWN[name].path}"
    try:
        with urllib.request.urlopen(url, timeout=20) as response:
            data = response.read(MOST_BYTES)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise InputError(f"cannot download {url} ({error}): put the file in a folder, and give --data-folder") from None
    return _checked(name, data, url)


def _keep(path: Path, data: bytes) -> None:

    from islands.record.files import atomic

    with contextlib.suppress(OSError):  # With nowhere to write, it is downloaded each time.
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic(path) as file:
            file.write(data)


def _checked(name: str, data: bytes, origin: str) -> bytes:
    if not _is_genuine(name, data):
        raise InputError(
            f"{origin} is not UCI's {name} file: its {'checksum' if KNOWN[name].sha256 else 'shape'} differs"
        )
    return data


def _is_genuine(name: str, data: bytes) -> bool:
    return recognise(data) == name if KNOWN[name].sha256 else len(_cloud_rows(data)) == 2048


def _cloud_rows(data: bytes) -> list[list[str]]:
    """The file is a mail message that holds two blocks of 1,024 rows."""
    lines = data.decode("latin-1").splitlines()
    return [line.split() for line in lines if re.fullmatch(r"(\s+-?[0-9]+\.[0-9]+){10}\s*", line)]


def known_table(name: str, data: bytes) -> Table:
    """The set with named columns, and its usual classes under "class"."""
    known = KNOWN[name]
    notes = [f"{name} is by {known.creators}, from the UCI Machine Learning Repository (CC BY 4.0)"]
    if name == "cloud":
        rows = [[*row, f"image {1 + at // 1024}"] for at, row in enumerate(_cloud_rows(data))]
        notes.append("its class is the image that a row came from, which one threshold on parameter_9 separates")
    else:
        rows = [row for line in data.decode().splitlines() if (row := line.replace(",", " ").split())]
    if name == "abalone":
        rows = [
            [*row[:8], ("rings 1-8", "rings 9-10", "rings 11+")[(int(row[8]) > 8) + (int(row[8]) > 10)]] for row in rows
        ]
    if name == "semeion":
        rows = [[*row[:256], str(row[256:].index("1"))] for row in rows]
    columns = [pa.array(column) for column in zip(*rows, strict=True)]
    return Table(name, known.columns.split(), True, columns, np.arange(1, len(rows) + 1), ".", notes=notes)
