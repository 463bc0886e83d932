"""Pack the part of fixmill that builds and grades, so that an exported task needs no fixmill release."""

import ast
import io
import sys
from collections.abc import Iterator
from functools import cache
from importlib.metadata import packages_distributions, version
from pathlib import Path

from mining.files import File, write_tar

_ROOT = Path(__file__).parents[2]
_MAIN = "results.exports.inside.main"
_OURS = ("mining", "env_recipes", "corpus", "harness", "results")


def _sources(module: str) -> Iterator[Path]:
    """Its file, and its packages'."""
    parts = module.split(".")
    for length in range(1, len(parts) + 1):
        path = _ROOT.joinpath(*parts[:length])
        yield from filter(Path.is_file, (path / "__init__.py", path.with_suffix(".py")))


def _imports(source: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@cache
def grader_archive() -> dict[str, bytes]:
    """The code, and the libraries that it imports at the versions installed here."""
    # Ecosystems are found by name, and bring files that are not modules.
    recipes = [
        path
        for path in (_ROOT / "env_recipes").rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    ]
    ecosystems = [
        path
        for path in recipes
        if path.suffix == ".py" and "ecosystems" in (parts := path.relative_to(_ROOT).parts)
        if "inside" not in parts
    ]
    pending, sources, libraries = [*_sources(_MAIN), *ecosystems], set[Path](), set[str]()
    while pending:
        if (source := pending.pop()) not in sources:
            sources.add(source)
            for module in _imports(source):
                top = module.partition(".")[0]
                if top in _OURS:
                    pending += _sources(module)
                elif top not in sys.stdlib_module_names:
                    libraries.add(top)
    files = {path.relative_to(_ROOT).as_posix(): File(path.read_bytes()) for path in {*sources, *recipes}}
    files["__main__.py"] = File(f"from {_MAIN} import main\n\nmain()\n".encode())
    archive = io.BytesIO()
    write_tar(sorted(files.items()), archive)
    providers = packages_distributions()
    pins = {f"{name}=={version(name)}\n" for library in libraries for name in providers.get(library, ())}
    return {"grader.tar": archive.getvalue(), "grader-requirements.txt": "".join(sorted(pins)).encode()}
