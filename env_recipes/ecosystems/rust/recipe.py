"""Cargo packages and workspaces, tested with `cargo test`."""

import re
from collections.abc import Iterator, Sequence

from env_recipes.ecosystems.compiled import projects
from env_recipes.ecosystems.repairs import first_untried
from env_recipes.ecosystems.rust.resolution import (
    ALL_FEATURES,
    CAP_LINTS,
    CHANGED_PACKAGES,
    EXACT_DATE,
    RUST,
    TOOL,
    UNDATED,
    UNSTABLE_FEATURES,
    Resolution,
    changed_packages,
    first_rust,
    workspace_root,
)
from env_recipes.ecosystems.rust.steps import rust_steps
from env_recipes.recipe import BuildProblem, BuildRequest, Environment, Fit, RunOnline, Steps

_TOOL_SIGNS = {
    r"pkg-config": "pkg-config",
    r"openssl-sys": "openssl",
    r"is `cmake` not installed": "cmake",
    r"Unable to find libclang": "libclang",
    r"Could not find `protoc`": "libprotobuf",
}
_NEEDS_RUST = re.compile(r"requires rustc 1\.(\d+)")


class RustRecipe:
    name = "rust"

    def fit(self, subject: BuildRequest) -> Fit:
        return projects.fit(subject, ".rs", "Cargo.toml")

    def resolve(self, subject: BuildRequest, repairs: Sequence[str], ask: RunOnline) -> Environment:
        return Resolution(subject, repairs, ask).environment()

    def next_repair(self, subject: BuildRequest, repairs: Sequence[str], trouble: BuildProblem) -> str | None:
        return first_untried(_likely_repairs(subject, trouble), repairs)

    def steps(self, environment: Environment) -> Steps:
        return rust_steps(environment)


def _likely_repairs(subject: BuildRequest, trouble: BuildProblem) -> Iterator[str]:
    """From the least change to the greatest. Each costs a compilation, so most wait for their sign."""
    files, log = subject.fix.files, trouble.log
    root = workspace_root(files, changed_packages(subject)[0])
    first = first_rust(subject, root, ())
    if trouble.step == "toolchain":
        yield from (f"{RUST}1.{minor}" for minor in (first + 1, first - 1))
        return
    if trouble.step == "resolve":
        yield from (EXACT_DATE, UNDATED)
        return
    if needed := _NEEDS_RUST.findall(log):
        yield f"{RUST}1.{max(map(int, needed))}"
    if re.search(r"lint level is defined here|-D warnings|#\[deny\(", log):
        yield CAP_LINTS
    if "E0554" in log:
        yield UNSTABLE_FEATURES
    if "failed to run custom build command" in log:
        yield from (TOOL + tool for sign, tool in _TOOL_SIGNS.items() if re.search(sign, log))
    if trouble.stage == "build" or "could not compile" in log:
        yield from (EXACT_DATE, CHANGED_PACKAGES)
    has_features = any(re.search(rb"cfg\(.*feature", files.get(path, b"")) for path in subject.tests)
    if trouble.stage != "build" and (has_features or trouble.stage == "tests") and "FAILED" not in log:
        yield ALL_FEATURES
    if trouble.stage != "no_flip":
        yield EXACT_DATE


RECIPE = RustRecipe()
