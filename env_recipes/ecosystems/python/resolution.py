"""Pin a commit's dependencies with uv, as of its date."""

import json
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from env_recipes.ecosystems.files import inside
from env_recipes.ecosystems.python import compiled, launchers, migrating, repair_names, unfetched
from env_recipes.ecosystems.python.browser_tests import browser_tests
from env_recipes.ecosystems.python.installs import Installs
from env_recipes.ecosystems.python.manifests import Manifests
from env_recipes.ecosystems.python.outline import Outline
from env_recipes.ecosystems.python.pins import Pins
from env_recipes.ecosystems.python.requirements import UNNAMED, Metadata, Needs, name_of, valid
from env_recipes.ecosystems.python.side import Side
from env_recipes.ecosystems.python.steps import (
    BUILD_LOCK,
    TEST_LOCK,
    USE_LIBRARIES,
    UV_VARIABLES,
    call_backend,
)
from env_recipes.ecosystems.python.suite import STORED, Suite, suite_for
from env_recipes.ecosystems.repairs import half_year, values
from env_recipes.errors import BuildFailed
from env_recipes.recipe import BuildRequest, Checkout, Environment, OnlineJob, RunOnline
from env_recipes.sandboxes.base import JOB, OUTPUTS

_UV = "uv>=0.9.8,<0.13"
# Older releases, pytest's among them, do not run on the oldest Python that is offered.
_EARLIEST = datetime(2018, 7, 1, tzinfo=UTC)
# The last date on which build tools could still read the metadata of most old projects.
_NEWER_BUILD_TOOLS = datetime(2023, 1, 1, tzinfo=UTC)
_UNTIL_A_RELEASE = timedelta(days=240)
_PINNED = re.compile(r"[^;]*==[\d.]+($|;)")
_STAND_IN = re.compile(rf"^{UNNAMED}\S* @ ")
# Where the optional ones fail together, each is tried alone.
_PIN = f"""
cd {JOB} && cp preferred.txt {OUTPUTS}/lock.txt
pin() {{{{
  uv pip compile --no-header --no-annotate --no-strip-extras --python python \\
    --excludes excluded.txt {{undated}}--output-file {OUTPUTS}/lock.txt "$@" >/dev/null </dev/null
}}}}
cat wanted.txt optional.txt >tried.txt
if [ -s optional.txt ] && pin tried.txt 2>/dev/null; then exit; fi
pin wanted.txt
while read -r line; do
  {{{{ cat wanted.txt; echo "$line"; }}}} >tried.txt && cp preferred.txt {OUTPUTS}/lock.txt
  if pin tried.txt 2>why.log; then mv tried.txt wanted.txt; else cat why.log >>{OUTPUTS}/dropped.log; fi
done <optional.txt
if [ -s optional.txt ]; then cp preferred.txt {OUTPUTS}/lock.txt && pin wanted.txt; fi
"""
_BUILD_TOOLS = f"""
uv venv --quiet --python python /tmp/build
uv pip install --quiet --python /tmp/build/bin/python --no-deps -r {JOB}/{BUILD_LOCK}
"""


def _stamp(moment: datetime | None) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ") if moment else ""


def _both(base: list[str], fix: list[str]) -> list[str]:
    """Where the two disagree on a package, the fix's range wins: it is the one that the tests need."""
    named = set(map(name_of, fix))
    return fix + [line for line in base if name_of(line) not in named]


class Resolution:
    def __init__(self, subject: BuildRequest, repairs: Sequence[str], ask: RunOnline) -> None:
        self._outline = outline = Outline(subject, repairs)
        self._subject, self._repairs, self._ask = outline.subject, repairs, ask
        self._base, self._fix = outline.base, outline.fix
        self._pins = Pins(self._fix)
        self._added = valid(values(repairs, repair_names.ADD))
        self._unfetched = values(repairs, repair_names.UNFETCHED)
        needs = Needs(self._fix, Metadata())
        declared = [*needs.to_run(), *needs.to_test(everything=False)]
        in_ci = Installs(self._subject.commands, self._fix).requirements(needs)
        # Such pins are often newer than the start of the half-year.
        pinned = in_ci + (declared if outline.is_application else [])
        self._is_pinned = bool(self._pins.versions) or any(map(_PINNED.match, pinned))
        self._needed = set(map(name_of, self._added))
        names = set(map(name_of, [*declared, *in_ci, *self._added])) - set(compiled.left_out(self._needed))
        libraries = list(
            dict.fromkeys([*values(repairs, repair_names.LIBRARY), *compiled.libraries_for(names)])
        )
        compilers = ("c-compiler", "cxx-compiler") if repair_names.COMPILER in repairs else ()
        self._tools = (
            f"python={outline.python}",
            _UV,
            *compilers,
            *libraries,
            *(["pkg-config"] if libraries else []),
        )

    def environment(self) -> Environment:
        try:
            return self._environment()
        except BuildFailed as failed:
            raise BuildFailed(failed.step, failed.log + unfetched.notes(self._unfetched)) from None

    def _environment(self) -> Environment:
        base, fix = self._side(self._base, self._subject.base), self._side(self._fix, self._subject.fix)
        lock = self._test_lock(base, fix, ())
        # A third party may depend on a sibling, and so may the fix alone.
        asked_for = {*map(name_of, valid(lock.splitlines())), *fix.siblings.needed}
        if more := sorted(asked_for.intersection(base.siblings.folders) - base.names):
            lock = self._test_lock(base, fix, more)
        locks = {TEST_LOCK: lock}
        options = {"sdists_as_of": _stamp(self._build_date())}
        options["launchers"] = json.dumps(launchers.used_by(self._base.workspace or self._base))
        options |= self._test_options(set(map(name_of, valid(lock.splitlines()))))
        asked = map(name_of, [*self._wanted(fix, ()), *fix.in_ci()])
        if left_out := sorted(set(compiled.left_out(self._needed)).intersection(asked)):
            options["left_out"] = " ".join(left_out)
        if self._unfetched:
            options["unfetched"] = json.dumps(self._unfetched)
        if base.own.metadata.name or base.to_build():
            locks[BUILD_LOCK] = self._build_lock(_both(base.to_build(), fix.to_build()))
        if base.own.metadata.name:
            options["build_system"] = self._base.build_system
        if siblings := base.siblings.needed.values():
            options["siblings"] = json.dumps(
                {
                    each.manifests.root: each.metadata.name and each.manifests.build_system
                    for each in siblings
                },
                sort_keys=True,
            )
        return Environment(
            recipe="python",
            root=self._base.root,
            tools=self._tools,
            locks=locks,
            options=options,
            project_names=tuple(sorted(base.names | fix.names)),
            resolved_as_of=_stamp(self._date()) or None,
            repairs=tuple(self._repairs),
            added_dependencies=tuple(
                sorted(set(map(name_of, fix.to_run())) - set(map(name_of, base.to_run())))
            ),
        )

    def _side(self, manifests: Manifests, checkout: Checkout) -> Side:
        return Side(manifests, checkout.files, self._subject, lambda each: self._metadata(each, checkout))

    def _test_options(self, locked: set[str]) -> dict[str, str]:
        if not self._subject.tests:
            return {}
        asked = [
            repair
            for repair in self._repairs
            if repair in (repair_names.PYTEST, repair_names.UNITTEST, repair_names.DJANGO)
        ]
        suite = suite_for(self._subject, self._fix, locked, asked[-1] if asked else None)
        options = {} if suite.framework == "pytest" else {"runner": suite.framework}
        if "playwright" in locked:
            in_browser = browser_tests(self._subject.fix.files)
            if repair_names.BROWSER in self._repairs or not in_browser.isdisjoint(self._subject.tests):
                options["browser"] = "chromium"
            elif suite.framework != "pytest":  # pytest finds no more than the project's own command does.
                suite = replace(suite, passed_over=tuple(sorted(in_browser)))
        if file := migrating.warm_up_file(self._base, suite, locked):
            options["warm_up"] = file
        if suite != Suite(suite.framework, self._base.root):
            options["suite"] = STORED.dump_json(suite, exclude_defaults=True).decode()
        return options

    def _test_lock(self, base: Side, fix: Side, more: Sequence[str]) -> str:
        wanted = _both(self._wanted(base, more), self._wanted(fix, more))
        in_ci = (
            _both(base.in_ci(), fix.in_ci()) if repair_names.FEWER_DEPENDENCIES not in self._repairs else []
        )
        own = base.names | fix.names
        lost = [dependency.partition(" ")[0] for dependency in self._unfetched]
        dropped = [*values(self._repairs, repair_names.DROP), *lost]
        excluded = [*own, *dropped, *compiled.left_out(self._needed)]

        def ready(lines: Iterable[str]) -> list[str]:
            sourced = map(self._pins.at_its_source, lines)
            kept = (line for line in sourced if name_of(line).removeprefix(UNNAMED) not in dropped)
            return list(compiled.with_binary_builds(kept, self._needed | own))

        pinned = valid([*self._pins.versions, *fix.installs.constraints(fix.own.needs)])
        preferred = [*pinned, *compiled.with_binary_builds(pinned, self._needed)]
        return self._pin(ready(wanted), self._date(), excluded, preferred, ready(set(in_ci) - set(wanted)))

    def _wanted(self, side: Side, more: Sequence[str]) -> list[str]:
        wanted = valid((["pytest"] if self._subject.tests else []) + [*more, *self._added])
        if repair_names.FEWER_DEPENDENCIES not in self._repairs:
            wanted += side.to_test(everything=repair_names.DEVELOPMENT_DEPENDENCIES in self._repairs)
        return side.to_run() + side.siblings.third_party(wanted)

    def _date(self) -> datetime | None:
        """By default the start of the commit's half-year, so that neighbours share an environment."""
        moment = max(self._subject.date.astimezone(UTC), _EARLIEST)
        if repair_names.UNDATED in self._repairs:
            return None
        if repair_names.LATER_DEPENDENCIES in self._repairs:
            return moment + timedelta(days=365)
        if (
            repair_names.NEXT_RELEASES in self._repairs
        ):  # It may have been written against their unreleased code.
            return half_year(moment + _UNTIL_A_RELEASE)
        if repair_names.EXACT_DATE in self._repairs or self._is_pinned:
            return moment
        return half_year(moment)

    def _build_date(self) -> datetime | None:
        moment = self._date()
        if moment is None:
            return None
        if repair_names.NEWER_BUILD_TOOLS in self._repairs:
            return max(_NEWER_BUILD_TOOLS, datetime(moment.year + 2, 1, 1, tzinfo=UTC))
        if repair_names.EXACT_DATE in self._repairs:
            return moment
        return half_year(moment)

    def _build_lock(self, requirements: Sequence[str]) -> str:
        wanted = [*requirements, *values(self._repairs, repair_names.BUILD_WITH)]
        return self._pin(valid(wanted), self._build_date())

    def _pin(
        self,
        wanted: Sequence[str],
        date: datetime | None,
        excluded: Iterable[str] = (),
        preferred: Iterable[str] = (),
        optional: Sequence[str] = (),
    ) -> str:
        """`optional` ones are left out where they do not resolve."""
        lists = {"wanted": wanted, "optional": optional, "excluded": excluded, "preferred": preferred}
        files = {
            f"{name}.txt": "".join(
                f"{_STAND_IN.sub('', line)}\n" for line in sorted(set(lines)) if line
            ).encode()
            for name, lines in lists.items()
        }
        variables = UV_VARIABLES | ({"UV_EXCLUDE_NEWER": _stamp(date)} if date else {})
        undated = values(self._repairs, repair_names.UNDATED_PACKAGE)
        script = (USE_LIBRARIES if "pkg-config" in self._tools else "") + _PIN.format(
            undated="".join(f"--exclude-newer-package {shlex.quote(name)}=false " for name in undated)
        )
        try:
            answer = self._ask(OnlineJob("resolve", self._tools, script, files, variables))
        except BuildFailed as failed:
            self._note_unfetched(failed.log, wanted)
            raise
        self._note_unfetched(answer.get("dropped.log", b"").decode(), optional)
        return answer["lock.txt"].decode()

    def _note_unfetched(self, log: str, wanted: Sequence[str]) -> None:
        self._unfetched = list(dict.fromkeys([*self._unfetched, *unfetched.blamed(log, wanted)]))

    def _metadata(self, manifests: Manifests, checkout: Checkout) -> Metadata:
        as_it_lies = manifests.root == self._base.root and self._outline.is_application
        if not manifests.is_packaged or repair_names.UNPACKAGED in self._repairs:
            return Metadata()
        if as_it_lies and repair_names.PACKAGED not in self._repairs:
            return Metadata()
        describe = call_backend("/tmp/build", manifests.build_system, "describe", f"{OUTPUTS}/metadata.json")
        script = f"cd {shlex.quote(manifests.root or '.')}{_BUILD_TOOLS}{describe}"
        files = {
            BUILD_LOCK: self._build_lock(manifests.build_requirements).encode(),
            **inside("python", "backend.py"),
        }
        question = OnlineJob("metadata", self._tools, script, files, UV_VARIABLES, checkout, manifests.key)
        return Metadata(**json.loads(self._ask(question)["metadata.json"]))
