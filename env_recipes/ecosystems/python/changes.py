"""Find which functions a change to a Python file touches, where it touches nothing that runs on import."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import TypeAlias

from env_recipes.reach import Change

_Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
_Import: TypeAlias = ast.Import | ast.ImportFrom
# They neither register a function nor read its signature.
_PLAIN_DECORATORS = ("staticmethod", "classmethod", "property", "cached_property")
_PURE_CALLS = ("compile", "getLogger", "timedelta", "frozenset", "TypeVar")


def changed_functions(change: Change) -> set[str] | None:
    """Under the names that `inside/tracing.py` gives them."""
    if change.old is None or change.new is None:  # A framework may load a file for being where it is.
        return None
    try:
        old, new = ast.parse(change.old), ast.parse(change.new)
        before, after = _bodies(old), _bodies(new)
        (old_names, old_used), (new_names, new_used) = _names(old), _names(new)
        helpers = new_used - old_names
        _drop_helpers(new, helpers)
        if change.is_traced:  # A test that ran what is new was seen to, and none needed what is gone.
            _drop_helpers(old, old_used - new_names)
            _drop_classes(new, helpers)
            _drop_functions(new, after.keys() - before.keys())
            _sort_imports(old)
            _sort_imports(new)
        if _outline(old) != _outline(new):
            return None
    except (SyntaxError, ValueError, RecursionError):
        return None
    return {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}


def _functions(parent: ast.AST, prefix: str = "") -> Iterator[tuple[str, _Function, ast.AST]]:
    for node in list(ast.iter_child_nodes(parent)):
        if isinstance(node, _Function):
            yield f"{prefix}{node.name}", node, parent
        elif not isinstance(node, ast.expr):
            yield from _functions(node, f"{prefix}{node.name}." if isinstance(node, ast.ClassDef) else prefix)


def _bodies(tree: ast.Module) -> dict[str, list[str]]:
    found = defaultdict(list)
    for name, function, _ in _functions(tree):
        found[name].append(ast.dump(function))
    return dict(found)


def _outline(tree: ast.Module) -> str:
    """What runs on import. It empties the tree's functions."""
    for _, function, _ in _functions(tree):
        if _is_plain(function):
            function.args, function.returns, function.body = (
                ast.arguments([], [], None, [], [], None, []),
                None,
                [],
            )
        else:
            function.body = function.body[:1] if ast.get_docstring(function) else []
    return ast.dump(tree)


def _is_plain(function: _Function) -> bool:
    return all(_last_name(each) in _PLAIN_DECORATORS for each in function.decorator_list)


def _last_name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _bound_by(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _names(tree: ast.Module) -> tuple[set[str], set[str]]:
    """All that it has, and those of them that it reads."""
    bound, used = set[str](), set[str]()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            (used if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        elif isinstance(node, ast.alias):
            bound.add(_bound_by(node))
        elif isinstance(node, _Function | ast.ClassDef):
            bound.add(node.name)
    return bound | used, used


def _drop_helpers(tree: ast.Module, names: set[str]) -> None:
    """The imports, constants and functions of these names, which serve the functions that changed."""

    def is_helper(node: ast.stmt) -> bool:
        if isinstance(node, _Import):
            return not node.names
        if isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            return all(isinstance(each, ast.Name) and each.id in names for each in targets) and _is_pure(node)
        return isinstance(node, _Function) and node.name in names and _is_plain(node)

    for node in tree.body:
        if isinstance(node, _Import):
            node.names = [alias for alias in node.names if _bound_by(alias) not in names]
    tree.body = [node for node in tree.body if not is_helper(node)]


def _is_pure(node: ast.AST) -> bool:
    return all(_last_name(each.func) in _PURE_CALLS for each in ast.walk(node) if isinstance(each, ast.Call))


def _drop_classes(tree: ast.Module, names: set[str]) -> None:
    """Those of these names that hold only methods and constants. A model or a form holds more."""

    def only_declares(node: ast.stmt) -> bool:
        if isinstance(node, _Function):
            return _is_plain(node)
        stored = (each for each in ast.walk(node) if isinstance(getattr(each, "ctx", None), ast.Store))
        is_simple = isinstance(node, ast.Assign | ast.AnnAssign | ast.Expr | ast.Pass)
        return is_simple and _is_pure(node) and all(isinstance(each, ast.Name) for each in stored)

    def is_helper(node: ast.stmt) -> bool:
        if not isinstance(node, ast.ClassDef) or node.decorator_list or node.keywords:
            return False
        return node.name in names and all(map(_is_pure, node.bases)) and all(map(only_declares, node.body))

    tree.body = [node for node in tree.body if not is_helper(node)]


def _sort_imports(tree: ast.Module) -> None:
    """Within each block of them, as formatters do. Not where their order says what a name stands for."""
    body: list[ast.stmt] = []
    for are_imports, group in groupby(tree.body, lambda node: isinstance(node, _Import)):
        block = list(group)
        imports = [(node, alias) for node in block if isinstance(node, _Import) for alias in node.names]
        bound = [_bound_by(alias) for _, alias in imports]
        if are_imports and "*" not in bound and len(set(bound)) == len(bound):
            block = sorted((_import_of(node, alias) for node, alias in imports), key=ast.dump)
        body += block
    tree.body = body


def _import_of(node: _Import, alias: ast.alias) -> ast.stmt:
    if isinstance(node, ast.ImportFrom):
        return ast.ImportFrom(node.module, [alias], node.level)
    return ast.Import([alias])


def _drop_functions(tree: ast.Module, names: set[str]) -> None:
    """A special method changes its class without being called: `__eq__` takes its hash away."""
    for name, function, parent in _functions(tree):
        is_special = function.name.startswith("__") and function.name.endswith("__")
        if (
            name in names
            and _is_plain(function)
            and not is_special
            and isinstance(parent, ast.Module | ast.ClassDef)
        ):
            parent.body.remove(function)
