"""BBOB with three kinds of noise, and two simulations."""

from typing import NamedTuple

import ioh
import numpy as np

TARGETS = np.logspace(1, -3, 21)
NOISES = ("added", "multiplied", "heavy-tailed")


class Task(NamedTuple):
    function: int
    instance: int
    dim: int
    noise: str


class Noisy:
    """A batch objective. Multiplied noise is lognormal with a sigma of 1, and heavy-tailed noise is Cauchy's."""

    def __init__(self, task: Task) -> None:
        self.task, self.problem = task, ioh.get_problem(task.function, task.instance, task.dim)
        self.random = np.random.default_rng(task[:3])

    def gap(self, rows):
        return np.asarray(self.problem(np.asarray(rows).tolist())) - self.problem.optimum.y

    def __call__(self, rows):
        gaps = self.gap(rows)
        if self.task.noise == "multiplied":
            return gaps * self.random.lognormal(0, 1, len(gaps))
        return gaps + (self.random.normal if self.task.noise == "added" else self.random.standard_cauchy)(
            size=len(gaps)
        )

    def score(self, x):
        """The share of the targets that a point's true value reaches."""
        return float((self.gap([np.clip(x, -5, 5)])[0] <= TARGETS).mean())


def inventory(policies, random, days=40):
    """The daily cost of ordering up to s + q once stock falls below s, with Poisson demand and a day's lead."""
    (low, quantity), n = np.transpose(policies), len(policies)
    stock, arriving, cost = low + quantity, np.zeros(n), np.zeros(n)
    for demand in random.poisson(10, (days, n)):
        stock = stock + arriving - demand
        arriving = np.where(stock < low, low + quantity - stock, 0)
        cost += 32 * (arriving > 0) + np.maximum(stock, 0) + 5 * np.maximum(-stock, 0)
    return cost / days


def cart_pole(gains, random, steps=100):
    """The mean cost of a linear controller on a cart and pole, under random pushes. A fall costs 10 a step."""
    n = len(gains)
    state, cost, fallen = random.uniform(-0.1, 0.1, (4, n)), np.zeros(n), np.zeros(n, dtype=bool)
    for push in random.normal(0, 3, (steps, n)):
        place, speed, angle, turn = state
        force = np.clip(10 * (np.transpose(gains) * state).sum(axis=0), -10, 10) + push
        shove = (force + 0.05 * turn**2 * np.sin(angle)) / 1.1
        swing = (9.8 * np.sin(angle) - np.cos(angle) * shove) / (2 / 3 - np.cos(angle) ** 2 / 22)
        state = state + 0.02 * np.array([speed, shove - swing * np.cos(angle) / 22, turn, swing]) * ~fallen
        fallen |= (abs(angle) > 0.4) | (abs(place) > 2.4)
        cost += np.where(fallen, 10, place**2 + 10 * angle**2 + 0.001 * force**2)
    return cost / steps


SIMULATIONS = {"inventory": (inventory, [(0, 60), (1, 80)]), "cart-pole": (cart_pole, [(-10, 10)] * 4)}
