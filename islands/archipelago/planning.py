"""Making the plan from the settings: the islands, their graph, their epochs and their shares of the budget."""

import contextlib
import dataclasses
import functools
import math
from collections import Counter
from typing import Any

import topologies
from islands.algorithms.catalogue import RECIPES, recipe_from
from islands.algorithms.layout import Layout, Request
from islands.algorithms.presets import PRESETS, fronts, is_preset
from islands.algorithms.stream import derive
from islands.archipelago.migration import Migration
from islands.archipelago.plan import SCHEDULE, Plan, max_evals_of, partnered, split
from islands.archipelago.widening import widened
from islands.config import parts, shadowing
from islands.errors import InputError, check_name
from islands.evaluation.goals import goals_from
from islands.evaluation.screening import first_constraints
from islands.settings import Settings
from islands.space.space import Space
from islands.space.variables import REAL

DEFAULT_ISLANDS = 4
DEFAULT_INTERVAL = 20
SHORT_RUN, SHORT_INTERVAL = 200, 5  # Generations. A short run would be over before its migrants had come.
MOST_ISLANDS = 65_536
# The budgets up to which a preset remembers its evaluations. That costs up to 0.2 ms each, and keeps islands together.
FEW_EVALS, FEW_A_VARIABLE, MIXED_EVALS, FINITE_EVALS = 5000, 1000, 50_000, 100_000


def make_plan(
    settings: Settings,
    space: Space,
    sign: float,
    seed: int,
    unwatched: bool = False,
    compiled: bool = False,
    stored: Any = None,
) -> Plan:
    """`unwatched` says that the objective is `compiled`, and that no callback, patience or front needs short epochs.

    `stored` is the plan in a run's folder. It holds, whatever the presets would now choose.
    """
    migration, goals = migration_from(settings.migration), goals_from(settings.objectives, sign)
    objectives = len(goals) if goals else 1
    topology = topology_from(settings.topology)
    max_evals = max_evals_of(settings, space)
    n_islands = settings.n_islands or (topology.n if isinstance(topology, topologies.Topology) else None)
    if n_islands and n_islands > MOST_ISLANDS:
        raise InputError(f"n_islands is {n_islands:,}, but the limit is {MOST_ISLANDS:,}")
    request = Request(space.dim, max_evals, n_islands, settings.population, settings.max_generations, space)
    request = request._replace(objectives=objectives, parallel=_parallel(settings), repeatable=settings.repeatable)
    has_preset = is_preset(settings.algorithm)
    if stored and has_preset:
        recipes = [recipe_from(table) for table in stored["recipes"]]
        layout = Layout(recipes, stored["sizes"], stored["weights"], epoch_evals=1, exchange=stored["exchange"])
        topology = _resolved(topology, len(recipes), derive(seed, "topology"))
    else:
        layout, topology = _layout_on(topology, settings, request, derive(seed, "topology"))
    if goals:
        fronts.check(layout.recipes)
        if settings.migration is None:
            migration = Migration(size=fronts.migrants(layout, settings.population))
    if migration.size > (largest := max(layout.sizes)) and (settings.population or not layout.epoch_evals):
        raise InputError(f"migration size is {migration.size}, but an island has only {largest} members")
    _check(layout, space, topology, migration)

    priors = None if migration.asynchronous else layout.priors
    shares = split(max_evals, layout.weights) if max_evals else [None] * len(layout.sizes)
    if priors and max_evals:
        alike = Counter(layout.recipes)
        shares = [-(-max_evals // alike[recipe]) for recipe in layout.recipes]
    by_generations = [settings.max_generations and settings.max_generations * size for size in layout.sizes]
    budgets = [min(filter(None, pair), default=None) for pair in zip(shares, by_generations, strict=True)]
    interval, strides = migration.interval or layout.interval, None
    if interval is None and layout.epoch_evals:
        strides = [layout.epoch_evals * weight / sum(layout.weights) for weight in layout.weights]
    elif interval is None:
        interval = _interval(budgets[0] and budgets[0] // layout.sizes[0], len(layout.recipes), unwatched)
    remembers = layout.shares_evaluations or any(recipe.needs_evaluations for recipe in layout.recipes)
    remembers = remembers or (has_preset and not settings.noisy and _is_worth_caching(settings, space, compiled))
    screens = first_constraints(settings.constraints, settings.check_first, linear=(space.kinds != REAL).any())
    plan = Plan(
        space=space,
        sign=sign,
        seed=seed,
        recipes=layout.recipes,
        sizes=layout.sizes,
        weights=layout.weights,
        budgets=budgets,
        interval=interval,
        strides=strides,
        delay=layout.delay if migration.delay is None else migration.delay,
        exchange=_exchange(settings.exchange, layout),
        sizes_are_fixed=any([settings.population, settings.max_generations, *(r.population for r in layout.recipes)]),
        topology=topology,
        migration=migration,
        keep_evaluations=bool(settings.keep_evaluations),
        priors=priors,
        goals=goals,
        shares_evaluations=bool(remembers or screens or settings.known is not None or request.parallel),
        remembers=remembers,
        parallel=request.parallel,
    )
    if stored:
        plan = dataclasses.replace(plan, **{name: stored.get(name) for name in SCHEDULE})
    for island in {(id(plan.recipes[i]), plan.sizes[i]): i for i in range(plan.n_islands)}.values():
        plan.recipes[island].check(plan.habitat(island))
    return plan


def _parallel(settings: Settings) -> int | None:
    """The evaluations planned to be out at once. Only in a run that is not repeatable do they follow the machine."""
    if settings.parallel or settings.repeatable:
        return settings.parallel
    if settings.worker_count > 0:
        return settings.worker_count
    shadowing.check_unshadowed("cluster")
    from cluster import cpu_count

    return cpu_count()


def _is_worth_caching(settings: Settings, space: Space, compiled: bool) -> bool:
    """Repeats are rare among real variables, and a compiled objective is quicker than the cache."""
    budget = max_evals_of(settings, space) or math.inf
    if min(budget, space.count) <= FEW_EVALS and (budget < FEW_A_VARIABLE * space.dim or space.count < math.inf):
        return True
    if compiled:
        return False
    if settings.parallel or not settings.repeatable or settings.check_first or settings.known is not None:
        return True
    levels = [field.variable.levels for field in space.fields if field.variable.levels > 1]
    if math.inf not in levels:
        return min(budget, space.count) <= FINITE_EVALS or settings.max_time is not None
    return min(levels) < math.inf and (budget <= MIXED_EVALS or settings.max_time is not None)


def _interval(generations: int | None, n_islands: int, unwatched: bool) -> int:
    if n_islands > 1:
        return SHORT_INTERVAL if generations and generations < SHORT_RUN else DEFAULT_INTERVAL
    # With no one to migrate to, epochs only cost time: a hundred rows of history are enough.
    return max(DEFAULT_INTERVAL, (generations or 0) // 100 if unwatched else 0)


def migration_from(spec: Any) -> Migration:
    if isinstance(spec, str | dict):
        spec = parts.build(
            "migration policy", spec if isinstance(spec, str) else {"name": "Migration"} | spec, _POLICIES
        )
    if not isinstance(spec, Migration | None):
        raise InputError(f"migration must be an islands.Migration(...), not {spec!r}")
    return spec or Migration()


_POLICIES = {"Migration": Migration}


def topology_from(spec: Any) -> Any:
    """A graph where `spec` is or holds one, and otherwise the table that names one from the catalogue."""
    if isinstance(spec, str) or (isinstance(spec, dict) and "edges" not in spec):
        name, options = parts.parse(spec)
        if ":" not in name:
            return {"name": name} | options
        spec = parts.build("topology", spec, {})
    return _resolved(spec, None, 0)


def _resolved(topology: Any, n: int | None, seed: int) -> Any:
    try:
        return topologies.resolve(topology, n, seed)
    except topologies.TopologyError as error:
        raise InputError(f"topology: {error}") from None


def _layout_on(topology: Any, settings: Settings, request: Request, seed: int) -> tuple[Layout, Any]:
    """Where the number of islands is left open, it rises to the first that the graph can have."""
    is_open = request.n_islands is None and not isinstance(settings.algorithm, list | tuple)
    layout_for = functools.partial(_layout, settings)
    layout = widened(layout_for, request, is_open)
    try:
        return layout, _resolved(topology, len(layout.recipes), seed)
    except InputError:
        for n in range(len(layout.recipes) + 1, 17) if is_open else ():
            with contextlib.suppress(InputError):
                return widened(layout_for, request._replace(n_islands=n), False), _resolved(topology, n, seed)
        raise


def _layout(settings: Settings, request: Request) -> Layout:
    algorithm = settings.algorithm
    if isinstance(algorithm, str) and ":" not in algorithm and "(" not in algorithm:
        check_name("algorithm", algorithm, [*PRESETS, *RECIPES])
        if algorithm in PRESETS:
            return PRESETS[algorithm](request)
    if isinstance(algorithm, list | tuple):
        recipes = [recipe_from(spec) for spec in algorithm]
        if not recipes or request.n_islands not in (None, len(recipes)):
            raise InputError(f"algorithm lists {len(recipes)} recipes for {request.n_islands or 'the'} islands")
    else:
        recipes = [recipe_from(algorithm)] * (request.n_islands or DEFAULT_ISLANDS)
    sizes = [recipe.population or request.population or recipe.default_size(request.dim) for recipe in recipes]
    return Layout(recipes, sizes, [float(size) for size in sizes])


def _exchange(wanted: bool | None, layout: Layout) -> bool:
    possible = bool(partnered(layout.recipes))
    if wanted and not possible:
        raise InputError("exchange needs at least one GA island and one PSO island")
    return possible and layout.exchange if wanted is None else wanted


def _check(layout: Layout, space: Space, topology: Any, migration: Migration) -> None:
    pairs = list(zip(layout.recipes, layout.sizes, strict=True))
    in_flight = 3 * 8 * len(getattr(topology, "edges", ())) * migration.size * (space.dim + 8)
    needed = in_flight + sum(recipe.memory(size, space.dim) for recipe, size in pairs)
    if needed > 2**30:
        import psutil

        if needed > (limit := psutil.virtual_memory().total // 2):
            raise InputError(
                f"these islands need about {needed / 2**30:,.0f} GiB, but the limit is half this machine's memory, "
                f"{limit / 2**30:,.0f} GiB: lower population or n_islands"
            )
