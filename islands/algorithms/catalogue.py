"""The built-in recipes by name, for flags, TOML files and stored runs."""

from typing import Any

from islands.algorithms.annealing import Annealing
from islands.algorithms.cmaes import CMAES, AdaptivePSO
from islands.algorithms.crowding_ga import CrowdingGA
from islands.algorithms.differential_evolution import AdaptiveGA, DifferentialEvolution
from islands.algorithms.elite_ga import EliteGA
from islands.algorithms.enhancing_pso import EnhancingPSO
from islands.algorithms.front_hgapso import FrontHGAPSO
from islands.algorithms.ga import GA, ClassicalGA
from islands.algorithms.hgapso import HGAPSO
from islands.algorithms.hybrid_mutation import HybridMutationGA
from islands.algorithms.model_based import ModelBased
from islands.algorithms.moead import MOEAD
from islands.algorithms.mopso import MOPSO
from islands.algorithms.nsga import NSGA2, NSGA3
from islands.algorithms.polish import Polish
from islands.algorithms.pso import PSO
from islands.algorithms.recipe import Recipe
from islands.algorithms.sqp import SQP
from islands.config import parts
from islands.errors import InputError

RECIPES: dict[str, type[Recipe]] = {
    recipe.__name__: recipe
    for recipe in (
        GA,
        PSO,
        HGAPSO,
        ClassicalGA,
        HybridMutationGA,
        AdaptiveGA,
        AdaptivePSO,
        CMAES,
        Polish,
        SQP,
        DifferentialEvolution,
        EliteGA,
        EnhancingPSO,
        ModelBased,
        CrowdingGA,
        Annealing,
        FrontHGAPSO,
        NSGA2,
        NSGA3,
        MOEAD,
        MOPSO,
    )
}
RECIPES |= {"NSGA-II": NSGA2, "NSGA-III": NSGA3, "MOEA/D": MOEAD, "MOEA-D": MOEAD}


def recipe_from(spec: Any) -> Recipe:
    recipe = parts.build("algorithm", spec, RECIPES) if isinstance(spec, str | dict) else spec
    if not isinstance(recipe, Recipe):
        raise InputError(f"an algorithm must be a preset's name or a recipe such as islands.PSO(), not {spec!r}")
    for method in ("start", "ask", "tell"):
        if getattr(type(recipe), method) is getattr(Recipe, method):
            raise InputError(f"{type(recipe).__name__} has no {method} method: a recipe needs start, ask and tell")
    return recipe
