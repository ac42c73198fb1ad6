"""Which code is the user's own, as against Python's, an installed package's or ours."""

import functools
import os
import site
import sys
import sysconfig
from pathlib import Path
from types import ModuleType
from typing import Any

OURS = ("cluster", "islands", "topologies")


@functools.cache
def is_users(path: str) -> bool:
    """Whether a file or folder lies outside every library, however either is reached through links."""
    return not any(
        {"site-packages", "dist-packages"} & set(form.parts) or any(map(form.is_relative_to, _libraries()))
        for form in (Path(path).absolute(), Path(path).resolve())
    )


def is_users_module(module: Any) -> bool:
    """Whether this is one of the user's modules that has a file, whether source or compiled."""
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return isinstance(file, str) and is_users(file)


def users_modules() -> dict[str, ModuleType]:
    """Those of the user's modules that are loaded."""
    return {name: module for name, module in list(sys.modules.items()) if is_users_module(module)}


@functools.cache
def _libraries() -> set[Path]:
    standard = [Path(os.__file__).parent, sysconfig.get_path("stdlib"), Path(sys.base_exec_prefix, "DLLs")]
    installed = [sysconfig.get_path("purelib"), sysconfig.get_path("platlib"), site.getusersitepackages()]
    ours = [Path(__file__).parents[1] / name for name in OURS]
    return {Path(str(folder)).resolve() for folder in (*standard, *installed, *ours)}
