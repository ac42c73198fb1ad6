"""Networks scored a second, beside NumPy, JAX and PyTorch: python -m benchmarks.neural.scoring --data-folder FOLDER

Everything runs on one core, in single precision. Each peer gets the better of a loop and a batched form, and its losses
must match ours.
"""

import argparse
import functools
import importlib.util
import itertools
import os
from collections.abc import Callable, Iterator
from time import process_time
from typing import Any

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "JAX_PLATFORMS": "cpu"}
if hasattr(os, "sched_setaffinity"):  # XLA sizes its thread pool by this.
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])

import numpy as np

from benchmarks.speed.race import race, table
from islands.neural import Perceptron, TrainingProblem, scaling
from islands.neural.examples import load_examples

POPULATION = 60
Scorer = Callable[[np.ndarray], Any]


def cross_entropy(xp: Any, sizes: list[int], inputs: Any, targets: Any, weights: Any) -> Any:
    """For one network or a stack of them. Table rows lie along the last axis, which is the quickest layout for all."""
    values, at = inputs, 0
    for layer, (n, m) in enumerate(itertools.pairwise(sizes), 2):
        matrix = weights[..., at : at + (n + 1) * m].reshape(*weights.shape[:-1], n + 1, m).mT
        values = matrix[..., :n] @ values
        values += matrix[..., n:]
        values, at = xp.tanh(values) if layer < len(sizes) else values, at + (n + 1) * m
    values -= xp.amax(values, -2)[..., None, :]
    return (xp.log(xp.exp(values).sum(-2)) - (values * targets).sum(-2)).mean(-1)


def with_numpy(sizes: list[int], inputs: np.ndarray, targets: np.ndarray) -> Iterator[Scorer]:
    loss = functools.partial(cross_entropy, np, sizes, inputs, targets)
    yield loss
    yield lambda population: [loss(weights) for weights in population]


def with_jax(sizes: list[int], inputs: np.ndarray, targets: np.ndarray) -> Iterator[Scorer]:
    import jax

    data, loss = jax.device_put((inputs, targets)), functools.partial(cross_entropy, jax.numpy, sizes)
    for form in (loss, lambda x, y, population: jax.lax.map(functools.partial(loss, x, y), population)):
        yield functools.partial(lambda compiled, population: np.asarray(compiled(*data, population)), jax.jit(form))


def with_torch(sizes: list[int], inputs: np.ndarray, targets: np.ndarray) -> Iterator[Scorer]:
    import torch

    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    loss = functools.partial(cross_entropy, torch, sizes, torch.from_numpy(inputs), torch.from_numpy(targets))
    yield lambda population: loss(torch.from_numpy(population)).numpy()
    yield lambda population: [loss(weights).item() for weights in torch.from_numpy(population)]


PEERS = {"NumPy": ("numpy", with_numpy), "JAX": ("jax", with_jax), "PyTorch": ("torch", with_torch)}


def seconds_a_call(scorer: Scorer, population: np.ndarray) -> float:
    began, calls = process_time(), 0
    while (elapsed := process_time() - began) < 0.05 or not calls:
        scorer(population)
        calls += 1
    return elapsed / calls


def compare(name: str, inputs: np.ndarray, targets: np.ndarray, hidden: tuple[int, ...], peers: list[str]) -> list[Any]:
    problem = TrainingProblem(inputs, targets, True, Perceptron(hidden))
    sizes = problem.wiring.sizes.tolist()
    genes = np.random.default_rng(0).normal(0, 0.5, (POPULATION, len(problem.bounds)))
    population, expected = problem.encoding.weights(genes), problem(genes)
    contestants = {"Islands": functools.partial(seconds_a_call, problem, genes)}
    for peer in peers:
        for form, scorer in enumerate(PEERS[peer][1](sizes, inputs.T.copy(), targets.T.copy())):
            np.testing.assert_allclose(scorer(population), expected, rtol=1e-4)
            contestants[f"{peer} {form}"] = functools.partial(seconds_a_call, scorer, population)
    times = race(contestants)
    best = [min(time for who, time in times.items() if who.startswith(peer)) for peer in ("Islands", *peers)]
    shape = "-".join(map(str, sizes))
    return [name, len(inputs), shape, *(POPULATION / time for time in best), min(best[1:]) / best[0]]


def cases(folder: str | None) -> Iterator[tuple[str, np.ndarray, np.ndarray, tuple[int, ...]]]:
    for name, hidden in [("Abalone", (16,)), ("Iris", (4,)), ("Car", (10,)), ("Abalone", (64, 64)), ("Semeion", (32,))]:
        examples = load_examples(name, data_folder=folder)
        inputs = scaling.encode([scaling.learn(column) for column in examples.inputs], examples.inputs)
        yield name, inputs, scaling.encode([scaling.learn(examples.label, False)], [examples.label]), hidden
    random = np.random.default_rng(0)
    targets = np.eye(3, dtype=np.float32)[random.integers(3, size=100_000)]
    yield "Generated", random.standard_normal((100_000, 10), np.float32), targets, (16,)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-folder", help="where UCI's files are; left out, they are downloaded")
    folder = parser.parse_args().data_folder
    peers = [peer for peer, (module, _) in PEERS.items() if importlib.util.find_spec(module)]
    absent = "".join(f" {peer} is not installed." for peer in PEERS if peer not in peers)
    table(
        "Scoring a population",
        f"Networks a CPU second, {POPULATION} at a time, on one core: the median of three rounds in turn.{absent}",
        ["Table", "Rows", "Network", "Islands", *peers, "Islands / best peer"],
        (compare(*case, peers) for case in cases(folder)),
    )


if __name__ == "__main__":
    main()
