"""Inline tests get the code's own imports through `use super::*`, and another fix may import less."""

import re
from collections.abc import Iterator, Mapping

from env_recipes.ecosystems.rust.source import Block, Source

_ALWAYS_THERE = (b"std", b"core", b"alloc")
_USES_ITS_PARENT = re.compile(rb"\buse\s+super\s*::\s*\*")
_ONE_STEP_UP = {b"self": b"super::super", b"super": b"super::super::super"}
# Behind a glob, so that the module's own names win.
_MODULE = b"""
    #[allow(unused_imports)]
    mod lost_imports { use super::super::*; %s }
    #[allow(unused_imports)]
    use self::lost_imports::*;
}"""
Path = tuple[bytes, ...]


def lost(code: Source, code_block: Block, trusted: Source, trusted_block: Block) -> dict[bytes, Path]:
    """By name: what the trusted code imports, and the other neither imports nor defines."""
    bound = {word for item in code_block.items if not item.is_test for word in item.header.split()[:3]}
    bound |= {name for name, _ in _imports(code, code_block, conditional=True)}
    imports = _imports(trusted, trusted_block, conditional=False)
    return {name: path for name, path in imports if name not in bound and name not in (b"*", b"_")}


def with_lost_imports(module: bytes, imports: Mapping[bytes, Path]) -> bytes:
    """Only those that must exist, or that the tests name: one that led nowhere would not compile."""
    lines = [
        b"pub(super) use %s as %s;" % (b"::".join([_ONE_STEP_UP.get(path[0], path[0]), *path[1:]]), name)
        for name, path in imports.items()
        if path[0] in _ALWAYS_THERE or re.search(rb"(?<![\w.:])%s\s*(::|[(<{!])" % re.escape(name), module)
    ]
    if lines and module.endswith(b"}") and _USES_ITS_PARENT.search(module):
        return module[:-1] + _MODULE % b" ".join(lines)
    return module


def _imports(source: Source, block: Block, *, conditional: bool) -> Iterator[tuple[bytes, Path]]:
    for item in block.items:
        words = source.words(item)
        if item.header.startswith(b"use ") and not item.is_test and (conditional or words[0] != b"#"):
            yield from _leaves(iter(words[words.index(b"use") + 1 :]), ())


def _leaves(words: Iterator[bytes], prefix: Path) -> Iterator[tuple[bytes, Path]]:
    """Reads up to the `}` or `;` that ends this list."""
    path, name = prefix, b""
    for word in words:
        if word == b"{":
            yield from _leaves(words, path)
            name = b""
        elif word in (b",", b"}", b";"):
            if name:
                yield name, path
            if word != b",":
                return
            path, name = prefix, b""
        elif word == b"as":
            name = next(words, b"")
        elif word == b"self" and path:
            name = path[-1]
        elif word != b":":
            path, name = (*path, word), word
