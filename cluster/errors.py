"""What can go wrong with a cluster, and how an exception travels back from a worker."""

import os
import pickle
import re
import traceback
from typing import Any

import cloudpickle


class ClusterError(RuntimeError):
    """Ray could not be started or joined, or cannot give what was asked."""


class Unsendable(TypeError):
    """Something that workers need cannot be pickled."""


class WorkerLost(RuntimeError):
    """A worker's process or node died."""


def check_start(death: Exception, is_last_try: bool) -> None:
    """Raise, with the cause, if a worker that died as it started is not worth replacing. Ray gives that as text."""
    errors = re.findall(r"^(?!ray\.)[\w.]+Error: .+", str(death), re.MULTILINE)
    node = f"the node {found[1]}" if (found := re.search(r"\bip=([^,)]+)", str(death))) else "a node"
    if "ModuleNotFoundError: No module named 'cluster'" in errors:
        raise ClusterError(f"Islands is not installed on {node}, and every node needs it") from death
    if is_last_try:
        cause = f" on {node}: {errors[-1]}" if errors else ", perhaps in setup or for lack of memory"
        raise ClusterError(f"workers keep dying as they start{cause}") from death


def portable(error: BaseException) -> Any:
    """What unpickles as `error`, with its traceback as a note, even if its class cannot be pickled as it is."""
    frames = "".join(traceback.format_tb(error.__traceback__)[-8:]).rstrip()
    error.add_note(f"In worker process {os.getpid()}:\n{frames}")
    kept = {name: value for name, value in vars(error).items() if _survives(value)}
    for form in (error, _Rebuilt(type(error), error.args, kept), _Rebuilt(type(error), (str(error),), kept)):
        if _survives(form) and str(pickle.loads(cloudpickle.dumps(form))) == str(error):
            return form
    return _Rebuilt(RuntimeError, (f"{type(error).__name__}: {error}",), kept)


def _survives(value: Any) -> bool:
    try:
        repr(pickle.loads(cloudpickle.dumps(value)))
    except Exception:
        return False
    return True


class _Rebuilt:
    """An exception made without calling its `__init__`, whose signature need not match its `args`."""

    def __init__(self, *parts: Any) -> None:
        self.parts = parts

    def __reduce__(self) -> Any:
        return _rebuild, self.parts


def _rebuild(kind: type[BaseException], args: tuple[Any, ...], attributes: dict[str, Any]) -> BaseException:
    error = kind.__new__(kind)
    error.args = args
    vars(error).update(attributes)
    return error
