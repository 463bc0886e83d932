"""Cargo.toml: merge one by key, and cut one down to what decides the dependencies."""

import posixpath
import re
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

from env_recipes.ecosystems.compiled.projects import text
from env_recipes.ecosystems.files import folders_above, join, table
from env_recipes.mixed_files import Key, TomlKeys

Table = dict[str, Any]

_DEVELOPMENT = ("dev-dependencies", "dev_dependencies")
_FOR_CODE = ("dependencies", "build-dependencies", "build_dependencies")
_TEST_KEYS: tuple[Key, ...] = (
    *((name,) for name in (*_DEVELOPMENT, "test", "patch", "replace")),
    *(("profile", "test"), ("lib", "test"), ("lib", "harness"), ("package", "autotests")),
)
_KEPT = (*_FOR_CODE, *_DEVELOPMENT, "target", "features", "profile", "patch", "replace", "cargo-features")
_KEPT_OF = {
    "package": ("name", "version", "edition", "resolver", "workspace"),
    "workspace": ("members", "exclude", "resolver", "dependencies", "package"),
    "lib": ("proc-macro", "proc_macro"),
}
_ANY_VERSION = "0.0.0"


class CargoToml:
    """What builds and runs only the tests goes with them, and so does what can swap their libraries."""

    holds_settings = True

    def parts(self, data: bytes) -> tuple[object, object]:
        keys = _test_keys(data)
        code, settings = TomlKeys(*keys).parts(data)
        assert isinstance(settings, list)
        return code, {key: value for key, value in zip(keys, settings, strict=True) if value is not None}

    def combine(self, code_from: bytes, tests_from: bytes) -> bytes:
        return TomlKeys(*dict.fromkeys(_test_keys(code_from) + _test_keys(tests_from))).combine(
            code_from, tests_from
        )


def _test_keys(data: bytes) -> list[Key]:
    platforms = table(tomllib.loads(data.decode("utf-8-sig")), "target")
    return [*_TEST_KEYS, *(("target", platform, name) for platform in platforms for name in _DEVELOPMENT)]


def load(content: str) -> Table:
    """Fixtures hold broken manifests; cargo says what is wrong with any that matters."""
    try:
        return tomllib.loads(content)
    except tomllib.TOMLDecodeError:
        return {}


def dependencies(
    manifest: Table, kinds: tuple[str, ...] = (*_FOR_CODE, *_DEVELOPMENT)
) -> Iterator[tuple[str, Any]]:
    platforms = (table(manifest, "target", platform) for platform in table(manifest, "target"))
    for section in (manifest, *platforms):
        for kind in kinds:
            yield from table(section, kind).items()


def code_dependencies(manifest: Table) -> set[str]:
    return {name for name, _ in dependencies(manifest, _FOR_CODE)}


def manifests(files: Mapping[str, bytes]) -> dict[str, Table]:
    """By folder."""
    paths = (
        path
        for path in files
        if posixpath.basename(path) == "Cargo.toml" and not re.search(r"(^|/)vendor/", path)
    )
    return {posixpath.dirname(path): load(text(files, "", path)) for path in paths}


def stand_ins(files: Mapping[str, bytes], root: str) -> dict[str, str]:
    """The same packages with the same dependencies, but with no code and, where it can be, no version."""
    import tomlkit  # Mining loads this module, and does without it.

    originals, found = manifests(files), {}
    lock = text(files, root, "Cargo.lock")
    # A patch takes effect only where its version fits.
    keeps_versions = any(key in originals.get(root, {}) for key in ("patch", "replace"))
    for folder, original in originals.items():
        manifest = {key: original[key] for key in _KEPT if key in original}
        for name, keys in _KEPT_OF.items():
            if name in original:
                manifest[name] = {key: value for key, value in table(original, name).items() if key in keys}
        if not keeps_versions:
            _drop_versions(manifest)
        if "package" in manifest:
            found[join(folder, "src/lib.rs")] = ""
        if any(dependencies(manifest, _FOR_CODE[1:])):
            found[join(folder, "build.rs")] = "fn main() {}"
        found[join(folder, "Cargo.toml")] = tomlkit.dumps(manifest)
    if lock:
        found[join(root, "Cargo.lock")] = lock if keeps_versions else _without_own_versions(lock)
    for folder in folders_above(join(root, "Cargo.toml")):
        for name in (".cargo/config", ".cargo/config.toml"):
            if settings := load(text(files, folder, name)):
                if any(
                    "directory" in table(settings, "source", source) for source in table(settings, "source")
                ):
                    del settings["source"]
                found[join(folder, name)] = tomlkit.dumps(settings)
    return found


def _drop_versions(manifest: Table) -> None:
    if "package" in manifest:
        manifest["package"]["version"] = _ANY_VERSION
    table(manifest, "workspace", "package").pop("version", None)
    for _, wanted in (*dependencies(manifest), *dependencies(table(manifest, "workspace"))):
        if isinstance(wanted, dict) and "path" in wanted:
            wanted.pop("version", None)


def _without_own_versions(lock: str) -> str:
    lock = lock.replace("\r\n", "\n")
    for name, version in re.findall(r'^name = "(.+)"\nversion = "(.+)"\n(?!source)', lock, re.MULTILINE):
        entry = re.escape(f'name = "{name}"\nversion = "{version}"\n')
        lock = re.sub(f"{entry}(?!source)", f'name = "{name}"\nversion = "{_ANY_VERSION}"\n', lock)
        lock = lock.replace(f'"{name} {version}"', f'"{name} {_ANY_VERSION}"')
    return lock
