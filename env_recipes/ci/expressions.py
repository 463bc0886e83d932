"""Evaluate the `${{ }}` expressions of GitHub Actions, as far as a file alone decides them."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from env_recipes.ci.documents import text
from env_recipes.ci.jobs import UNKNOWN

_EMBEDDED = re.compile(r"\$\{\{((?:'[^']*'|[^'}]){0,2000})\}\}")
_TOKEN = re.compile(r"'(?:[^']|'')*'|-?\d[\d.]*(?![\w-])|[\w-]+|&&|\|\||[=!<>]=|\S")
_LEVELS = (("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="))
_LITERALS = {"true": True, "false": False, "null": None}

Context = Mapping[str, Any]
"""By name, such as `matrix`. A function stands for a table that has every key."""


def _folded(value: object) -> str:
    return text(value).lower()


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "success": lambda: True,
    "always": lambda: True,
    "failure": lambda: False,
    "cancelled": lambda: False,
    "contains": lambda whole, part: (
        _folded(part) in (list(map(_folded, whole)) if isinstance(whole, list) else _folded(whole))
    ),
    "startswith": lambda whole, part: _folded(whole).startswith(_folded(part)),
    "endswith": lambda whole, part: _folded(whole).endswith(_folded(part)),
    "format": lambda form, *values: re.sub(r"\{(\d+)\}", lambda at: text(values[int(at[1])]), text(form)),
    "join": lambda items, joint=",": joint.join(map(text, items)) if isinstance(items, list) else text(items),
    "fromjson": lambda given: json.loads(text(given), parse_int=str, parse_float=str),
}


def _is_unknown(value: object) -> bool:
    return isinstance(value, str) and UNKNOWN in value


def _combined(left: Any, operator: str, right: Any) -> Any:
    if operator == "||":
        return right if _is_unknown(left) and isinstance(right, str) else left or right
    if operator == "&&":
        return UNKNOWN if _is_unknown(left) and right else left and right
    if _is_unknown(left) or _is_unknown(right):
        return UNKNOWN
    if operator in ("==", "!="):
        return (_folded(left) == _folded(right) or not (left or right)) == (operator == "==")
    difference = float(left or 0) - float(right or 0)
    return "=" in operator if difference == 0 else (difference < 0) == ("<" in operator)


def _member(table: Any, key: object) -> Any:
    if _is_unknown(table) or _is_unknown(key):
        return UNKNOWN
    if callable(table):
        return table(text(key))
    if isinstance(table, list):
        return table[int(text(key))]
    named = table.items() if isinstance(table, Mapping) else ()
    return next((value for name, value in named if _folded(name) == _folded(key)), None)


class _Parser:
    def __init__(self, expression: str, context: Context) -> None:
        self._tokens = _TOKEN.findall(expression)[::-1]
        self._context = context

    def _takes(self, *wanted: str) -> str:
        return self._tokens.pop() if self._tokens and self._tokens[-1] in wanted else ""

    def value(self, level: int = 0) -> Any:
        if level == len(_LEVELS):
            return self._operand()
        left = self.value(level + 1)
        while operator := self._takes(*_LEVELS[level]):
            left = _combined(left, operator, self.value(level + 1))
        return left

    def _operand(self) -> Any:
        if self._takes("!"):
            return UNKNOWN if _is_unknown(inner := self._operand()) else not inner
        value = self._atom(self._tokens.pop())
        while opening := self._takes(".", "["):
            value = _member(value, self._tokens.pop() if opening == "." else self.value())
            if opening == "[":
                self._takes("]")
        return value

    def _atom(self, token: str) -> Any:
        if token == "(":
            inner = self.value()
            self._takes(")")
            return inner
        if token[0] == "'":
            return token[1:-1].replace("''", "'")
        if token[0] in "-0123456789" or token in _LITERALS:
            return _LITERALS.get(token, token)
        if not self._takes("("):
            return self._context.get(token.lower(), UNKNOWN)
        arguments = []
        while not self._takes(")"):
            arguments.append(self.value())
            self._takes(",")
        function = _FUNCTIONS.get(token.lower())
        return function(*arguments) if function and not any(map(_is_unknown, arguments)) else UNKNOWN


def _evaluated(expression: str, context: Context) -> Any:
    try:
        return _Parser(expression, context).value()
    except (IndexError, TypeError, ValueError, AttributeError, RecursionError):
        return UNKNOWN


def value_of(given: object, context: Context) -> Any:
    """Text that is one expression and no more can stand for a list or a table."""
    if not isinstance(given, str):
        return given
    if whole := _EMBEDDED.fullmatch(given.strip()):
        return _evaluated(whole[1], context)
    return _EMBEDDED.sub(lambda found: text(_evaluated(found[1], context)), given)


def filled(given: object, context: Context) -> str:
    return text(value_of(given, context))


def may_hold(condition: object, context: Context) -> bool:
    """For an `if`. What cannot be known is taken to hold."""
    if not isinstance(condition, str):
        return condition is not False
    return bool(value_of(condition, context) if "${{" in condition else _evaluated(condition, context))
