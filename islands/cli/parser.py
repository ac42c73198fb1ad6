"""An argument parser whose every complaint is one line, with the nearest name for a misspelt flag."""

import argparse
import re
from typing import Any, NoReturn

from islands.errors import InputError, check_name


class Formatter(argparse.HelpFormatter):
    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=30)

    def add_usage(self, usage: Any, actions: Any, groups: Any, prefix: Any = None) -> None:
        """Only what must be given. The rest is listed below it."""
        needed = [action for action in actions if action.required or not action.option_strings]
        super().add_usage(usage, needed, [], prefix)


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, formatter_class=Formatter, **options)
        self._negative_number_matcher = re.compile(r"-(\.?\d|inf)")  # So -5:5 and -1e-3 are values, not flags.

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """A misspelt flag is named first, since what follows it would only confuse the rest."""
        for word in () if self._subparsers else args:
            if word == "--":
                break
            if word.startswith("--"):
                check_name("flag", word.partition("=")[0], self._option_string_actions)
        return super().parse_known_args(args, namespace)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")
