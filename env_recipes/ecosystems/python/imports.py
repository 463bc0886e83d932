"""Find which of a project's Python files import which, and which are used without an import."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from env_recipes.conventions import Import, Use
from env_recipes.ecosystems.files import folders_above, join

# By pattern, since a history holds code for every version of Python.
_IMPORT = re.compile(r"^([ \t]*)(?:from +(\.*)([\w.]*) +)?import +(\([^)]*\)|(?:.*\\\n)*.*)", re.MULTILINE)
_NAME = re.compile(r"#.*|\bas\s+\w+|([\w.]+)")
_NO_SOURCE_ROOT = re.compile(r"test|doc|example|script")
_LOADED_BY_DJANGO = re.compile(
    r"(^|/)((models|admin|apps|urls|views|signals|tasks|checks|middleware|settings|[aw]sgi)(\.py$|/)"
    r"|(management|migrations|templatetags)/)"
)
_BUILDS = re.compile(rb"^\[(build-system|project|tool\.poetry)\]", re.MULTILINE)
_IS_NO_PACKAGE = re.compile(rb"^(package|package-mode)\s*=\s*false", re.MULTILINE)


def imports(files: Mapping[str, bytes]) -> Iterator[Import]:
    paths = {path for path in files if path.endswith(".py")}
    by_name: dict[str, dict[str, str]] = defaultdict(dict)
    for path in paths:
        module = path.removesuffix(".py").removesuffix("/__init__")
        for root in folders_above(module):
            if join(root, "__init__.py") not in paths or not root:
                by_name[module.removeprefix(f"{root}/")][root] = path

    def find(name: str, importer: str, dots: int) -> str | None:
        above = folders_above(importer)
        if dots:
            module = join(above[min(dots, len(above)) - 1], name)
            return next((each for each in (f"{module}.py", f"{module}/__init__.py") if each in paths), None)
        roots = by_name.get(name, {})
        others = sorted((root for root in roots if not _NO_SOURCE_ROOT.search(root)), key=len)
        return next((roots[root] for root in (*above, *others) if root in roots), None)

    for path in sorted(paths):
        for indent, dots, package, listed in _IMPORT.findall(files[path].decode(errors="replace")):
            for name in filter(None, _NAME.findall(listed.replace("*", "_"))):
                parts = f"{package}.{name}".strip(".").split(".")
                # Each package on the way is imported too.
                modules = ("/".join(parts[:count]) for count in range(len(parts) + 1))
                for found in filter(None, (find(module, path, len(dots)) for module in modules)):
                    yield Import(path, found, not indent)


def use(path: str, files: Mapping[str, bytes]) -> Use | None:
    if not path.endswith(".py"):
        return None
    for folder in folders_above(path):
        settings, has_setup = (
            files.get(join(folder, "pyproject.toml"), b""),
            join(folder, "setup.py") in files,
        )
        is_package = has_setup or bool(_BUILDS.search(settings) and not _IS_NO_PACKAGE.search(settings))
        if join(folder, "manage.py") in files:
            if _is_loaded_by_django(path, folder, files):
                return Use.LOADED
            # Sites have a pyproject.toml too, and reusable apps a manage.py.
            return Use.PUBLISHED if is_package and (has_setup or b"classifiers" in settings) else Use.PRIVATE
        if is_package:
            return Use.PUBLISHED
    return None


def _is_loaded_by_django(path: str, site: str, files: Mapping[str, bytes]) -> bool:
    folder, name = posixpath.split(path)
    is_an_app = name == "__init__.py" and join(folder, "models.py") in files
    is_in_a_package = any(join(each, "__init__.py") in files for each in folders_above(path))
    is_program = folder == site or b"__main__" in files.get(path, b"")
    return is_an_app or is_program or bool(is_in_a_package and _LOADED_BY_DJANGO.search(path))
