"""Run Rust's tests through a driver of our own: cargo builds them, and each runs in a process of its own."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from env_recipes.ecosystems.compiled.records import Run
from env_recipes.ecosystems.files import folders_above, join
from env_recipes.ecosystems.rust.source import read
from env_recipes.runners.base import Invocation, Selection
from env_recipes.sandboxes.base import JOB, SHARED

_MARKED = re.compile(rb"#\[(\w+::)*(test|rstest|test_case|quickcheck|proptest)\b")
_MACRO_CALL = re.compile(
    rb"^( {4}|\t)?(?!macro_rules|include|thread_local|lazy_static)\w+!\s*[({]", re.MULTILINE
)
_TEST_FILE = re.compile(r"(^|/)tests/|tests\.rs$")
_FLAGS = {"lib": "--lib", "bin": "--bins"}


@dataclass(frozen=True)
class CargoTest:
    root: str
    scope: Sequence[str]
    """Cargo's options for packages and features. Other ones would compile the dependencies anew."""
    targets: Sequence[Sequence[str]]
    """The package, kind, name and first file of each."""
    inherited: Mapping[str, str]
    """Tables for the workspace's Cargo.toml: no submission can know what the hidden tests require."""

    reports_each_test = True

    def holds_tests(self, path: str, content: bytes) -> bool:
        if not path.endswith(".rs") or not self._flags(path) or b"test" not in content + path.encode():
            return False
        try:
            source = read(content)
        except ValueError:
            return False
        if _TEST_FILE.search(path):
            items = [item for item in source.top.items if b"!" in item.header or item.is_test or item.body]
        else:
            items = [item for _, item in source.tests(source.top)]
        texts = (source.text(item) for item in items if not item.header.startswith(b"macro_rules"))
        return any(_MARKED.search(text) or _MACRO_CALL.search(text) for text in texts)

    def usage(self) -> str:
        where = f" in `{self.root}`" if self.root else ""
        return (
            f"Run the tests with `cargo test {shlex.join(self.scope)}`{where}; add a name to run only some. "
            "The existing tests are run in the modules that hold them now."
        )

    def _flags(self, path: str) -> list[str]:
        """Cargo's options for the targets that a file may be part of: those that start nearest to it."""
        for folder in (None, *folders_above(path)):
            found = [
                _FLAGS.get(kind, f"--{kind}={name}")
                for _, kind, name, first in self.targets
                if (first == path if folder is None else posixpath.dirname(first) == folder)
            ]
            if found:
                return list(dict.fromkeys(found))
        return []

    def invocation(self, selection: Selection) -> Invocation:
        run = Run(selection)
        groups: dict[str, list[str]] = defaultdict(list)
        for file in selection.files:
            for flag in self._flags(file):
                groups[flag].append(file)
        labels = (
            ("target", first, f"{package}::lib" if kind == "lib" else f"{package}::{kind}/{name}")
            for package, kind, name, first in self.targets
        )
        orders = run.orders(
            *run.selected(),
            *labels,
            *(("group", flag, *files) for flag, files in groups.items()),
            *(("scope", option) for option in self.scope),
            ("root", self.root),
        )
        manifest = shlex.quote(f"./{join(self.root, 'Cargo.toml')}")
        script = [
            f"grep -qE {shlex.quote(f'^ *{name} *[=.]|dependencies.{name}]')} {manifest}"
            f" || printf '\\n%s' {shlex.quote(table)} >>{manifest}"
            for name, table in self.inherited.items()
        ]
        return Invocation(
            "\n".join([*script, f"{SHARED}/bin/rust-driver {JOB}/orders"]), {"orders": orders}, run.read
        )
