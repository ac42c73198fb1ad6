"""On workers, some islands are epochs ahead of others when a checkpoint is made."""

import numpy as np
import pytest

import islands
from islands.hosts.local import LocalHost
from islands.run import loop

PROBLEM = islands.problems.get("rastrigin", 6)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("algorithm", ["hgapso", "ga", [islands.GA(), islands.PSO()] * 2])
def test_a_run_resumed_from_any_such_checkpoint_ends_alike(algorithm, seed, tmp_path, monkeypatch, assert_same):
    given = {"algorithm": algorithm, "max_evals": 8000, "seed": seed, "keep_evaluations": False}
    expected, chance = islands.minimize(PROBLEM, **given), np.random.default_rng(seed)

    class Lagging(LocalHost):
        """One island at a time works, chosen at random."""

        runs_ahead = True

        def work(self, deadline):
            if chance.random() < 0.04:
                raise KeyboardInterrupt
            self.objective.prepare()
            owing = [island for island in self.gather(False)[1] if island.orders]
            return [owing[chance.integers(len(owing))].advance(self.objective)] if owing else []

    monkeypatch.setattr(loop, "host_for", Lagging)
    while (result := islands.minimize(PROBLEM, out=tmp_path, resume=True, **given)).stop == "interrupted":
        pass
    assert_same(result, expected)
