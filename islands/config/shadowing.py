"""Our `topologies` and `cluster` have common names, and a process can import only one module of each name."""

import importlib.util
import os
import re
import sys

from islands.errors import InputError

PACKAGES = ("topologies", "cluster")
_HOME = os.path.realpath(os.path.join(os.path.realpath(__file__), "../../.."))


def check_unshadowed(package: str) -> None:
    """Refuse to go on where importing our `package` would give the user's module, which is not run."""
    if package in sys.modules:
        found = getattr(sys.modules[package], "__file__", None)
    else:
        found = getattr(importlib.util.find_spec(package), "origin", None)
    ours = os.path.join(_HOME, package, "__init__.py")
    if found and os.path.exists(ours) and not os.path.samefile(found, ours):
        raise InputError(f"{_shown(found)} hides the {package!r} package that Islands needs: rename it")


def check_imports(path: os.PathLike[str]) -> None:
    """Refuse a user's file that would get our package when it imports its own neighbour of that name."""
    folder = os.path.dirname(os.path.realpath(path))
    for package in PACKAGES if folder != _HOME else ():
        for theirs in (os.path.join(folder, f"{package}.py"), os.path.join(folder, package, "__init__.py")):
            if os.path.exists(theirs) and _imports(path, package):
                raise InputError(
                    f"{path} imports {package!r}, and would get the package that Islands needs "
                    f"in place of {_shown(theirs)}: rename yours"
                )


def _imports(path: os.PathLike[str], package: str) -> bool:
    with open(path, "rb") as file:
        return bool(re.search(rb"^\s*(from +|import +([\w. ]+, *)*)%b\b" % package.encode(), file.read(), re.MULTILINE))


def _shown(origin: str) -> str:
    return origin.removesuffix(os.sep + "__init__.py")
