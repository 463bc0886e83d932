"""Choose a commit's Rust, packages and dependencies."""

import json
import posixpath
import shlex
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

import tomlkit

from env_recipes.ecosystems.compiled import projects
from env_recipes.ecosystems.compiled.projects import SKELETON, UNPACK_SKELETON
from env_recipes.ecosystems.files import folders_above, join, table
from env_recipes.ecosystems.repairs import last_value, values
from env_recipes.ecosystems.rust import manifest, versions
from env_recipes.ecosystems.rust.steps import ONLINE
from env_recipes.recipe import BuildRequest, Environment, OnlineJob, RunOnline
from env_recipes.sandboxes.base import OUTPUTS, WORKSPACE

ALL_FEATURES = "all-features"
CAP_LINTS = "cap-lints"
CHANGED_PACKAGES = "changed-packages"
EXACT_DATE = "exact-date"
UNDATED = "undated"
UNSTABLE_FEATURES = "unstable-features"
RUST = "rust:"
TOOL = "tool:"

_PINNING_CARGO = "rust=1.95"
"""It can resolve as of a date."""
_DESCRIBE = f"cargo metadata --no-deps --format-version 1 >{OUTPUTS}/found"


def changed_packages(subject: BuildRequest) -> list[str]:
    return projects.owners(subject, ".rs", "Cargo.toml") or [""]


def workspace_root(files: Mapping[str, bytes], package: str) -> str:
    """The folder of the package's workspace."""
    found = manifest.manifests(files)
    if isinstance(named := table(found.get(package, {}), "package").get("workspace"), str):
        return join(package, named)
    for folder in folders_above(join(package, "Cargo.toml")):
        if "workspace" in found.get(folder, {}):
            excluded = {
                join(folder, str(each)) for each in table(found[folder], "workspace").get("exclude", ())
            }
            if excluded.isdisjoint(folders_above(join(package, "Cargo.toml"))):
                return folder
    return package


def moment_of(subject: BuildRequest, repairs: Sequence[str]) -> datetime:
    """By default the start of the commit's year, so that neighbours share an environment."""
    moment = subject.date.astimezone(UTC)
    return moment if EXACT_DATE in repairs else datetime(moment.year, 1, 1, tzinfo=UTC)


def first_rust(subject: BuildRequest, root: str, repairs: Sequence[str]) -> int:
    day = moment_of(subject, repairs).date()
    return versions.chosen(subject.fix.files, root, day, subject.versions.get("rust", ()))


def _features(subject: BuildRequest) -> list[str]:
    """As the project's own test command turns them on."""
    commands = [each for each in subject.commands if each.program == "cargo" and "install" not in each.words]
    if any("--all-features" in each.words for each in commands):
        return ["--all-features"]
    named = ",".join(value for each in commands for value in each.values("--features", "-F"))
    return [f"--features={','.join(named.replace(',', ' ').split())}"] if named.strip(", ") else []


class Resolution:
    def __init__(self, subject: BuildRequest, repairs: Sequence[str], ask: RunOnline) -> None:
        self._subject, self._repairs, self._ask = subject, repairs, ask
        self._root = workspace_root(subject.fix.files, changed_packages(subject)[0])
        minor = first_rust(subject, self._root, repairs)
        rust = last_value(repairs, RUST) or f"1.{minor}"
        self._tools = (f"rust={rust}", *projects.C_COMPILERS, *values(repairs, TOOL))
        self._is_locked = join(self._root, "Cargo.lock") in subject.fix.files

    def environment(self) -> Environment:
        subject, repairs = self._subject, self._repairs
        base, fix = (manifest.manifests(side.files) for side in (subject.base, subject.fix))
        names = {folder: table(each, "package").get("name") for folder, each in fix.items()}
        members, targets = self._members()
        narrowed = [
            names[folder]
            for folder in changed_packages(subject)
            if folder in base and names.get(folder) in members
        ]
        scope = [f"--package={name}" for name in narrowed if CHANGED_PACKAGES in repairs] or ["--workspace"]
        cargo = {
            "root": self._root,
            "scope": scope + (["--all-features"] if ALL_FEATURES in repairs else _features(subject)),
            "targets": [each for each in targets if scope == ["--workspace"] or each[0] in narrowed],
            "inherited": _inherited(base.get(self._root, {}), fix),
        }
        variables = {"RUSTFLAGS": "--cap-lints=warn"} if CAP_LINTS in repairs else {}
        if UNSTABLE_FEATURES in repairs or "nightly" in versions.channel(subject.fix.files, self._root):
            variables["RUSTC_BOOTSTRAP"] = "1"
        known = {name for each in base.values() for name, _ in manifest.dependencies(each)} | set(
            names.values()
        )
        is_dated = not self._is_locked and UNDATED not in repairs
        return Environment(
            recipe="rust",
            root=self._root,
            tools=self._tools,
            locks=projects.sides(self._pinned(subject.base.files), self._pinned(subject.fix.files)),
            options={"cargo": json.dumps(cargo), "variables": json.dumps(variables)},
            project_names=tuple(members),
            resolved_as_of=self._stamp if is_dated else None,
            repairs=tuple(repairs),
            added_dependencies=tuple(
                sorted({name for each in fix.values() for name in manifest.code_dependencies(each)} - known)
            ),
        )

    @property
    def _stamp(self) -> str:
        return moment_of(self._subject, self._repairs).strftime("%Y-%m-%dT%H:%M:%SZ")

    def _members(self) -> tuple[list[str], list[list[str]]]:
        """The packages' names; and the package, kind, name and first file of each target that has tests."""
        fix = self._subject.fix
        script = f"cd {shlex.quote(self._root or '.')}\n{_DESCRIBE}"
        answer = self._ask(
            OnlineJob("metadata", self._tools, script, {}, {"RUSTC_BOOTSTRAP": "1"}, fix, fix.key)
        )
        packages, targets = json.loads(answer["found"])["packages"], []
        for package in packages:
            for target in (each for each in package["targets"] if each["test"]):
                kind = (
                    target["kind"][0] if target["kind"][0] in ("bin", "test", "example", "bench") else "lib"
                )
                targets.append(
                    [package["name"], kind, target["name"], posixpath.relpath(target["src_path"], WORKSPACE)]
                )
        return sorted(package["name"] for package in packages), targets

    def _pinned(self, files: Mapping[str, bytes]) -> dict[str, str]:
        found, lock = manifest.stand_ins(files, self._root), join(self._root, "Cargo.lock")
        wanted = (
            each for one in manifest.manifests(files).values() for _, each in manifest.dependencies(one)
        )
        if lock in found or all(isinstance(each, dict) and "path" in each for each in wanted):
            return found
        dated = "" if UNDATED in self._repairs else f"-Zunstable-options --publish-time {self._stamp}"
        script = f"{UNPACK_SKELETON}\ncd {shlex.quote(join(SKELETON, self._root))}\n"
        script += f"cargo generate-lockfile {dated}\ncp Cargo.lock {OUTPUTS}"
        question = OnlineJob(
            "resolve", (_PINNING_CARGO,), script, projects.skeleton(found), ONLINE | {"RUSTC_BOOTSTRAP": "1"}
        )
        # The versions differ only in how they spell git addresses, and older cargos refuse the later one.
        return found | {
            lock: self._ask(question)["Cargo.lock"].decode().replace("\nversion = 4\n", "\nversion = 3\n")
        }


def _inherited(base_root: manifest.Table, fix: Mapping[str, manifest.Table]) -> dict[str, str]:
    """The workspace's dependencies that the fix adds for its tests alone, each as a table of TOML."""
    for_code = {name for each in fix.values() for name in manifest.code_dependencies(each)}
    known = for_code | set(table(base_root, "workspace", "dependencies"))
    return {
        name: tomlkit.dumps(
            {
                "workspace": {
                    "dependencies": {name: wanted if isinstance(wanted, dict) else {"version": wanted}}
                }
            }
        )
        for each in fix.values()
        for name, wanted in table(each, "workspace", "dependencies").items()
        if name not in known and "workspace" in base_root
    }
