"""Check each thing that the main job needs of a machine."""

import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Literal

from env_recipes.errors import BadSetup, BuildFailed, SandboxFault
from env_recipes.sandboxes.base import Limits
from env_recipes.sandboxes.choice import open_sandbox
from env_recipes.toolchains import Toolchains
from fixmill.bench import Bench
from fixmill.config import SandboxSettings
from fixmill.folders import cache_folder
from harness.gateway.errors import BadProvider
from harness.gateway.providers.credentials import Credentials
from harness.gateway.redaction import Secrets
from harness.gateway.routes import find_route
from harness.gateway.settings import ProviderSettings
from mining.errors import BadSource

_ROOMY_GIGABYTES = 10


@dataclass(frozen=True)
class Diagnosis:
    name: str
    state: Literal["ok", "warning", "problem"]
    detail: str


def check_machine(settings: SandboxSettings, bench: Bench | None) -> Iterator[Diagnosis]:
    architectures = []
    sandboxes: list[Diagnosis] = []
    for name in ("bubblewrap", "docker"):
        try:
            with open_sandbox(name, cache=cache_folder(), base_image=settings.base_image) as (sandbox, _):
                loose = [each.name for each in fields(Limits) if each.name not in sandbox.enforces]
                architectures.append(sandbox.architecture)
        except (BadSetup, SandboxFault) as problem:
            sandboxes.append(Diagnosis(name, "problem" if settings.name == name else "warning", str(problem)))
            continue
        limits = f"cannot enforce {', '.join(loose)} here" if loose else "enforces every limit"
        sandboxes.append(
            Diagnosis(name, "warning" if loose else "ok", f"works on {architectures[-1]}, and {limits}")
        )
    yield from sandboxes
    if architectures:
        yield _toolchains(architectures[0], settings.conda_channel)
    else:
        yield Diagnosis("sandbox", "problem", "there is none; set up either of the two above")
    yield _disk()
    yield from _keys(bench.config.providers if bench else {})
    if shutil.which("git") is None:
        yield Diagnosis("git", "problem", "it is not installed, and checkouts need it. Install git.")
    if bench:
        try:
            yield from [Diagnosis("repository", "ok", str(clone.path)) for clone in bench.clones]
        except BadSource as problem:
            yield Diagnosis("repository", "problem", str(problem))


def _toolchains(architecture: str, channel: str) -> Diagnosis:
    try:
        Toolchains(cache_folder(), architecture, channel).reach()
    except (BuildFailed, SandboxFault) as problem:
        return Diagnosis(
            "toolchains", "problem", problem.log if isinstance(problem, BuildFailed) else str(problem)
        )
    return Diagnosis("toolchains", "ok", f"{channel} answers")


def _keys(providers: Mapping[str, ProviderSettings]) -> Iterator[Diagnosis]:
    """Only that each is set: no provider is called. Scripted agents need none, so a lack is a warning."""
    for name in dict.fromkeys(["anthropic", "openai", *providers]):
        try:
            route = find_route(f"{name}/any", providers)
            Credentials(route, Secrets())
        except BadProvider as problem:
            yield Diagnosis("key", "warning", f"{problem} Until then, only its models cannot run.")
        else:
            source = route.settings.key_env or "no variable"
            yield Diagnosis("key", "ok", f"{name} has what it needs ({source}); it was not tried")


def _disk() -> Diagnosis:
    free = shutil.disk_usage(cache_folder()).free / 1e9
    detail = f"{free:.0f} GB free in {cache_folder()}"
    if free >= _ROOMY_GIGABYTES:
        return Diagnosis("disk", "ok", detail)
    return Diagnosis(
        "disk", "warning" if free > 1 else "problem", f"{detail}. Run `fixmill prune`, or set FIXMILL_CACHE."
    )
