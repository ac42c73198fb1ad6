"""One swarm beside those of the array compilers, on the CPU: evosax under JAX, and EvoX under PyTorch."""

import importlib.util
from collections.abc import Iterator
from statistics import geometric_mean
from typing import Any

import islands
from benchmarks.speed.race import Contestant, ours, race, seconds, table

SIZES = [(dim, size) for dim in (10, 30, 300, 3000) for size in (32, 512)]


def _rosenbrock(x: Any) -> Any:
    return (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(1)


def pso(smoke: bool) -> None:
    peers = {"evosax": _evosax} | ({"EvoX": _evox} if importlib.util.find_spec("evox") else {})
    table(
        "One swarm beside the array compilers",
        "Thousand evaluations a second on Rosenbrock's function, which has no cosine to slow the peers. "
        "Ours is a whole call of `minimize`, in float64 on one core. The peers have "
        "both cores and their default float32, and their set-up is not timed. evosax runs as one jitted `lax.scan`, "
        "draws two random numbers a particle rather than a variable, and keeps no bounds. "
        + ("EvoX's step is compiled." if "EvoX" in peers else "EvoX is not installed."),
        [
            "Variables",
            "Population",
            "Ours",
            *peers,
            "Times the faster",
            *(f"{p} compiles, s" for p in peers),
        ],
        _rows(peers, smoke),
    )


def _rows(peers: dict[str, Any], smoke: bool) -> Iterator[list[Any]]:
    ratios = []
    for dim, size in SIZES[:1] if smoke else SIZES:
        generations = 10 if smoke else min(5000, max(100, 50_000_000 // (dim * size)))
        problem, budget = islands.problems.get("rosenbrock", dim), size * generations
        contestants = {"ours": ours(problem, algorithm=islands.PSO(), n_islands=1, population=size, max_evals=budget)}
        contestants |= {peer: make(problem, size, generations) for peer, make in peers.items()}
        first, times = race(contestants, 1), race(contestants)
        ratios.append(min(times[peer] for peer in peers) / times["ours"])
        compiling = [first[peer] - times[peer] for peer in peers]
        yield [dim, size, *(budget / time / 1e3 for time in times.values()), ratios[-1], *compiling]
    yield ["**Geometric mean**", *[""] * (2 + len(peers)), f"**{geometric_mean(ratios):.1f}**", *[""] * len(peers)]


def _evosax(problem: Any, size: int, generations: int) -> Contestant:
    import jax
    import jax.numpy as jnp
    from evosax.algorithms import PSO

    swarm, key, (low, high) = PSO(size, jnp.zeros(problem.dim)), jax.random.key(1), problem.bounds[0]
    params = swarm.default_params.replace(inertia_coeff=0.7298, cognitive_coeff=1.49618, social_coeff=1.49618)
    x = jax.random.uniform(key, (size, problem.dim), minval=low, maxval=high)
    start = swarm.init(key, x, _rosenbrock(x), params)

    def step(state: Any, key: Any) -> tuple[Any, None]:
        x, state = swarm.ask(key, state, params)
        return swarm.tell(key, x, _rosenbrock(x), state, params)[0], None

    search = jax.jit(lambda state: jax.lax.scan(step, state, jax.random.split(key, generations))[0].best_fitness)
    return lambda: seconds(lambda: search(start).block_until_ready())


def _evox(problem: Any, size: int, generations: int) -> Contestant:
    import evox
    import torch

    class Formula(evox.core.Problem):
        def evaluate(self, x: Any) -> Any:
            return _rosenbrock(x)

    torch.compiler.reset()  # Or it would turn to dynamic shapes, and then give up compiling.
    low, high = torch.tensor(problem.bounds, dtype=torch.float32).T.contiguous()
    swarm = evox.algorithms.PSO(size, low, high, w=0.7298, phi_p=1.49618, phi_g=1.49618)
    workflow = evox.workflows.StdWorkflow(swarm, Formula())
    workflow.init_step()
    start, step = {name: value.clone() for name, value in workflow.state_dict().items()}, evox.compile(workflow.step)

    def search() -> None:
        for _ in range(generations):
            step()

    def contestant() -> float:
        workflow.load_state_dict(start)
        return seconds(search)

    return contestant
