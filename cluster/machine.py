"""This machine's CPUs, processes and environment."""

import contextlib
import os


def cpu_count() -> int:
    """The CPUs that this process was allotted."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    allotted = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE")
    return min(available, int(allotted)) if allotted else available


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
