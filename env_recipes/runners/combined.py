"""Several runners, each for its own files, under one report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from env_recipes.in_turn import in_turn
from env_recipes.patterns import matches
from env_recipes.reach import EVERY_TEST
from env_recipes.runners.base import Invocation, Report, Result, Runner, Selection, Tripwire, worst
from env_recipes.sandboxes.base import OUTPUTS, Outcome

_WORST_FIRST = (Tripwire.DEFUSED, Tripwire.NOT_REACHED, Tripwire.FAILED, Tripwire.NOT_SET)


class CombinedRunner:
    def __init__(self, parts: Sequence[tuple[Sequence[str], Runner]]) -> None:
        """Each runner comes with the patterns of the files that it runs."""
        self._parts = parts
        self.reports_each_test = all(runner.reports_each_test for _, runner in parts)

    def _owner(self, path: str) -> int | None:
        return next((at for at, (covers, _) in enumerate(self._parts) if matches(covers, path)), None)

    def holds_tests(self, path: str, content: bytes) -> bool:
        owner = self._owner(path)
        return owner is not None and self._parts[owner][1].holds_tests(path, content)

    def usage(self) -> str:
        return " ".join(runner.usage() for _, runner in self._parts)

    def invocation(self, selection: Selection) -> Invocation:
        # The runner of the first file goes first: a run that runs out of time has then seen the nearest.
        owned: dict[int, list[str]] = {}
        for file in selection.files:
            if (owner := self._owner(file)) is not None:
                owned.setdefault(owner, []).append(file)
        runs = [
            (files, self._parts[owner][1].invocation(replace(selection, files=files)))
            for owner, files in owned.items()
        ]
        script, inputs = in_turn(
            ((run.script, run.files) for _, run in runs), after=f"echo $? >{OUTPUTS}/part-{{number}}.code"
        )
        return Invocation(script, inputs, partial(_read, runs))


def _read(
    runs: Sequence[tuple[list[str], Invocation]], outcome: Outcome, outputs: Mapping[str, bytes]
) -> Report:
    results: dict[str, Result] = {}
    load_errors: dict[str, Result] = {}
    reports = []
    for number, (files, invocation) in enumerate(runs):
        code = outputs.get(f"part-{number}.code", b"").strip()
        report = invocation.read(replace(outcome, exit_code=int(code) if code.isdigit() else None), outputs)
        reports.append(report)
        # Two runners may each have a test of one name, and it passes only if both do.
        for test, result in report.results.items():
            results[test] = worst([results[test], result]) if test in results else result
        # What keeps one runner from loading anything says nothing of the other's files.
        load_errors |= {file: error for file in files if (error := report.result("", file))}
    tripwire = min((report.tripwire for report in reports), key=_WORST_FIRST.index, default=Tripwire.NOT_SET)
    proper = outcome.succeeded and all(report.ended_properly for report in reports)
    reach = {file: places for report in reports for file, places in report.reach.items()}
    if reach:
        reach[EVERY_TEST] = {place for report in reports for place in report.reach.get(EVERY_TEST, ())}
    return Report(outcome, results, tripwire, proper, load_errors, reach=reach)
