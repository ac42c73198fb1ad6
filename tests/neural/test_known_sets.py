"""Downloading the known sets, from a server on loopback. Balance-Scale is a rule over a grid, so it is made here."""

import functools
import http.server
import itertools
import threading
from collections import Counter

import pytest

from islands import InputError
from islands.neural.examples import load_examples

BALANCE = "".join(
    f"{'B' if a * b == c * d else 'L' if a * b > c * d else 'R'},{a},{b},{c},{d}\n"
    for a, b, c, d in itertools.product(range(1, 6), repeat=4)
)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The file that the server offers as Balance-Scale."""
    file = tmp_path / "site/balance-scale/balance-scale.data"
    file.parent.mkdir(parents=True)
    file.write_bytes(BALANCE.encode())
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("ISLANDS_UCI", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("ISLANDS_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("ISLANDS_DATA", raising=False)
        yield file
        server.shutdown()


def classes(examples):
    return Counter(examples.label.words[code] for code in examples.label.values)


def test_a_set_is_downloaded_once_and_again_if_the_cache_is_damaged(served, tmp_path):
    assert classes(load_examples("balance-scale")) == {"L": 288, "R": 288, "B": 49}
    (tmp_path / "cache/data/balance-scale.data").write_text(BALANCE[:100])
    assert load_examples("balance-scale").n_rows == 625
    served.unlink()
    assert load_examples("Balance-Scale").n_rows == 625


def test_a_wrong_or_missing_download_is_refused_and_not_kept(served, tmp_path):
    served.write_text(BALANCE[:-10])
    with pytest.raises(InputError, match="checksum differs"):
        load_examples("balance-scale")
    with pytest.raises(InputError, match=r"404.*--data-folder"):
        load_examples("iris")
    assert not (tmp_path / "cache/data").exists()


def test_a_folder_or_the_file_itself_serves_too(served, tmp_path):
    assert classes(load_examples("balance-scale", data_folder=served.parent)) == classes(load_examples(served))
    assert not (tmp_path / "cache/data").exists()


def test_cloud_is_checked_by_shape_and_labelled_by_block(tmp_path):
    block = ("    1.0000" * 9 + "   -2.5000\n") * 1024
    (tmp_path / "cloud.data").write_text(f"Subject: clouds\n\n; 10 parameters\n{block}\n;;; DB #2\n{block}")
    assert classes(load_examples("cloud", data_folder=tmp_path)) == {"image 1": 1024, "image 2": 1024}
    (tmp_path / "cloud.data").write_text(block)
    with pytest.raises(InputError, match="shape differs"):
        load_examples("cloud", data_folder=tmp_path)


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(InputError, match="did you mean 'iris'"):
        load_examples("irsi")
