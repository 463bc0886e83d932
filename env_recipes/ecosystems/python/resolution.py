"""Pin a commit's dependencies with uv, as of its date."""

import json
import re
import shlex
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta

from env_recipes.ecosystems.files import inside
from env_recipes.ecosystems.ladder import half_year, values
from env_recipes.ecosystems.python import repairs as rungs
from env_recipes.ecosystems.python.manifests import Manifests, project_root
from env_recipes.ecosystems.python.pins import Pins
from env_recipes.ecosystems.python.requirements import Metadata, name_of, valid
from env_recipes.ecosystems.python.side import Side
from env_recipes.ecosystems.python.steps import BUILD_LOCK, TEST_LOCK, UV_VARIABLES, call_backend
from env_recipes.ecosystems.python.versions import ranked_versions
from env_recipes.recipe import Ask, Checkout, Environment, Question, Subject
from env_recipes.sandboxes.base import JOB, OUTPUTS

_UV = "uv>=0.9.8,<0.13"
# Older releases, pytest's among them, do not run on the oldest Python that is offered.
_EARLIEST = datetime(2018, 7, 1, tzinfo=UTC)
# The last date on which build tools could still read the metadata of most old projects.
_NEWER_BUILD_TOOLS = datetime(2023, 1, 1, tzinfo=UTC)
_UNTIL_A_RELEASE = timedelta(days=240)
_PIN = f"""
cd {OUTPUTS} && cp {JOB}/preferred.txt lock.txt
uv pip compile --no-header --no-annotate --no-strip-extras --python python \\
  --excludes {JOB}/excluded.txt {{undated}}--output-file lock.txt {JOB}/wanted.txt >/dev/null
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
    def __init__(self, subject: Subject, repairs: Sequence[str], ask: Ask) -> None:
        self._subject, self._repairs, self._ask = subject, repairs, ask
        root = project_root(subject.base.files, subject.changed)
        self._base, self._fix = Manifests(subject.base.files, root), Manifests(subject.fix.files, root)
        self._pins = Pins(self._fix)
        python = [
            *reversed(values(repairs, rungs.PYTHON)),
            *ranked_versions(self._base, subject.date.date()),
        ][0]
        compilers = ("c-compiler", "cxx-compiler") if rungs.COMPILER in repairs else ()
        libraries = values(repairs, rungs.LIBRARY)
        self._tools = (f"python={python}", _UV, *compilers, *libraries, *["pkg-config"] * bool(libraries))

    def environment(self) -> Environment:
        base, fix = self._side(self._base, self._subject.base), self._side(self._fix, self._subject.fix)
        lock = self._test_lock(base, fix, ())
        # A third party may depend on a sibling, and so may the fix alone.
        asked_for = {*map(name_of, valid(lock.splitlines())), *fix.siblings.needed}
        if more := sorted(asked_for.intersection(base.siblings.folders) - base.names):
            lock = self._test_lock(base, fix, more)
        locks = {TEST_LOCK: lock}
        options = {"sdists_as_of": _stamp(self._build_date())}
        is_django = self._base.text("manage.py") and not re.search(r"(?m)^pytest-django\b", lock)
        if is_django or rungs.UNITTEST in self._repairs:
            options["runner"] = "django" if is_django else "unittest"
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

    def _test_lock(self, base: Side, fix: Side, more: Sequence[str]) -> str:
        wanted = _both(self._wanted(base, more), self._wanted(fix, more))
        excluded = [*base.names, *fix.names, *values(self._repairs, rungs.DROP)]
        return self._pin(map(self._pins.at_its_source, wanted), self._date(), excluded, self._pins.versions)

    def _wanted(self, side: Side, more: Sequence[str]) -> list[str]:
        wanted = valid(["pytest", *more, *values(self._repairs, rungs.ADD)])
        if rungs.FEWER_DEPENDENCIES not in self._repairs:
            wanted += side.to_test(everything=rungs.DEVELOPMENT_DEPENDENCIES in self._repairs)
        return side.to_run() + side.siblings.third_party(wanted)

    def _date(self) -> datetime | None:
        """By default the start of the commit's half-year, so that neighbours share an environment."""
        moment = max(self._subject.date.astimezone(UTC), _EARLIEST)
        if rungs.UNDATED in self._repairs:
            return None
        if rungs.LATER_DEPENDENCIES in self._repairs:
            return moment + timedelta(days=365)
        if rungs.NEXT_RELEASES in self._repairs:  # It may have been written against their unreleased code.
            return half_year(moment + _UNTIL_A_RELEASE)
        if rungs.EXACT_DATE in self._repairs or self._pins.versions:
            return moment
        return half_year(moment)

    def _build_date(self) -> datetime | None:
        moment = self._date()
        if moment is None:
            return None
        if rungs.NEWER_BUILD_TOOLS in self._repairs:
            return max(_NEWER_BUILD_TOOLS, datetime(moment.year + 2, 1, 1, tzinfo=UTC))
        if rungs.EXACT_DATE in self._repairs:
            return moment
        return half_year(moment)

    def _build_lock(self, requirements: Sequence[str]) -> str:
        wanted = [*requirements, *values(self._repairs, rungs.BUILD_WITH)]
        return self._pin(valid(wanted), self._build_date())

    def _pin(
        self,
        wanted: Iterable[str],
        date: datetime | None,
        excluded: Iterable[str] = (),
        preferred: Iterable[str] = (),
    ) -> str:
        lists = {"wanted.txt": wanted, "excluded.txt": excluded, "preferred.txt": preferred}
        files = {
            name: "".join(f"{line}\n" for line in sorted(set(lines)) if line).encode()
            for name, lines in lists.items()
        }
        variables = UV_VARIABLES | ({"UV_EXCLUDE_NEWER": _stamp(date)} if date else {})
        undated = values(self._repairs, rungs.UNDATED_PACKAGE)
        script = _PIN.format(
            undated="".join(f"--exclude-newer-package {shlex.quote(name)}=false " for name in undated)
        )
        return self._ask(Question("resolve", self._tools, script, files, variables))["lock.txt"].decode()

    def _metadata(self, manifests: Manifests, checkout: Checkout) -> Metadata:
        if not manifests.is_packaged or rungs.UNPACKAGED in self._repairs:
            return Metadata()
        describe = call_backend("/tmp/build", manifests.build_system, "describe", f"{OUTPUTS}/metadata.json")
        script = f"cd {shlex.quote(manifests.root or '.')}{_BUILD_TOOLS}{describe}"
        files = {
            BUILD_LOCK: self._build_lock(manifests.build_requirements).encode(),
            **inside("python", "backend.py"),
        }
        question = Question("metadata", self._tools, script, files, UV_VARIABLES, checkout, manifests.key)
        return Metadata(**json.loads(self._ask(question)["metadata.json"]))
