"""Every finished run, kept under a digest of what it follows from, so that a study does only what is new."""

import contextlib
import functools
import hashlib
import itertools
import secrets
from collections import defaultdict
from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

import islands
import topologies
from islands.config import parts
from islands.errors import InputError
from islands.record import files, packing
from islands.run.digests import digest
from islands.run.identity import Point, Watched, changed_score
from islands.settings import FIELDS
from islands.study.records import Record
from islands.study.trial import Pair, Runner, Trial

SAVE_EVERY = 1.0  # Seconds of work that a kill may lose.
PROBES, BESTS = 4, 4  # A problem is scored at so many fixed points, and at so many of each sitting's best ones.
Question = tuple[Pair, np.ndarray]


class Cache:
    """With no `path`, it keeps nothing. Failed runs are never kept, since the cause may have gone by the next time.

    A key covers source and arguments. A record holds the rest of the problem's identity: marks, and scored points.
    A *sitting* is one call of `Study.run`. Its runs on one problem are kept or dropped together.
    """

    def __init__(self, path: Path | None, runner: Runner, seeds: list[int]) -> None:
        self.path, self._runner = path, runner
        cases = [(case.fun, case.bounds, case.sign, _loaded(case.settings)) for case in runner.cases if path]
        settings = [(_loaded(each.keywords), _code_in(each.optimiser)) for each in runner.settings if path]
        self._cases, self._settings = (
            [Watched(functools.partial(dict, key=v)) for v in vs] for vs in (cases, settings)
        )
        crossed = itertools.product(seeds, range(len(runner.cases)), range(len(runner.settings)))
        self.trials = [Trial(case, setting, seed) for seed, case, setting in crossed]
        """A seed at a time, so that a study that is cut short is still balanced."""
        self._probes: dict[Pair, list[Point]] = {}
        self._unsaved: list[Record] = []
        self._saved_at = monotonic()

    def recall(self, score: Callable[[list[Question]], list[list[Point] | None]]) -> dict[Trial, Record]:
        """The runs that need not be done again. `score` answers with each question's points, or None if it cannot."""
        if not self.path:
            return {}
        stored = self._read()
        sittings: dict[Pair, dict[str, dict[Trial, Record]]] = {}
        for trial in self.trials:
            by_sitting = sittings.setdefault(self._problem(trial), defaultdict(dict))
            now = (self._cases[trial.case].marks | self._settings[trial.setting].marks).items()
            for record in sorted(stored.get(self._key(trial), ()), key=lambda record: record["knew_of_noise"]):
                if record["marks"].items() <= now:
                    by_sitting[record["sitting"]][trial] = record

        asked = {pair: self._points(pair, sittings[pair]) for pair in sittings if self._runner.is_users(pair)}
        for (pair, genes), points in zip(asked.items(), score(list(asked.items())), strict=True):
            self._probes[pair] = points[:PROBES] if points else []
            again = {row.tobytes(): point for row, point in zip(genes, points or (), strict=False)}
            is_noisy = points and sittings[pair] and changed_score(points[:PROBES], points[PROBES : 2 * PROBES])
            for sitting, records in list(sittings[pair].items()):
                then = _stored_points(records)
                if not points or (not is_noisy and changed_score(then, [again[p.genes.tobytes()] for p in then])):
                    del sittings[pair][sitting]
        return {t: record for found in sittings.values() for records in found.values() for t, record in records.items()}

    def add(self, trial: Trial, record: Record) -> None:
        if self.path and "failure" not in record["summary"]:
            marks = self._cases[trial.case].steady() | self._settings[trial.setting].steady()
            marks.pop("key", None)
            problem = self._problem(trial)
            identity = {"marks": marks, "probes": self._probes.get(problem, [])}
            self._unsaved.append(
                record | identity | {"key": self._key(trial), "sitting": f"{self._runner.id}{problem}"}
            )
            if max(monotonic() - self._saved_at, 4 * record["seconds"]) > SAVE_EVERY:
                self.save()

    def save(self) -> None:
        if self.path and self._unsaved:
            self.path.mkdir(exist_ok=True)
            with files.atomic(self.path / f"{secrets.token_hex(8)}.runs") as file:
                file.writelines(packing.pack(self._unsaved))
        self._unsaved, self._saved_at = [], monotonic()

    def _read(self) -> dict[str, list[Record]]:
        """The records under this study's keys. Those in a damaged file are lost."""
        wanted, found = set(map(self._key, self.trials)), defaultdict(list)
        for path in sorted(self.path.glob("*.runs")) if self.path else ():
            with contextlib.suppress(packing.Damaged):
                for record in packing.unpack(path.read_bytes()):
                    if record["key"] in wanted:
                        found[record["key"]].append(record)
        return found

    def _key(self, trial: Trial) -> str:
        case, setting = self._cases[trial.case].marks["key"], self._settings[trial.setting].marks["key"]
        return f"{_optimiser()}-{case}-{setting}-{trial.seed}"

    def _problem(self, trial: Trial) -> Pair:
        """Settings that pose the same problem are scored once, as the first of them."""
        return trial.case, self._first_alike[trial.setting]

    @functools.cached_property
    def _first_alike(self) -> list[int]:
        posing = ("args", "batch", "constraints", "setup")
        posed = [digest([setting.keywords.get(name) for name in posing])[0] for setting in self._runner.settings]
        return [posed.index(each) for each in posed]

    def _points(self, pair: Pair, sittings: dict[str, dict[Trial, Record]]) -> np.ndarray:
        """The probes. Where there are runs to check, the probes again to tell noise, and those runs' own points."""
        space = self._runner.objective(Trial(*pair, 0)).space
        probes = np.random.default_rng(0).uniform(space.low, space.high, (PROBES, space.dim))
        probes = np.where(space.discrete, probes.round().clip(space.low, space.high), probes)
        stored = {point.genes.tobytes(): point.genes for found in sittings.values() for point in _stored_points(found)}
        for probe in probes:
            stored.pop(probe.tobytes(), None)
        return np.array([*probes, *probes, *stored.values()]) if sittings else probes


def _stored_points(records: dict[Trial, Record]) -> list[Point]:
    some = list(records.values())[:BESTS]
    return [
        Point(*point)
        for point in (*some[0]["probes"], *(point for record in some for point in record.get("points", ())))
    ]


def _loaded(keywords: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """The settings in one order, with the user's code in place of its names."""
    return [
        (name, value if name in FIELDS and FIELDS[name].metadata["kind"] == "data" else _code_in(value))
        for name, value in sorted(keywords.items())
    ]


def _code_in(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _code_in(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_code_in(item) for item in value]
    if isinstance(value, str) and ":" in value:
        with contextlib.suppress(InputError):  # Then it is only text.
            name, options = parts.parse(value)
            return [parts.load(name) if ":" in name else name, _code_in(options)]
    return value


@functools.cache
def _optimiser() -> str:
    """A digest of all our source, and of the versions that it computes with."""
    hashed = hashlib.sha256(repr([version(name) for name in ("numpy", "numba", "llvmlite")]).encode())
    for package in (islands, topologies):
        for path in sorted(Path(package.__file__ or "").parent.rglob("*.py")):
            hashed.update(path.read_bytes())
    return hashed.hexdigest()[:12]
