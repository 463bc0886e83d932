"""Read the signed records that our own recorder writes from inside a Python test process."""

import json
from collections.abc import Mapping
from dataclasses import replace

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
from env_recipes.runners.signed_records import signed_records
from env_recipes.sandboxes.base import Outcome

_TESTS_FAILED = 1


def read_report(
    name: str, key: str, tripwire_file: str | None, outcome: Outcome, outputs: Mapping[str, bytes]
) -> Report:
    results: dict[str, Result] = {}
    load_errors: dict[str, Result] = {}
    phases: list[Result] = []
    exit_code = None
    for _, text in signed_records(outputs.get(name, b""), key):
        record = json.loads(text)
        event, test, file = record["event"], record.get("test", ""), record.get("file", "")
        if event == "start":
            earlier = results.get(test)
            phases = [earlier] if earlier and earlier.status is not Status.UNFINISHED else []
            results[test] = Result(Status.UNFINISHED, file)
        elif event == "phase":
            phases.append(
                Result(Status(record["status"]), file, record["seconds"], record["cause"], record["message"])
            )
        elif event == "finish" and phases:
            results[test] = _outcome(phases, called=record["called"])
        elif event == "load_error":
            cause = BUILD_FAILED if record["cause"] in SYNTAX_ERRORS else record["cause"]
            load_errors[file] = Result(Status.FAILED, file, cause=cause, message=record["message"])
        elif event == "exit":
            exit_code = record["code"]

    wires = [result.status for result in results.values() if result.file == tripwire_file]
    any_failed = bool(load_errors) or any(result.status is Status.FAILED for result in results.values())
    return Report(
        outcome=outcome,
        results={test: result for test, result in results.items() if result.file != tripwire_file},
        tripwire=tripwire_state(wires) if tripwire_file else Tripwire.NOT_SET,
        ended_properly=outcome.exit_code == exit_code == (_TESTS_FAILED if any_failed else 0),
        load_errors=load_errors,
    )


def _outcome(phases: list[Result], *, called: bool) -> Result:
    """Set-up, the call, each subtest and tear-down must all pass."""
    result = worst(phases)
    return replace(result, status=Status.SKIPPED) if result.status is Status.PASSED and not called else result
