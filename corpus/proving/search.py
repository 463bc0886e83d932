"""Find an environment in which a fix can be proved, trying its recipe's repairs one after another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from corpus.grading.testbed import Testbed
from corpus.proof import Failure
from corpus.proving.prover import Flip, Prover, Unproved
from env_recipes import activity
from env_recipes.causes import lacks_docker, missed_file, shows_skipped_tests, unreachable_dependency
from env_recipes.combined import Part
from env_recipes.errors import BuildFailed
from env_recipes.keys import digest
from env_recipes.preparation import failed_step
from env_recipes.recipe import BuildProblem, Environment, RunOnline
from mining.files import printable
from mining.missing import MISSING_OBJECTS
from mining.reason import Reason

_LOG_CHARACTERS = 6000
# From the least to the most that an environment can have achieved.
_PROGRESS = ("build_failed", "tests_do_not_run", "timed_out", "fails_with_fix", "no_flip", "unstable")
_LATE_STEPS = {"install": 1, "build": 2}
_FINAL = ("fails_with_fix", "no_flip", "unstable")
_BEYOND_REPAIR = ("unstable", "timed_out")


@dataclass(frozen=True)
class Found:
    environment: Environment
    flip: Flip
    masked: bool = True


@dataclass(frozen=True)
class _FailedTry:
    failure: Failure
    step: str = ""
    """The one that failed, where it did not build."""
    unreachable: str = ""
    """What could not be fetched, in words."""
    failed_preparation: str = ""

    @classmethod
    def of(cls, finding: Reason, log: str, *, tests_pass: bool = False, step: str = "") -> "_FailedTry":
        """Causes are read from the whole log, since only its end is kept."""
        failure = Failure(
            finding=finding,
            is_final=finding.code in _FINAL,
            log=log[-_LOG_CHARACTERS:],
            tests_pass_with_fix=tests_pass or finding.code == "unstable",
        )
        return cls(failure, step, unreachable_dependency(log, step), failed_step(log) or "")

    @property
    def ran_every_test(self) -> bool:
        """Another set-up could then show nothing new."""
        return self.failure.tests_pass_with_fix and not shows_skipped_tests(self.failure.log)

    def with_first_cause(self) -> Failure:
        failure, finding = self.failure, self.failure.finding
        if failure.tests_pass_with_fix:
            return failure
        if self.unreachable:
            detail = f"{printable(self.unreachable)}, and then {finding.detail}"
            return failure.but(finding=Reason("unreachable_dependency", detail), is_final=False)
        if self.failed_preparation:
            detail = f"{finding.detail}, after `{printable(self.failed_preparation[:200])}` had failed"
            return failure.but(finding=Reason(finding.code, detail))
        return failure


@dataclass
class EnvironmentSearch:
    ask: RunOnline
    set_up: Callable[[Environment], Testbed]
    prover: Callable[[Testbed], Prover]
    missing: Sequence[str] = ()
    """The files that the clone lacks. No repair can make up for one."""
    _failed_tries: list[_FailedTry] = field(default_factory=list)
    _tried: dict[str, tuple[Environment, Testbed, Unproved]] = field(default_factory=dict)

    def run(self, ways: Sequence[Part], known: Environment | None) -> Found | Failure:
        """An earlier proof's environment comes first, so that another sandbox gets the same dependencies."""
        if known and isinstance(found := self._try(lambda: known), Found):
            return found
        for way in ways:
            if way.is_fallback and any(each.ran_every_test for each in self._failed_tries):
                break
            if outcome := self._try_repairs(way):
                return outcome
        best = _furthest(self._failed_tries)
        if best.failure.finding.code in ("tests_do_not_run", "fails_with_fix"):
            return self._with_other_release() or best.with_first_cause()
        return best.with_first_cause()

    def _try_repairs(self, way: Part) -> Found | Failure | None:
        repairs: list[str] = []
        while True:
            activity.trying(repairs)
            found = self._try(lambda: way.resolve(repairs, self.ask))
            if isinstance(found, Found):
                return found
            if found.stage == "tests" and (path := missed_file(found.log, self.missing)):
                finding = Reason(MISSING_OBJECTS, f"the clone lacks {path}, which its tests need")
                return self._failed_tries[-1].failure.but(finding=finding, is_final=False)
            code = self._failed_tries[-1].failure.finding.code
            is_hopeless = code in _BEYOND_REPAIR or (code == "tests_do_not_run" and lacks_docker(found.log))
            repair = None if is_hopeless else way.recipe.next_repair(way.subject, repairs, found)
            if repair is None:
                return None
            repairs.append(repair)

    def _try(self, resolve: Callable[[], Environment]) -> Found | BuildProblem:
        try:
            environment = resolve()
            testbed = self.set_up(environment)
        except BuildFailed as failed:
            finding = Reason("build_failed", str(failed))
            self._failed_tries.append(_FailedTry.of(finding, failed.log, step=failed.step))
            return BuildProblem("build", failed.log, failed.step)
        key = digest(testbed.built.layer.key, testbed.built.steps.before_tests, _undated_options(environment))
        if key not in self._tried:
            try:
                return Found(environment, self.prover(testbed).prove())
            except Unproved as error:
                self._tried[key] = environment, testbed, error
        unproved = self._tried[key][2]
        failed_try = _FailedTry.of(unproved.finding, unproved.log, tests_pass=unproved.tests_pass_with_fix)
        self._failed_tries.append(failed_try)
        return BuildProblem("no_flip" if unproved.tests_pass_with_fix else "tests", unproved.log)

    def _with_other_release(self) -> Found | None:
        """The test runner itself may need the copy of the project that was masked."""
        environment, testbed, _ = next(iter(self._tried.values()))
        if not any(mask.path.startswith("/opt/") for mask in testbed.built.masks):
            return None
        try:
            return Found(environment, self.prover(testbed.unmasked()).prove(), masked=False)
        except Unproved:
            return None


def first_that_builds(way: Part, ask: RunOnline, set_up: Callable[[Environment], Testbed]) -> Testbed:
    """No test is run. Raises the BuildFailed of the last repair."""
    repairs: list[str] = []
    while True:
        try:
            return set_up(way.resolve(repairs, ask))
        except BuildFailed as failed:
            repair = way.recipe.next_repair(
                way.subject, repairs, BuildProblem("build", failed.log, failed.step)
            )
            if repair is None:
                raise
            repairs.append(repair)


def _furthest(failed_tries: Sequence[_FailedTry]) -> _FailedTry:
    """What a later repair cured is not what the user should be shown."""
    best = max(
        failed_tries,
        key=lambda each: (_PROGRESS.index(each.failure.finding.code), _LATE_STEPS.get(each.step, 0)),
    )
    if best.step == "resolve":  # Each repair loosens the versions, so the last says what is left.
        best = next(each for each in reversed(failed_tries) if each.step == best.step)
    return best


def _undated_options(environment: Environment) -> list[object]:
    """What can set two environments apart although they hold the same files."""
    own = {name: value for name, value in environment.options.items() if not name.endswith("as_of")}
    return [own, *map(_undated_options, environment.parts)]
