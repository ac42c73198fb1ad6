"""The functions that users call."""

import inspect
import os
from collections.abc import Callable
from typing import Any, Unpack

from islands.evaluation.goals import sign_of
from islands.record.result import Result
from islands.run import resuming
from islands.run.loop import execute
from islands.settings import FIELDS, Keywords, Settings
from islands.space.space import Space

Objective = Callable[..., Any] | str


def minimize(fun: Objective, bounds: Any = None, args: Any = (), **settings: Unpack[Keywords]) -> Result:
    """Search for the `x` within `bounds` that makes `fun(x, *args)` lowest.

    `fun` is a function, a built-in problem (which needs no bounds) or "file.py:name". `bounds` is
    [(low, high), ...], SciPy's Bounds, or {name: variable}, in which case `fun` gets a dict.
    Ctrl-C returns the best so far.
    """
    return execute(fun, bounds, 1.0, Settings.of({**settings, "args": args}))


def maximize(fun: Objective, bounds: Any = None, args: Any = (), **settings: Unpack[Keywords]) -> Result:
    """As `minimize`, for the highest value. The result, the target and the tables are all in `fun`'s own terms."""
    return execute(fun, bounds, -1.0, Settings.of({**settings, "args": args}))


def resume(
    folder: str | os.PathLike[str],
    fun: Objective | None = None,
    bounds: Any = None,
    *,
    args: Any = None,
    **settings: Unpack[Keywords],
) -> Result:
    """Go on with the run in `folder`. Settings that are left out stay as they were.

    Code and data are not stored, so give again the objective, its `args`, and any constraints or parts of your own.
    `bounds` is needed only where a Choice holds objects that are no Python literals.
    """
    from islands.record.folder import Folder

    run = Folder(folder).read_run()
    given = resuming.stored_settings(run, {**settings} if args is None else {**settings, "args": args}) | {
        "out": folder,
        "resume": True,
    }
    fun = resuming.stored_objective(run) if fun is None else fun
    bounds = Space.restore(run["problem"]["bounds"], exact=True) if bounds is None else bounds
    return execute(fun, bounds, sign_of(run), Settings.of(given))


def load(folder: str | os.PathLike[str]) -> Result:
    """The result of the run in `folder`, as of its last checkpoint. No code is run from the folder."""
    from islands.record.folder import Folder

    return Folder(folder).load()


def _document(function: Any) -> None:
    """Show every setting in `help` and in editors that ask at run time."""
    signature = inspect.signature(function)
    *leading, _ = signature.parameters.values()
    fields = [field for name, field in FIELDS.items() if name not in signature.parameters]
    keywords = [inspect.Parameter(f.name, inspect.Parameter.KEYWORD_ONLY, default=f.default) for f in fields]
    function.__signature__ = signature.replace(parameters=[*leading, *keywords])
    function.__doc__ = f"{function.__doc__}\n" + "".join(f"\n    {f.name}: {f.metadata['help']}" for f in fields)


_document(minimize)
_document(maximize)
