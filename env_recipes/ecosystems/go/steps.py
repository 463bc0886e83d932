"""The commands that make a Go environment."""

import json
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from env_recipes.ecosystems.compiled.projects import SKELETON, UNPACK_SKELETON, skeleton
from env_recipes.ecosystems.files import inside, join
from env_recipes.ecosystems.go.runner import COMPILED, GoTest
from env_recipes.recipe import Environment, Steps
from env_recipes.sandboxes.base import DOWNLOADS, JOB, PROJECT, SHARED, WORKSPACE

IMPORTS = "imports.txt"

# Each package is compiled once, into the cache in DOWNLOADS. That may hold another release of this project,
# so a layer takes only what it used: go renews the time of each entry that it finds an hour old.
_TOOLS = f"""
{UNPACK_SKELETON}
cd {JOB}
export GOCACHE="{DOWNLOADS}/go-packages/$(go env GOVERSION)-$CGO_ENABLED"
mkdir -p "$GOCACHE" {SHARED}/cache && exec 9>"$GOCACHE.lock" && flock 9
find "$GOCACHE" -type f -exec touch -d '2 hours ago' {{}} + && touch -d '1 hour ago' /tmp/unused
go build -o {SHARED}/bin/go-driver *.go
go build -o {SHARED}/bin/test2json cmd/test2json
go list -e -export testing/internal/testdeps $(grep -v '^[^/]*\\.' {SKELETON}/{IMPORTS}) >/dev/null
wanted=$(grep '^[^/]*\\.' {SKELETON}/{IMPORTS} || true)
"""
# Some imports are for other systems or other modules, so only a failure to download is an error.
_DOWNLOAD = """
go list -m all >/dev/null
[ -z "$wanted" ] || go list -e -deps -f '{{with .Error}}{{.Err}}{{end}}' $wanted >/tmp/log
if grep -sE 'reading (https?|file):|Get "|git (ls-remote|fetch)|checksum mismatch' /tmp/log; then exit 1; fi
[ -z "$wanted" ] || go list -e -export $wanted >/dev/null || true
"""
_IF_COMPILED = "{{if and .Export .Module}}{{.Module.Dir}}\t{{.Dir}}{{end}}"


def _never_trimmed(cache: str) -> str:
    """go deletes what has not been used for five days."""
    return f"find {cache} -type f -name '*-[ad]' -exec touch -d 2100-01-01 {{}} +"


@dataclass(frozen=True)
class Layout:
    modules: list[str]
    other_modules: list[str]
    workspace: str
    """`own`: the repository has a go.work. `made`: ours keeps sibling modules from being downloaded."""
    vendored: bool
    completes: bool
    """go may mend go.mod and go.sum."""
    cgo: bool
    edits: dict[str, list[str]]
    tags: str = ""

    def variables(self) -> dict[str, str]:
        variables = {"GOMODCACHE": f"{SHARED}/mod", "GOTOOLCHAIN": "local", "CGO_ENABLED": str(int(self.cgo))}
        variables |= {"CC": "gcc", "CXX": "g++"} if self.cgo else {}
        return variables | ({} if self.workspace else {"GOWORK": "off"})

    def flags(self, *, edited: bool = False) -> str:
        return f"{self._mode(edited)} {f'-tags={self.tags}' if self.tags else ''}".strip()

    def _mode(self, edited: bool) -> str:
        if self.workspace:
            return "" if self.vendored and not edited else "-mod=readonly"
        return "-mod=mod" if self.completes or edited else "-mod=vendor" if self.vendored else "-mod=readonly"

    def make_workspace(self, top: str) -> list[str]:
        folders = shlex.join(join(top, folder) for folder in self.modules)
        return [f"go work init {folders}"] if self.workspace == "made" else []


def go_steps(environment: Environment) -> Steps:
    layout = Layout(**json.loads(environment.options["layout"]))
    offline = {"GOCACHE": f"{PROJECT}/cache", "GOPROXY": "off", "GOSUMDB": "off", "GOFLAGS": layout.flags()}
    if layout.workspace == "made":
        offline["GOWORK"] = f"{PROJECT}/go.work"
    sums = {
        folder: environment.locks.get(join("fix", join(folder, "go.sum")), "")
        for folder in layout.modules
        if any(path.startswith("base/") for path in environment.locks)
    }
    return Steps(
        install="\n".join(_install(layout, environment)),
        install_files=inside("go") | skeleton(environment.locks),
        build="\n".join(_build(layout)),
        build_files={},
        build_inputs=(),
        variables=layout.variables() | offline,
        runner=GoTest(layout.modules, layout.other_modules, layout.edits, sums, layout.flags(edited=True)),
    )


def _install(layout: Layout, environment: Environment) -> Iterator[str]:
    yield from (f"export {name}={value}" for name, value in layout.variables().items())
    yield _TOOLS
    yield f"export GOFLAGS='-modcacherw {layout.flags(edited=layout.vendored)}'"
    for side in ("fix", "base") if layout.edits or not layout.vendored else ():
        if f"{side}/{join(layout.modules[0], 'go.mod')}" not in environment.locks:
            continue
        if layout.workspace == "made":
            yield f"export GOWORK={SKELETON}/{side}.work"
        yield from layout.make_workspace(f"{SKELETON}/{side}")
        for folder in layout.modules[:1] if layout.workspace else layout.modules:
            yield f"cd {shlex.quote(join(f'{SKELETON}/{side}', folder))}{_DOWNLOAD}"
            if side == "base" and folder in layout.edits:  # The hidden tests meet this mixture of both.
                yield f"export GOFLAGS='-modcacherw {layout.flags(edited=True)}'"
                yield f"go mod edit {shlex.join(layout.edits[folder])}{_DOWNLOAD}"
    # Clones hold whole histories, and the logins that fetched them.
    yield f"mkdir -p {SHARED}/mod/cache/download && rm -rf {SHARED}/mod/cache/vcs"
    yield f"find {SHARED}/mod/cache/download -name '*.zip' -delete"
    yield f'cd "$GOCACHE" && find . -type f -newer /tmp/unused -exec cp --parents -t {SHARED}/cache {{}} +'
    yield _never_trimmed(f"{SHARED}/cache")


def _build(layout: Layout) -> Iterator[str]:
    yield f"cp -Rs {SHARED}/cache {PROJECT}/cache && rm -f {PROJECT}/cache/*.txt"
    yield from layout.make_workspace(WORKSPACE)
    for folder in layout.modules:
        yield f"cd {shlex.quote(join(WORKSPACE, folder))} && go list -e ./... >/dev/null"
        # It compiles and does not link. The base may well hold code that does not compile.
        yield "go list -e -test -export ./... >/dev/null || true"
        yield f"go list -e -export -f {shlex.quote(_IF_COMPILED)} ./... >>{COMPILED} || true"
    yield _never_trimmed(f"{PROJECT}/cache")
