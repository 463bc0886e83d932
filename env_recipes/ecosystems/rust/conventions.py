"""What a Rust project's files are for."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from env_recipes.conventions import Conventions, Import
from env_recipes.ecosystems.rust.manifest import CargoToml
from env_recipes.ecosystems.rust.merging import RustSource
from env_recipes.ecosystems.rust.source import read

_DECLARES_MODULE = re.compile(r"^((?:#\[.*\]\s*|//.*\n)*)(?:pub\S* )?mod (\w+);", re.MULTILINE)


def _other_form(path: str) -> str | None:
    if path.endswith("/mod.rs"):
        return path.removesuffix("/mod.rs") + ".rs"
    return path.removesuffix(".rs") + "/mod.rs" if path.endswith(".rs") else None


def _is_test_helper(path: str, files: Mapping[str, bytes]) -> bool:
    """Its parent declares it with `#[cfg(test)] mod NAME;`."""
    if not path.endswith(".rs"):
        return False
    folder, name = posixpath.split(path.removesuffix("/mod.rs").removesuffix(".rs"))
    for parent in (f"{folder}.rs", *(posixpath.join(folder, f"{top}.rs") for top in ("mod", "lib", "main"))):
        source = files.get(parent, b"")
        if not re.search(rb"test[^;{]*\bmod %s;" % re.escape(name.encode(errors="replace")), source):
            continue  # Parsing is slow.
        with suppress(ValueError):
            items = read(source).top.items
            if any(item.is_test and item.header.split() == [b"mod", name.encode()] for item in items):
                return True
    return False


def _imports(files: Mapping[str, bytes]) -> Iterator[Import]:
    for path in (path for path in files if path.endswith(".rs")):
        folder = re.sub(r"(^|/)(mod|lib|main)$", "", path.removesuffix(".rs"))
        for attributes, name in _DECLARES_MODULE.findall(files[path].decode(errors="replace")):
            places = (posixpath.join(folder, each) for each in (f"{name}.rs", f"{name}/mod.rs"))
            yield from (Import(path, place, "cfg" not in attributes) for place in places if place in files)


CONVENTIONS = Conventions(
    tests=("tests.rs", "*_tests.rs", "testutil*.rs", "test_util*.rs", "test_helper*.rs", "test_support.rs"),
    runner_settings=("**/.cargo/config", "**/.cargo/config.toml", "**/.config/nextest.toml"),
    # In `src`, build.rs is a module like any other.
    manifests=("Cargo.toml", "build.rs", "!**/src/**/build.rs", "rust-toolchain*", ".cargo-checksum.json"),
    by_products=("**/target/debug/", "**/target/release/", "*.snap.new", "*.pending-snap"),
    mixed={"*.rs": RustSource(), "Cargo.toml": CargoToml()},
    languages={".rs": "rust"},
    unnamed_tests=(_is_test_helper,),
    synonyms=(_other_form,),
    markers=("Cargo.toml",),
    imports=(_imports,),
    test_libraries=(rb"^#!?\[(cfg\(test\)\]\s*$(?!\s*mod)|(\w+::)?test\b)",),
)
