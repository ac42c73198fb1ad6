"""Numbers and plain data, as they are typed in a shell."""

import ast
from typing import Any

from islands.errors import InputError

DEEPEST = 64
UNREADABLE = (SyntaxError, ValueError, TypeError, RecursionError, MemoryError)  # The last two mean deep nesting.


def number(text: str) -> int | float:
    """Such as 100000, 100_000 or 1e5."""
    try:
        return int(text)
    except ValueError:
        return float(text)


def data(text: str) -> Any:
    """A Python or JSON literal, in which bare words are text. Brackets are optional: `1,2` or `rate=0.1,kind=fast`."""
    for source in (text.strip(), f"dict({text})"):
        try:
            return value_of(ast.parse(source, mode="eval").body)
        except UNREADABLE:
            continue
    return [data(item) for item in text.split(",")] if "," in text else text


def check_depth(tree: Any) -> None:
    """Raise RecursionError, as a parser would, for nesting so deep that the code which walks it might."""
    level = [tree]
    for _ in range(DEEPEST):
        nested = [each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)]
        level = [item for each in nested for item in each]
    if level:
        raise RecursionError(f"it is nested more than {DEEPEST} deep")


def value_of(node: ast.expr | None) -> Any:
    """A Python literal. Bare words are text, since a shell strips their quotes, and so is a part with options."""
    match node:
        case ast.Name(word):
            return {"true": True, "false": False, "null": None}.get(word, word)
        case ast.List(items) | ast.Tuple(items):
            return [value_of(item) for item in items]
        case ast.Dict(keys, values):
            return {value_of(key): value_of(value) for key, value in zip(keys, values, strict=True)}
        case ast.Call(ast.Name("dict"), [], keywords):
            return {keyword.arg: value_of(keyword.value) for keyword in keywords}
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name != "dict":
            return ast.unparse(node)
        case None:
            raise InputError("** is no literal")
    return ast.literal_eval(node)
