"""Find an environment in which a fix can be proved, climbing its recipe's ladder of repairs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from corpus.grading.testbed import Testbed
from corpus.proving.prover import Flip, Prover, Unproved
from corpus.task import Failure
from env_recipes.combined import Part
from env_recipes.errors import BuildFailed
from env_recipes.keys import digest
from env_recipes.recipe import Ask, Environment, Trouble
from mining.fix import Finding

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
class _Setback:
    failure: Failure
    step: str = ""
    """The one that failed, where it did not build."""


@dataclass
class EnvironmentSearch:
    ask: Ask
    set_up: Callable[[Environment], Testbed]
    prover: Callable[[Testbed], Prover]
    _setbacks: list[_Setback] = field(default_factory=list)
    _tried: dict[str, tuple[Environment, Testbed, Unproved]] = field(default_factory=dict)

    def run(self, ways: Sequence[Part], known: Environment | None) -> Found | Failure:
        """An earlier proof's environment comes first, so that another sandbox gets the same dependencies."""
        if known and isinstance(found := self._try(lambda: known), Found):
            return found
        for way in ways:
            if climbed := self._climb(way):
                return climbed
        best = _furthest(self._setbacks)
        if best.finding.code in ("tests_do_not_run", "fails_with_fix"):
            return self._with_other_release() or best
        return best

    def _climb(self, way: Part) -> Found | None:
        repairs: list[str] = []
        while True:
            found = self._try(lambda: way.recipe.resolve(way.subject, repairs, self.ask))
            if isinstance(found, Found):
                return found
            is_hopeless = self._setbacks[-1].failure.finding.code in _BEYOND_REPAIR
            repair = None if is_hopeless else way.recipe.next_repair(way.subject, repairs, found)
            if repair is None:
                return None
            repairs.append(repair)

    def _try(self, resolve: Callable[[], Environment]) -> Found | Trouble:
        try:
            environment = resolve()
            testbed = self.set_up(environment)
        except BuildFailed as failed:
            failure = _failure(Finding("build_failed", str(failed)), failed.log, False)
            self._setbacks.append(_Setback(failure, failed.step))
            return Trouble("build", failed.log, failed.step)
        key = digest(testbed.place.layer.key, _undated_options(environment))
        if key not in self._tried:
            try:
                return Found(environment, self.prover(testbed).prove())
            except Unproved as error:
                self._tried[key] = environment, testbed, error
        unproved = self._tried[key][2]
        self._setbacks.append(
            _Setback(_failure(unproved.finding, unproved.log, unproved.tests_pass_with_fix))
        )
        return Trouble("no_flip" if unproved.tests_pass_with_fix else "tests", unproved.log)

    def _with_other_release(self) -> Found | None:
        """The test runner itself may need the copy of the project that was masked."""
        environment, testbed, _ = next(iter(self._tried.values()))
        if not any(mask.path.startswith("/opt/") for mask in testbed.place.masks):
            return None
        try:
            return Found(environment, self.prover(testbed.unmasked()).prove(), masked=False)
        except Unproved:
            return None


def first_that_builds(way: Part, ask: Ask, set_up: Callable[[Environment], Testbed]) -> Testbed:
    """No test is run. Raises the BuildFailed of the ladder's top."""
    repairs: list[str] = []
    while True:
        try:
            return set_up(way.recipe.resolve(way.subject, repairs, ask))
        except BuildFailed as failed:
            repair = way.recipe.next_repair(way.subject, repairs, Trouble("build", failed.log, failed.step))
            if repair is None:
                raise
            repairs.append(repair)


def _furthest(setbacks: Sequence[_Setback]) -> Failure:
    """What a later rung cured is not what the user should be shown."""
    best = max(
        setbacks, key=lambda each: (_PROGRESS.index(each.failure.finding.code), _LATE_STEPS.get(each.step, 0))
    )
    if best.step == "resolve":  # Each rung loosens the versions, so the last says what is left.
        best = next(each for each in reversed(setbacks) if each.step == best.step)
    return best.failure


def _failure(finding: Finding, log: str, tests_pass_with_fix: bool) -> Failure:
    return Failure(
        finding=finding,
        is_final=finding.code in _FINAL,
        log=log[-_LOG_CHARACTERS:],
        tests_pass_with_fix=tests_pass_with_fix or finding.code == "unstable",
    )


def _undated_options(environment: Environment) -> list[object]:
    """What can set two environments apart although they hold the same files."""
    own = {name: value for name, value in environment.options.items() if not name.endswith("as_of")}
    return [own, *map(_undated_options, environment.parts)]
