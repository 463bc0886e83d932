"""Run some of a task's tests on a submission, in a fresh offline sandbox."""

from dataclasses import dataclass, replace

from corpus.grading.admission import Admission, admit
from corpus.grading.laying import lay
from env_recipes.errors import TooMuchOutput
from env_recipes.preparation import prepare_submission
from env_recipes.runners.base import BUILD_FAILED, Report, Result, Selection, Status, Tripwire
from env_recipes.sandboxes.base import OUTPUTS, Ending, Limits, Outcome, read_outputs
from env_recipes.workshop import Place
from mining.files import Changes
from mining.split import Split, SplitRules
from mining.tree import Tree

_BUILD_MARKER = "build-failed"


@dataclass(frozen=True)
class Testbed:
    place: Place
    base: Tree
    split: Split
    rules: SplitRules

    def admit(self, submission: Changes) -> Admission:
        return admit(self.base, self.split, self.rules, submission)

    def unmasked(self) -> "Testbed":
        return replace(self, place=replace(self.place, masks=()))

    def run(self, admission: Admission, selection: Selection, limits: Limits) -> Report:
        for path, why in admission.unreadable.items():
            return _build_failure(Outcome(Ending.EXITED, 1, f"{path} cannot be parsed: {why}", 0.0))
        steps = self.place.steps
        invocation = steps.runner.invocation(selection)
        lay_code, code_files = lay("code", admission.code)
        lay_tests, test_files = lay("tests", admission.tests)
        files = {**code_files, **test_files, **invocation.files}
        preparation = [lay_code, lay_tests]
        if build := steps.build_submission(admission.code):
            # The build comes before the hidden tests, as it did for the agent.
            preparation.insert(1, f"(set -e\n{build}\n)")
            files |= steps.build_files
        # `set -e` has no effect on the left of `||`, so each step's status is read afterwards.
        check = f"[ $? = 0 ] || {{ : >{OUTPUTS}/{_BUILD_MARKER}; exit 1; }}"
        script = "".join(f"{step}\n{check}\n" for step in preparation)
        # These come after the hidden tests, which may bring settings or fixtures for them.
        clean, prepare = prepare_submission(steps.preparations, {*admission.code, *admission.tests})
        script += "\n".join([clean, steps.start, prepare, steps.before_tests, invocation.script])

        with self.place.run(script, limits, files, services=False) as finished:
            try:
                outputs = read_outputs(finished)
            except TooMuchOutput:
                outputs = {}
            outcome = finished.outcome
        return _build_failure(outcome) if _BUILD_MARKER in outputs else invocation.read(outcome, outputs)


def _build_failure(outcome: Outcome) -> Report:
    error = Result(Status.FAILED, "", cause=BUILD_FAILED, message=outcome.log[-1500:])
    return Report(outcome, {}, Tripwire.NOT_REACHED, ended_properly=False, load_errors={"": error})
