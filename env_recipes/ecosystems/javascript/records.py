"""Make a report of the records that the scripts in `inside` wrote."""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from env_recipes.runners.base import BUILD_FAILED, Report, Result, Status, Tripwire, tripwire_state, worst
from env_recipes.runners.signed_records import signed_records
from env_recipes.sandboxes.base import Outcome

RUNNING = "running"
"""Names the test that a worker was in. It is not signed, so it can only ever mean that one is unfinished."""
BUILD_MARKER = "tests-not-compiled"


def _text(record: Mapping[str, Any], name: str) -> str:
    """JavaScript's strings can hold half a character, which cannot be stored."""
    return str(record.get(name, "")).encode(errors="replace").decode()


def read_report(
    name: str,
    key: str,
    tripwire: str | None,
    wired: Collection[str],
    outcome: Outcome,
    outputs: Mapping[str, bytes],
) -> Report:
    """`wired` are the files that each get a tripwire of their own."""
    results: dict[str, Result] = {}
    load_errors: dict[str, Result] = {}
    has_ended: dict[str, bool] = {}
    for stream, text in signed_records(outputs.get(name, b""), key):
        record = json.loads(text)
        event, test, file = record["event"], _text(record, "test"), _text(record, "file")
        cause, message = _text(record, "cause"), _text(record, "message")
        if event == "start":
            results[test] = Result(Status.UNFINISHED, file)
        elif event == "finish":
            results[test] = Result(Status(record["status"]), file, record["seconds"], cause, message)
        elif event == "load_error":
            load_errors[file] = Result(Status.FAILED, file, cause=cause, message=message)
        else:
            has_ended[stream] = event == "end"
    with suppress(ValueError, AttributeError, RecursionError):
        running = json.loads(outputs.get(RUNNING, b""))
        results.setdefault(_text(running, "test"), Result(Status.UNFINISHED, _text(running, "file")))
    if BUILD_MARKER in outputs:
        load_errors[""] = Result(Status.FAILED, "", cause=BUILD_FAILED, message=outcome.log[-1500:])

    wires = {test: result for test, result in results.items() if tripwire and tripwire in test}
    statuses = {result.status for result in results.values()}
    passing = {result.file for result in results.values() if result.status is Status.PASSED} & set(wired)
    all_ran = passing <= {wire.file for wire in wires.values()}
    exit_code = 1 if load_errors or Status.FAILED in statuses else 0
    return Report(
        outcome=outcome,
        results=_by_name({test: result for test, result in results.items() if test not in wires}),
        tripwire=tripwire_state((wire.status for wire in wires.values()), all_ran=all_ran)
        if tripwire
        else Tripwire.NOT_SET,
        ended_properly=set(has_ended.values()) == {True} and outcome.exit_code == exit_code,
        load_errors=load_errors,
    )


def _by_name(numbered: Mapping[str, Result]) -> dict[str, Result]:
    """Tests of one name count as one: else one that the code under test defines could pass for another."""
    results: dict[str, Result] = {}
    for test, result in numbered.items():
        name = test.rpartition("\0")[0]
        results[name] = worst([results[name], result]) if name in results else result
    return results
