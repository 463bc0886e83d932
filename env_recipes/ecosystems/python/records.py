"""Read the signed records that our own recorder writes from inside a Python test process."""

import json
from collections.abc import Mapping
from dataclasses import replace

from env_recipes.reach import Place, recorded_reach
from env_recipes.runners.base import (
    BUILD_FAILED,
    SYNTAX_ERRORS,
    Report,
    Result,
    Status,
    Tripwire,
    tripwire_state,
    worst,
)
from env_recipes.runners.cases import numbered_cases, whole_test
from env_recipes.runners.signed_records import signed_records
from env_recipes.sandboxes.base import Outcome

_TESTS_FAILED = 1


def read_report(
    name: str, key: str, tripwire_file: str | None, outcome: Outcome, outputs: Mapping[str, bytes]
) -> Report:
    results: dict[str, Result] = {}
    load_errors: dict[str, Result] = {}
    phases: list[Result] = []
    own: list[Result] = []
    cases: list[Result] = []
    reach: dict[str, list[Place]] = {}
    exit_code = None
    for _, text in signed_records(outputs.get(name, b""), key):
        record = json.loads(text)
        event, test, file = record["event"], record.get("test", ""), record.get("file", "")
        if event == "start":
            earlier = results.get(test)
            phases = [earlier] if earlier and earlier.status is not Status.UNFINISHED else []
            results[test], own, cases = Result(Status.UNFINISHED, file), [Result(Status.PASSED, file)], []
        elif event == "phase":
            phases.append(
                Result(Status(record["status"]), file, record["seconds"], record["cause"], record["message"])
            )
            own += () if record.get("is_subtest") else phases[-1:]
        elif event == "case":
            cases.append(Result(Status(record["status"]), file, 0.0, record["cause"], record["message"]))
        elif event == "finish" and phases:
            results[test] = _outcome(phases, called=record["called"])
            if cases:  # Case 0 is what the test checks outside its subtests.
                results |= numbered_cases(test, [worst(own), *cases], first=0)
        elif event == "load_error":
            cause = BUILD_FAILED if record["cause"] in SYNTAX_ERRORS else record["cause"]
            load_errors[file] = Result(Status.FAILED, file, cause=cause, message=record["message"])
        elif event == "reach":
            reach[file] = [Place(*place) for place in record["places"]]
        elif event == "exit":
            exit_code = record["code"]

    wires = [result.status for result in results.values() if result.file == tripwire_file]
    statuses = {result.status for test, result in results.items() if whole_test(test) == test}
    any_failed = bool(load_errors) or Status.FAILED in statuses
    return Report(
        outcome=outcome,
        results={test: result for test, result in results.items() if result.file != tripwire_file},
        tripwire=tripwire_state(wires) if tripwire_file else Tripwire.NOT_SET,
        ended_properly=outcome.exit_code == exit_code == (_TESTS_FAILED if any_failed else 0),
        load_errors=load_errors,
        reach=recorded_reach(reach),
    )


def _outcome(phases: list[Result], *, called: bool) -> Result:
    """Set-up, the call, each subtest and tear-down must all pass."""
    result = worst(phases)
    return replace(result, status=Status.SKIPPED) if result.status is Status.PASSED and not called else result
