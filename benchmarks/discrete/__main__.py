"""python -m benchmarks.discrete {bits,orders,mixint,models,speed} [--seeds N]"""

import argparse
import time
from collections import defaultdict

import numpy as np

import islands
from benchmarks.discrete import peers, tasks
from benchmarks.discrete.runs import OURS, best, curve, kept

ORDERINGS = [(family, n) for family in ("tour", "assignment", "flow shop") for n in (30, 60, 100)]


def _standing(optimiser: str, task: tasks.Task, budget: int, seed: int) -> tuple[float, int]:
    """The best value and, if that is the optimum, the evaluations that it took."""
    calls, value = curve(optimiser, task, budget, seed)[-1]
    return round(value, 7), calls if value <= task.optimum else budget


def bits(seeds: int) -> None:
    """By mean value or, where those tie, by mean evaluations to the optimum. Nevergrad is slow, and gets one seed."""
    verdicts = defaultdict(list)
    for number in range(1, 26):
        rivals = {"fast (1+1) EA": seeds, "pymoo GA": seeds} | ({} if number % 2 else {"Nevergrad Lengler": 1})
        found = {
            name: np.array([_standing(name, tasks.pbo(number, seed), 10_000, seed) for seed in range(count)])
            for name, count in ({OURS: seeds} | rivals).items()
        }
        cells = [f"{name} {rows[:, 0].mean():.5g} at {rows[:, 1].mean():.0f}" for name, rows in found.items()]
        print(tasks.pbo(number, 0).name, *cells, sep=" | ", flush=True)
        for name, count in rivals.items():
            ours, theirs = found[OURS][:count].mean(axis=0).tolist(), found[name].mean(axis=0).tolist()
            verdicts[name, "equal" if ours == theirs else "better" if ours < theirs else "worse"].append(number)
    for (name, verdict), numbers in sorted(verdicts.items()):
        print(f"{verdict} than {name} on {len(numbers)}: {numbers}")


def orders(seeds: int) -> None:
    """Mean costs, as a share above or below tuned annealing's. Ours has half the evaluations. The GAs get one seed."""
    for budget in (20_000, 100_000):
        for family, n in ORDERINGS:
            task = tasks.ordering(family, n, instance=1)
            setting = kept(f"schedule {task.name} {budget}", lambda t=task, b=budget: peers.tuned_annealing(t, b))
            annealed = np.mean([peers.annealed(task, budget, tuple(setting), seed) for seed in range(seeds)])
            settings = {"args": task.args, "max_evals": budget // 2}
            ours = [islands.minimize(task.function, task.bounds, seed=seed, **settings).fun for seed in range(seeds)]
            found = {OURS: np.mean(ours)}
            if budget == 20_000 and n == 60:
                found |= {name: best(name, task, budget, 0) for name in ("pymoo GA", "DEAP GA")}
            cells = [f"{name} {value / annealed - 1:+.2%}" for name, value in found.items()]
            print(budget, task.name, f"annealing {annealed:.5g}", *cells, sep=" | ", flush=True)


def mixint(seeds: int) -> None:
    """Mean ranks in 10 variables. Optuna is slow, and joins only at the small budget, on every third function."""
    from scipy.stats import rankdata

    names = [OURS, "CMA-ES with margin", "SciPy DE"]
    for budget, numbers, field in ((5000, range(1, 25), names), (200, range(3, 25, 3), [*names, "Optuna TPE"])):
        cases = [(number, seed) for number in numbers for seed in range(seeds)]
        values = np.array([[best(name, tasks.mixint(f, seed), budget, seed) for name in field] for f, seed in cases])
        ranks = rankdata(values.round(6), axis=1)
        print(budget, dict(zip(field, ranks.mean(axis=0).round(2).tolist(), strict=True)))
        print("  not first on", [number for (number, _), row in zip(cases, ranks, strict=True) if row[0] > row.min()])


def models(seeds: int) -> None:
    for task in (tasks.model_choice(), tasks.feature_subset()):
        for budget in (60, 200):
            found = {OURS: [best(OURS, task, budget, seed) for seed in range(seeds)]}
            for name in ("Optuna TPE", "random"):  # They do not plan by the budget, so one run serves both.
                runs = [curve(name, task, 200, seed) for seed in range(seeds)]
                found[name] = [min(value for calls, value in run if calls <= budget) for run in runs]
            print(task.name, budget, *(f"{name} {np.median(values):.4g}" for name, values in found.items()), sep=" | ")


def speed(seeds: int) -> None:
    """Evaluations a second of CPU time, after a first run that compiles."""
    task = tasks.ordering("tour", 100, instance=1)

    def search(name: str, budget: int) -> None:
        if name not in peers.PEERS:
            islands.minimize(task.function, task.bounds, args=task.args, max_evals=budget, seed=1, algorithm=name)
        else:
            tasks.Trial(task, budget, 1).run(peers.PEERS[name])

    for name, budget in (("hgapso", 200_000), ("GA", 200_000), ("pymoo GA", 5000), ("DEAP GA", 10_000)):
        search(name, budget // 5)
        began = time.process_time()
        search(name, budget)
        print(f"{name}: {budget / (time.process_time() - began):,.0f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (bits, orders, mixint, models, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    parts[options.part](options.seeds)
