"""Runs inside the sandbox, on the task's Python (3.8 or later): which functions each test file runs.

Each of the project's functions gains a first statement as it is imported. Other code runs at full speed,
which it would not under `sys.settrace`.
"""

from __future__ import annotations

import ast
import builtins
import os
import re
import sys
from importlib.machinery import SourceFileLoader
from typing import Any, Iterator

_REACHED, _SHARED = "__fixmill_reached__", "__fixmill_shared__"
_EVERY_TEST, _ANYTHING = "", ("*", "")
_CACHES = re.compile(r"(a?lru_|ttl_|func_)?cache|cached(method|_\w*property)?|memoi[sz]ed?|(run_)?once")
_STARTS_A_PROCESS = frozenset(
    ("subprocess.Popen", "os.system", "os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn")
)
# Python's own library and settings files ask these, and none of them runs the project's code.
_HARMLESS = re.compile(r"(^|/)(ldconfig|uname|file|gcc|cc|ld|objdump|lsb_release)$")
_GIT_QUESTION = re.compile(r"git (describe|rev-parse|log|show)\b")
_UNSEEN_PROCESSES = (
    *("multiprocessing.popen_spawn_posix", "multiprocessing.popen_forkserver"),
    *("loky.backend.popen_loky_posix", "joblib.externals.loky.backend.popen_loky_posix"),
)
_getcwd, _normal, _fsdecode = os.getcwd, os.path.normpath, os.fsdecode  # Bound now, as tests patch them.


class Tracer:
    """As a context, it puts what runs down to every test."""

    def __init__(self, workspace: str, test_files: list[str]) -> None:
        self._prefix, self._test_files = f"{workspace}/", set(test_files)
        self._places: dict[str, set[tuple[str, str]]] = {_EVERY_TEST: set()}
        self._recent: set[tuple[str, str]] = set()
        self._file, self._depth, self._importing = _EVERY_TEST, 0, ""
        self._note = self._recent.add
        self._is_installed = False

    def install(self) -> None:
        if not hasattr(sys, "addaudithook"):
            return
        plain = SourceFileLoader.get_code

        def get_code(loader: Any, name: str) -> Any:
            return self._traced_code(loader) or plain(loader, name)

        setattr(SourceFileLoader, "get_code", get_code)  # noqa: B010
        setattr(builtins, _SHARED, self)
        self._is_installed = True
        self._direct()
        watched, audit = _STARTS_A_PROCESS | {"open"}, self._audit
        sys.addaudithook(lambda event, given: audit(event, given) if event in watched else None)

    def __enter__(self) -> None:
        self._depth += 1
        self._direct()

    def __exit__(self, *error: object) -> None:
        self._depth -= 1
        self._direct()

    def _direct(self) -> None:
        if self._is_installed:
            self._note = (self._places[_EVERY_TEST] if self._depth else self._recent).add
            setattr(builtins, _REACHED, self._note)

    def start_test(self, file: str) -> None:
        """What ran since the last test either tore that one's class down, or set this one's up."""
        self._places.setdefault(file, set()).update(self._recent.copy())
        self.end_test()
        self._file = file

    def end_test(self) -> None:
        if any(name in sys.modules for name in _UNSEEN_PROCESSES):
            self._recent.add(_ANYTHING)
        recent = self._recent.copy()
        self._recent -= recent  # Another thread may have added to it meanwhile.
        self._places[self._file] |= recent

    def places(self) -> Iterator[tuple[str, list[tuple[str, str]]]]:
        self.end_test()
        for file in sorted(self._places, reverse=True) if self._is_installed else ():
            yield file, sorted(self._places[file].copy())

    def _audit(self, event: str, given: tuple[Any, ...]) -> None:
        try:
            if event != "open":
                if not _is_harmless(event, given):
                    self._note(_ANYTHING)
            elif not isinstance(given[0], int) and given[0] != self._importing:
                path = _fsdecode(given[0])
                path = _normal(path if path.startswith("/") else f"{_getcwd()}/{path}")
                if path.startswith(self._prefix) and not path.endswith(".pyc"):
                    self._note((path[len(self._prefix) :], ""))
        except (OSError, TypeError, ValueError):  # The call itself will say what is wrong with it.
            pass

    def _traced_code(self, loader: Any) -> Any:
        path = _normal(loader.path)
        file = path[len(self._prefix) :]
        if not path.startswith(self._prefix) or file in self._test_files:
            return None
        try:
            self._importing = loader.path
            source = loader.get_data(loader.path)
            if "/migrations/" in path and b"def " not in source:  # There are hundreds, and they only declare.
                return None
            tree = ast.parse(source, loader.path)
            _instrument(tree, file, "", is_in_a_function=False)
            _wrap(tree, None, is_shared=True)
            self._places[_EVERY_TEST].add((file, "<module>"))
            return compile(tree, loader.path, "exec", dont_inherit=True)
        except (OSError, SyntaxError, ValueError, RecursionError):
            self._places[_EVERY_TEST].add((file, ""))
            return None
        finally:
            self._importing = ""


def _is_harmless(event: str, given: tuple[Any, ...]) -> bool:
    if event not in ("subprocess.Popen", "os.posix_spawn"):
        return False
    words = [_fsdecode(word) for word in given[1]]
    return bool((words and _HARMLESS.search(words[0])) or _GIT_QUESTION.match(" ".join(words)))


def _instrument(parent: ast.AST, file: str, name: str, *, is_in_a_function: bool) -> None:
    """A function inside another goes by the outer one's name."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.expr):
            continue
        is_function = isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))
        is_named = (is_function or isinstance(node, ast.ClassDef)) and not is_in_a_function
        own = f"{name}.{vars(node)['name']}".lstrip(".") if is_named else name
        _instrument(node, file, own, is_in_a_function=is_in_a_function or is_function)
        if is_function:
            _wrap(node, (file, own), is_shared=_keeps_its_result(node))


def _keeps_its_result(function: Any) -> bool:
    """Only the first test to call it runs it, though the others depend on it too."""
    called = (getattr(each, "func", each) for each in function.decorator_list)
    names = (getattr(each, "attr", None) or getattr(each, "id", "") for each in called)
    return any(map(_CACHES.fullmatch, names)) or any(isinstance(each, ast.Global) for each in function.body)


def _wrap(node: Any, place: tuple[str, str] | None, *, is_shared: bool) -> None:
    """No line moves. The docstring and imports from `__future__` must stay first."""
    first = int(ast.get_docstring(node, clean=False) is not None)
    first += sum(getattr(each, "module", None) == "__future__" for each in node.body)
    line = node.body[min(first, len(node.body) - 1)].lineno if node.body else 1
    where: Any = {"lineno": line, "end_lineno": line, "col_offset": 0, "end_col_offset": 0}
    rest = node.body[first:]
    if place:
        constant: Any = place
        call = ast.Call(
            ast.Name(_REACHED, ast.Load(), **where), [ast.Constant(constant, **where)], [], **where
        )
        rest = [ast.Expr(call, **where), *rest]
    if is_shared and rest:
        rest = [ast.With([ast.withitem(ast.Name(_SHARED, ast.Load(), **where))], rest, **where)]
    node.body[first:] = rest
