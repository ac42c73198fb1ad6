"""A network experiment as a study: its data sets are the problems, its trainers the settings, and a score the value."""

import math
from collections.abc import Callable
from statistics import fmean, median, stdev
from time import monotonic
from typing import Any

from islands.errors import InputError, RunError
from islands.neural.experiment import Experiment
from islands.neural.fitting import Trainer
from islands.settings import Settings
from islands.study.cases import Case
from islands.study.grid import Setting
from islands.study.records import Record
from islands.study.results import Results
from islands.study.study import Study
from islands.study.trial import Pair, Runner, Trial


class TrainingRunner(Runner):
    """A case's `fun` is a `Validation`."""

    def record(self, trial: Trial) -> Record:
        began, trainer = monotonic(), Trainer.of(self.settings[trial.setting].keywords)
        score, fits = self.cases[trial.case].fun.measure(trainer, trial.seed)
        summary = {"value": score, "violation": 0.0, "nfev": sum(fit["nfev"] for fit in fits)}
        summary |= {name: fmean(fit[name] for fit in fits) for name in ("loss", "connections")}
        return {"summary": summary, "fits": fits, "seconds": monotonic() - began}

    def pilot(self, trial: Trial, seconds: float) -> float:
        validation = self.cases[trial.case].fun
        first, *others = validation.splits(trial.seed)
        Trainer.of(self.settings[trial.setting].keywords).fit(validation.examples.take(first.training), trial.seed)
        return 1 / (1 + len(others))

    def is_users(self, pair: Pair) -> bool:
        return False  # The rows themselves are in the key.


class TrainingStudy(Study):
    def __init__(self, experiment: Experiment) -> None:
        self.title, self.seeds = experiment.title, experiment.seeds
        self.cases = [
            Case(name, each, None, -1.0, None, None, {}, measure=each.measured)
            for name, each in experiment.sets.items()
        ]
        self.settings = [Setting(name, {"trainer": name}, keywords) for name, keywords in experiment.trainers.items()]
        self._runner = TrainingRunner(self.cases, self.settings)
        self._budgets, self._work = [0] * len(self.cases), [math.inf] * len(self.cases)

    def scored(self, say: Callable[[str], None], **running: Any) -> tuple[Results, list[dict[str, Any]]]:
        """As `run`, with the score and the fits of each run, and a line said for each. A failed run ends it."""
        records: dict[Trial, Record] = {}
        total = len(self.cases) * len(self.settings) * len(self.seeds)

        def note(trial: Trial, record: Record) -> None:
            records[trial] = record
            if cause := record["summary"].get("failure"):
                refused = cause.removeprefix("islands.errors.InputError: ")
                raise (RunError if refused == cause else InputError)(f"{self._named(trial)}: {refused}")
            say(f"{len(records)}/{total}: {self._named(trial)}: {record['summary']['value']:.3f}")

        results = self._run(Settings.of(running | {"progress": False}), note)
        return results, [
            {"data": self.cases[trial.case].label, "trainer": self.settings[trial.setting].label, "seed": trial.seed}
            | {"score": record["summary"]["value"], "fits": record["fits"]}
            for trial, record in sorted(records.items())
        ]

    def _named(self, trial: Trial) -> str:
        return f"{self.cases[trial.case].label}, {self.settings[trial.setting].label}, seed {trial.seed}"


def markdown(results: list[dict[str, Any]]) -> str:
    """A row a trainer. With one data set, the columns say what each fit took; with more, each has a column."""
    sets, trainers = (list(dict.fromkeys(row[key] for row in results)) for key in ("data", "trainer"))
    lines = []
    for trainer in trainers:
        rows = [row for row in results if row["trainer"] == trainer]
        fits = [fit for row in rows for fit in row["fits"]]
        line = {"Trainer": trainer} | {name: _spread([r["score"] for r in rows if r["data"] == name]) for name in sets}
        if len(sets) == 1:
            reached = [fit for fit in fits if fit["reached"]]
            line["Training loss"] = f"{median(fit['loss'] for fit in fits):.3f}"
            if any(fit["reached"] is not None for row in results for fit in row["fits"]):
                line["Reached the target"] = "" if fits[0]["reached"] is None else f"{len(reached)} of {len(fits)}"
            line["Evaluations"] = f"{median(fit['nfev'] for fit in fits):,.0f}"
            line["CPU s a fit"] = f"{median(fit['seconds'] for fit in fits):.2f}"
        else:
            line["Connections kept"] = f"{fmean(fit['connections'] for fit in fits):.0%}"
            line["CPU s a fit"] = f"{fmean(fit['seconds'] for fit in fits):.2f}"
        lines.append(line)
    grid = [list(lines[0]), ["---"] * len(lines[0]), *(line.values() for line in lines)]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in grid)


def _spread(scores: list[float]) -> str:
    return f"{fmean(scores):.3f}" + (f" +- {stdev(scores):.3f}" if len(scores) > 1 else "")
