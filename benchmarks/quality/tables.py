"""The quality benchmark's measurements. Each prints one or two Markdown tables."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from benchmarks.quality.peers import PEERS
from benchmarks.quality.runs import bbob, gaps, ours
from benchmarks.quality.trial import TARGETS, Task, share
from benchmarks.speed.race import table

DEFAULT = {"algorithm": "hgapso"}
OURS = {f'"{name}"': {"algorithm": name} for name in ("hgapso", "ga", "pso")}
SIZES = [(10, 100), (10, 1000), (10, 10_000), (20, 10_000)]  # Variables, and evaluations a variable.
GROUPS = {
    "Separable (f1-5)": slice(0, 5),
    "Moderate (f6-9)": slice(5, 9),
    "Ill-conditioned (f10-14)": slice(9, 14),
    "Multimodal (f15-19)": slice(14, 19),
    "Weak structure (f20-24)": slice(19, 24),
}
ABLATIONS = {
    "No breeding (`exchange=False`)": DEFAULT | {"exchange": False},
    'No migration (`topology="isolated"`)': DEFAULT | {"topology": "isolated"},
    "Neither": DEFAULT | {"exchange": False, "topology": "isolated"},
    **{
        f"One `{name}`": {"algorithm": name, "n_islands": 1}
        for name in ("EnhancingPSO", "DifferentialEvolution", "Polish", "CMAES")
    },
}


def _shares(optimiser: str | dict[str, Any], size: tuple[int, int], instances: range) -> np.ndarray:
    """A row a function, and a column an instance."""
    return share(gaps(bbob(*size, instances), optimiser)).reshape(24, -1)


def _headings(sizes: Iterable[tuple[int, int]]) -> list[str]:
    return [f"{dim}-D, {evals:,} x D" for dim, evals in sizes]


def targets(instances: range) -> None:
    optimisers: dict[str, Any] = OURS | {name: name for name in PEERS}
    shares = {name: [_shares(how, size, instances) for size in SIZES] for name, how in optimisers.items()}
    rows = ([name, *(f"{each.mean():.3f}" for each in by_size)] for name, by_size in shares.items())
    table("BBOB", "The share of targets reached.", ["Optimiser", *_headings(SIZES)], rows)
    for index, heading in enumerate(_headings(SIZES)):
        rows = ([name, *(f"{own[index][g].mean():.2f}" for g in GROUPS.values())] for name, own in shares.items())
        table(f"BBOB by group: {heading}", "The share of targets reached.", ["Optimiser", *GROUPS], rows)


def ablation(instances: range) -> None:
    whole = {size: _shares(DEFAULT, size, instances) for size in SIZES[1:3]}

    def change(settings: dict[str, Any], size: tuple[int, int]) -> str:
        changes = _shares(settings, size, instances) - whole[size]
        error = np.sqrt(changes.var(axis=1, ddof=1).mean() / changes.size)
        return f"{changes.mean():+.3f} ({error:.3f})"

    rows = ([name, *(change(settings, size) for size in whole)] for name, settings in ABLATIONS.items())
    method = "The change in the default's share of targets, and its standard error."
    table("Ablation", method, ["Variant", *_headings(whole)], rows)


def stopped(instances: range) -> None:
    told = bbob(10, 10_000, instances)
    cut = np.array([ours(task._replace(budget=task.budget // 10), max_evals=task.budget) for task in told])
    rows = [["Stopped", f"{share(cut).mean():.3f}"], ["Told", f"{_shares(DEFAULT, (10, 1000), instances).mean():.3f}"]]
    method = "The default at 10-D and 1,000 x D: stopped at a tenth of 10,000 x D, or told its budget."
    table("Stopped early", method, ["Run", "Share of targets"], rows)


def large(instances: range) -> None:
    optimisers: list[Any] = [DEFAULT, "pygmo sade", "pycma diagonal IPOP"]

    def median(function: str, optimiser: Any) -> str:
        gap = np.median(gaps([Task(function, seed, 200, 400_000) for seed in instances[:3]], optimiser))
        return f"{gap:.3g}"

    names = [turn + name for turn in ("", "rotated ") for name in ("rastrigin", "rosenbrock", "ackley")]
    rows = ([name, *(median(name, how) for how in optimisers)] for name in names)
    method = "Shifted, with 400,000 evaluations. The median distance of the best value from the optimum."
    table("200 variables", method, ["Function", '"hgapso"', *optimisers[1:]], rows)


def _duels(title: str, method: str, tasks: list[Task], peers: list[str]) -> None:
    """By function, the default's median gap against each peer's. Gaps within 0.1%, or below 1e-8, are equal."""
    names = np.array(list(dict.fromkeys(str(task.function).removeprefix("cec") for task in tasks)))
    own, *others = (
        np.median(gaps(tasks, how).clip(TARGETS[-1]).reshape(len(names), -1), axis=1) for how in (DEFAULT, *peers)
    )

    def row(peer: str, theirs: np.ndarray) -> list[Any]:
        better, worse = int((1.001 * own < theirs).sum()), names[own > 1.001 * theirs]
        return [peer, better, len(names) - better - len(worse), len(worse), " ".join(f"f{name}" for name in worse)]

    table(title, method, ["Against", "Better", "Equal", "Worse", "Worse on"], map(row, peers, others))


def cec(seeds: range) -> None:
    tasks = [Task(f"cec{number}", seed, 10, 100_000) for number in (1, *range(3, 31)) for seed in seeds]
    method = "10 variables and 100,000 evaluations. Functions, by the default's median."
    _duels("CEC 2017", method, tasks, ["minionpy jSO", "minionpy ARRDE"])
