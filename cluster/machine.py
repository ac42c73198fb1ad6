"""This machine's CPUs, processes and environment."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path


def cpu_count() -> int:
    """The CPUs that this process was allotted, by its affinity, by SLURM or by a container's limit."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    allotted = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE") or available
    return max(1, math.floor(min(available, int(allotted), *cpu_quotas())))


def cpu_quotas(root: Path = Path("/")) -> Iterator[float]:
    """The limits, in CPUs, of this process's cgroups and of their ancestors. A container sees its own at the top."""
    if not (memberships := root / "proc/self/cgroup").exists():
        return
    for line in memberships.read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]  # Versions 1 and 2.
        top = root / "sys/fs/cgroup" / ("cpu" if controllers else "")
        for folder in (own := Path(group.lstrip("/")), *own.parents):
            with contextlib.suppress(OSError, ValueError):  # No limit is "max" or -1.
                quota, period = (int(word) for name in names for word in (top / folder / name).read_text().split())
                if quota > 0:
                    yield quota / period


def end_descendants(pid: int) -> None:
    """Kill every process below `pid`."""
    import psutil

    with contextlib.suppress(psutil.NoSuchProcess):
        for child in psutil.Process(pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()


def set_environment(variables: dict[str, str | None]) -> None:
    """None unsets a variable."""
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def changes_since(environment: dict[str, str]) -> dict[str, str | None]:
    """The variables that now differ from `environment`."""
    return {
        name: os.environ.get(name)
        for name in {*environment, *os.environ}
        if environment.get(name) != os.environ.get(name)
    }
