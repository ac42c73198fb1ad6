"""python -m benchmarks.costly {alone,clock,crossover,tuning,known}. It was tuned on BBOB's instances 1 to 5."""

import argparse

import numpy as np

from benchmarks.costly import mixed, peers, runs
from benchmarks.costly.clock import Clock
from benchmarks.quality.trial import Task, share


def _tasks(args: argparse.Namespace) -> list[Task]:
    functions, instances = range(args.every // 2 + 1, 25, args.every), range(6, 6 + args.seeds)
    return [Task(function, instance, args.dim, args.evals) for function in functions for instance in instances]


def _report_ours(name: str, tasks: list[Task], **settings: object) -> None:
    gaps, seconds = np.array([runs.ours(task, **settings) for task in tasks]).T
    print(f"{name}: {share(gaps).mean():.3f}, at {1000 * np.median(seconds):.1f} ms an evaluation", flush=True)


def alone(args: argparse.Namespace) -> None:
    """The share of 51 targets."""
    for name in args.peers if args.peers is not None else peers.ALONE:
        print(f"{name}: {share([runs.peer(task, name)['course'][-1][1] for task in _tasks(args)]).mean():.3f}")
    for width in args.parallel:
        _report_ours(f"Islands, parallel={width or None}", _tasks(args), parallel=width or None)


def crossover(args: argparse.Namespace) -> None:
    """Either preset, whatever the default would choose."""
    from islands.algorithms.presets import PRESETS, continuous, costly

    PRESETS.update(continuous=continuous.hgapso, costly=costly.layout)
    for name in ("continuous", "costly"):
        _report_ours(name, _tasks(args), algorithm=name)


def clock(args: argparse.Namespace) -> None:
    """When the mean share of targets reaches each peer's final one. A peer's time ends as its last call starts."""
    tasks = _tasks(args)
    courses = [np.array(Clock(task, args.workers).run(runs.ours_asynchronously)["course"]) for task in tasks]
    times = np.sort(np.concatenate([course[:, 0] for course in courses]))
    shares = np.mean([np.append(0, share(each[:, 1]))[each[:, 0].searchsorted(times, "right")] for each in courses], 0)
    print(f"Islands: {shares[-1]:.3f}", flush=True)
    for name in args.peers if args.peers is not None else peers.PARALLEL:
        results = [runs.peer(task, name, args.workers) for task in tasks]
        final = share([result["course"][-1][1] for result in results]).mean()
        taken = np.mean([result["last_start"] for result in results if len(result["course"]) == args.evals])
        ours = times[shares >= final].min(initial=np.inf)
        print(f"{name}: {final:.3f} in {taken:.1f}. Islands gets there in {ours:.1f}, or {ours / taken:.2f} of that")


def tuning(args: argparse.Namespace) -> None:
    """Each seed's least error."""
    for name, tuner in (("Optuna TPE", mixed.tuned_by_tpe), ("Islands", mixed.tuned_by_us)):
        errors = np.array([tuner(seed, args.evals) for seed in range(100, 100 + args.seeds)])
        print(f"{name}: mean {errors.mean():.4f} of {errors.round(3)}", flush=True)


def known(args: argparse.Namespace) -> None:
    for count in (0, 60):
        excess, repeats = np.array([mixed.vessel(seed, args.evals, count) for seed in range(100, 100 + args.seeds)]).T
        print(f"{count} known: median excess {np.median(excess):.2g} of {excess}, at most {repeats.max():.0f} repeats")


if __name__ == "__main__":
    commands = {command.__name__: command for command in (alone, clock, crossover, tuning, known)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=commands)
    parser.add_argument("--dim", type=int, default=5)
    parser.add_argument("--evals", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=2, help="on BBOB, instances from 6 on")
    parser.add_argument("--every", type=int, default=1, help="take every nth of BBOB's functions")
    parser.add_argument("--workers", type=int, default=16)
    parser.add_argument("--parallel", type=int, nargs="*", default=[0, 1], help="0 leaves it to the preset")
    parser.add_argument("--peers", nargs="*")
    arguments = parser.parse_args()
    commands[arguments.command](arguments)
