"""A study: which problems, settings and seeds to cross, and the running of whatever is not yet done."""

import contextlib
import functools
import inspect
import itertools
import math
import os
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from islands.archipelago.plan import max_evals_of
from islands.config import parts, toml_files
from islands.errors import InputError, check_count, check_number, check_seed
from islands.problems import Problem
from islands.record.description import describe
from islands.run.search import Search
from islands.settings import FIELDS, Settings
from islands.study import fronts, running, terminal
from islands.study.cache import Cache
from islands.study.cases import Case, case_from
from islands.study.folder import Folder
from islands.study.grid import SHORTHAND, UNNAMED, Setting, baselines_from, cross
from islands.study.records import Record
from islands.study.results import Results
from islands.study.tables import assemble
from islands.study.trial import Runner, Trial

MOST_RUNS = 1_000_000
FolderName = str | os.PathLike[str]


class Estimate(NamedTuple):
    runs: int
    new_runs: int
    core_seconds: float


class Study:
    """Every problem, with every setting, from every seed.

    `compare` maps a setting, or an option such as "migration.interval", to the values to cross. `variants` maps labels
    to settings that are not crossed with each other. `settings` holds what all runs share. `seeds` is a count or a
    list. A run succeeds within `precision` of a known optimum. Files are named from `folder`.

    `baselines` stand outside the grid. It maps labels to settings, or to an `optimiser(fun, bounds, max_evals, seed)`
    that minimises `fun`.
    """

    def __init__(
        self,
        problems: Sequence[Any],
        compare: Mapping[str, Any] | None = None,
        settings: Mapping[str, Any] | None = None,
        variants: Mapping[str, Mapping[str, Any]] | None = None,
        seeds: int | Iterable[int] = 25,
        precision: float = 1e-8,
        title: str = "Study",
        folder: FolderName = ".",
        baselines: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(problems, list | tuple) or not problems:
            raise InputError(f"problems must be a list such as ['sphere(dim=10)'], not {problems!r}")
        precision, home = check_number("precision", precision, 0), Path(folder).absolute()
        self.title = str(title)
        self.settings = cross(settings or {}, compare or {}, variants or {}, home)
        if baselines and self.settings[0].label == UNNAMED:
            self.settings = [replace(self.settings[0], label="Islands")]
        self.settings += baselines_from(settings or {}, baselines or {}, home)
        objectives = self.settings[0].keywords.get("objectives")
        self.cases = [case_from(problem, precision, home, objectives) for problem in problems]
        self.seeds = _seeds(seeds, len(self.cases) * len(self.settings))
        _check_distinct("problems", [case.label for case in self.cases], ": give each a title")
        _check_distinct("settings", [setting.label for setting in self.settings], ": give each a title")
        _check_unmasked(self.cases, self.settings)
        self._runner = Runner(self.cases, self.settings)
        searches = [self._checked(case) for case in range(len(self.cases))]
        self._budgets = [max_evals_of(search.settings, search.plan.space) or 0 for search in searches]
        self._work = [
            budget * (search.plan.space.dim + 10) if isinstance(search.objective.function, Problem) else math.inf
            for budget, search in zip(self._budgets, searches, strict=True)
        ]

    @classmethod
    def read(cls, path: FolderName, **changes: Any) -> "Study":
        """The study in a TOML file, with `changes` to its keys. Changes to `settings` add to the file's."""
        table = toml_files.load(path)
        if "trainers" in table:
            from islands.neural.experiment import Experiment
            from islands.study.training import TrainingStudy

            return TrainingStudy(Experiment.read(path, changes.pop("settings", {}) | changes))
        keys = [key for key in inspect.signature(cls).parameters if key != "folder"]
        try:
            if stray := [key for key in table if key in FIELDS.keys() - {"seed"} or key in SHORTHAND]:
                raise InputError(f"{stray[0]} belongs under [settings] or [compare]")
            table = {"problems": None, "title": Path(path).stem} | toml_files.checked(table, keys)
            if isinstance(table.get("settings"), dict):
                changes["settings"] = table["settings"] | changes.get("settings", {})
            return cls(**table | changes, folder=Path(path).parent)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error.__cause__

    def run(
        self, out: FolderName | None = None, workers: int = 0, address: str | None = None, progress: bool | None = None
    ) -> Results:
        """Do the runs that `out` does not hold yet. The arguments mean what they do for `minimize`.

        Ctrl-C saves the finished runs and their tables, and then raises KeyboardInterrupt.
        """
        return self._run(Settings.of({"out": out, "workers": workers, "address": address, "progress": progress}))

    def _run(self, how: Settings, note: Callable[[Trial, Record], None] = lambda *_: None) -> Results:
        """`note` is told of every run, new or not."""
        folder = None if how.out is None else Folder(how.out)
        with folder.writing(self._describe({})) if folder else contextlib.nullcontext():
            cache, records, new = self._recall(folder, how.workers, how.address)
            for kept in records.items():
                note(*kept)
            finished, done = self._perform(cache.trials, records, how), 0
            try:
                with contextlib.closing(finished), terminal.progress(len(records), len(new), how.progress) as advance:
                    for trial, record in finished:
                        records[trial], done = record, done + 1
                        cache.add(trial, record)
                        advance("failure" in record["summary"])
                        note(trial, record)
            finally:
                cache.save()
                description = self._describe(records)
                tables = assemble(self._runner, records, [each.get("reference") for each in description["problems"]])
                if folder:
                    folder.save(description, tables)
        return Results(description, **tables, out=folder.path if folder else None, new_runs=done)

    def _perform(
        self, trials: list[Trial], records: dict[Trial, Record], how: Settings
    ) -> Generator[tuple[Trial, Record], None, None]:
        """The runs that `records` lacks. Where any run finds noise, those that missed it are redone as noisy."""
        ours = [trial for trial in trials if not self.settings[trial.setting].optimiser and trial not in records]
        yield from running.perform(self._runner, ours, self._work, how.workers, how.address)
        tested = {trial for trial, record in records.items() if record["summary"].get("value_error")}
        noisy = frozenset(trial.case for trial in tested)
        lucky = {t for t in records.keys() - tested if t.case in noisy and not records[t].get("knew_of_noise", True)}
        rest, work = [t for t in trials if t not in records or t in lucky], [math.inf] * len(self.cases)
        yield from running.perform(replace(self._runner, noisy=noisy), rest, work, how.workers, how.address)

    def estimate(self, out: FolderName | None = None) -> Estimate:
        """How many runs there are, how many `out` lacks, and about how long those take. Nothing is written."""
        cache, _, new = self._recall(None if out is None else Folder(out), 0, None)
        return Estimate(len(cache.trials), len(new), running.seconds_for(self._runner, new))

    def _recall(
        self, folder: Folder | None, workers: int, address: str | None
    ) -> tuple[Cache, dict[Trial, Record], list[Trial]]:
        """Begin a sitting, with the user's files as they are now: its cache, the runs that hold, and those to do."""
        self.cases = [case.reloaded() for case in self.cases]
        self._runner = type(self._runner)(self.cases, self.settings)
        with parts.loading_once(self._runner.id):
            cache = Cache(folder.cache if folder else None, self._runner, self.seeds)
            records = cache.recall(functools.partial(running.score, self._runner, workers, address))
        return cache, records, [trial for trial in cache.trials if trial not in records]

    def _checked(self, index: int) -> Search:
        """Plan every setting's search of this problem, so that bad input is refused before any run."""
        case = self.cases[index]
        for number, setting in enumerate(self.settings):
            try:
                settings = Settings.of(self._runner.keywords(Trial(index, number, self.seeds[0])))
                search = Search(case.fun, case.bounds, case.sign, settings)
            except InputError as error:
                raise InputError(f"{case.label} with {setting.label}: {error}") from error.__cause__
        return search

    def _describe(self, records: dict[Trial, Record]) -> dict[str, Any]:
        problems: list[dict[str, Any]] = []
        for number, (case, budget) in enumerate(zip(self.cases, self._budgets, strict=True)):
            facts = {"label": case.label, "sign": case.sense, "optimum": case.optimum, "target": case.target}
            problems.append(facts | {"budget": budget} | ({"measure": case.measure} if case.measure else {}))
            if case.goals:
                own = [record for trial, record in records.items() if trial.case == number]
                problems[-1] |= {"objectives": case.goals.describe(), "reference": fronts.reference_for(case, own)}
        settings = [
            {"label": setting.label, "keywords": describe({k: v for k, v in setting.keywords.items() if k != "args"})}
            | ({"baseline": True} if setting.is_baseline else {})
            | ({"optimiser": describe(setting.optimiser)} if setting.optimiser else {})
            for setting in self.settings
        ]
        return {"title": self.title, "problems": problems, "settings": settings, "seeds": self.seeds}


def _seeds(seeds: Any, runs_a_seed: int) -> list[int]:
    is_listed = isinstance(seeds, Iterable) and not isinstance(seeds, str)
    listed = seeds if is_listed else range(1, check_count("seeds", seeds) + 1)
    found = [check_seed("a seed", seed) for seed in itertools.islice(listed, MOST_RUNS // runs_a_seed + 1)]
    if len(found) * runs_a_seed > MOST_RUNS:
        raise InputError(f"the study has more runs than the limit, {MOST_RUNS:,}")
    if not found or max(found) >= 2**63:
        raise InputError("seeds must list at least one seed, each below 2**63")
    _check_distinct("seeds", found)
    return found


def _check_unmasked(cases: list[Case], settings: list[Setting]) -> None:
    """A problem's own setting replaces a shared one, but must not replace one that is compared."""
    for case, setting in itertools.product(cases, settings):
        if masked := sorted(case.settings.keys() & setting.compared):
            raise InputError(f"{case.label} sets {masked[0]}, which the study also compares: keep only one")


def _check_distinct(what: str, names: list[Any], advice: str = "") -> None:
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} {what} are {'called ' if advice else ''}{name!r}{advice}")
