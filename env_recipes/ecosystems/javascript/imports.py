"""Find which of a project's scripts import which, and which are used without an import."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from env_recipes.conventions import Import, Use
from env_recipes.ecosystems.files import folders_above, join

_SCRIPT = re.compile(r"\.([cm]?[jt]sx?|vue|svelte|astro)$")
_IMPORT = re.compile(r"""\b(from|import|require)\s*(\(?)\s*["']([.@~$#][^"'\n]*)["']""")
_ALIAS = re.compile(r"[@~#]/")
_ROUTED = re.compile(
    r"(^|/)(pages|app|routes|api|migrations|workers?)/|(^|/)(index|main|server|middleware)\."
)
_PUBLISHES = re.compile(rb'"(main|module|exports|files|bin)"\s*:')
_IS_PRIVATE = re.compile(rb'"private"\s*:\s*"?true')


def imports(files: Mapping[str, bytes]) -> Iterator[Import]:
    paths = sorted(path for path in files if _SCRIPT.search(path) and "node_modules/" not in path)
    by_stem = {_SCRIPT.sub("", path): path for path in paths}
    for path in paths:
        text = files[path].decode(errors="replace")
        for found in _IMPORT.finditer(text):
            word, call, name = found.groups()
            stem = _SCRIPT.sub("", name)
            if alias := _ALIAS.match(stem):  # By custom, it stands for the package's sources.
                roots = (join(folder, inner) for folder in folders_above(path) for inner in ("src", ""))
                places = [join(root, stem[alias.end() :]) for root in roots]
            else:
                places = [join(posixpath.dirname(path), stem)] if stem.startswith(".") else []
            stems = (each for place in places for each in (place, join(place, "index")))
            if imported := next(filter(None, map(by_stem.get, stems)), None):
                is_indented = text[text.rfind("\n", 0, found.start()) + 1].isspace()
                yield Import(path, imported, not call or (word == "require" and not is_indented))


def use(path: str, files: Mapping[str, bytes]) -> Use | None:
    folder = next((each for each in folders_above(path) if join(each, "package.json") in files), None)
    if folder is None or not _SCRIPT.search(path):
        return None
    manifest = files[join(folder, "package.json")]
    if _PUBLISHES.search(manifest):
        return Use.PUBLISHED
    if not _IS_PRIVATE.search(manifest):
        return None
    return Use.LOADED if _ROUTED.search(path.removeprefix(folder)) else Use.PRIVATE
