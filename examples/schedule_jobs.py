"""Order jobs on one machine so that the fewest weighted hours are late.   python examples/schedule_jobs.py"""

import numpy as np

import islands

generator = np.random.default_rng(0)
JOBS = {
    f"job {number}": (generator.integers(1, 10), generator.integers(10, 90), generator.integers(1, 5))
    for number in range(20)
}  # Each one's hours of work, the hour by which it is due, and its cost an hour late.


def lateness(plan):
    clock = cost = 0
    for job in plan["order"]:
        hours, due, weight = JOBS[job]
        clock += hours
        cost += weight * max(clock - due, 0)
    return cost


result = islands.minimize(lateness, {"order": islands.Permutation(JOBS)}, max_evals=4000, seed=1)

by_due_date = lateness({"order": sorted(JOBS, key=lambda job: JOBS[job][1])})
print(*result.x["order"], sep=", ")
print(f"cost {result.fun:.0f}, against {by_due_date} for the earliest due date first")
