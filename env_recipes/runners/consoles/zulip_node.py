"""Zulip's `tools/test-js-with-node`, on one file.

A file's tests share state, cannot be chosen one by one, and stop at the first failure. So the file is the
test, and its tripwire comes last in it: reaching that shows that all before it passed.
"""

import re

from env_recipes.runners.base import Result, Status, Tripwire
from env_recipes.runners.consoles.base import Call, FileRun, Reading

_STARTED = re.compile(r" {8}test: (.*)")
_FAILED = re.compile(r"^test failed: .*? > (.*)$", re.MULTILINE)
_ERROR = re.compile(r"^(\w*Error)\b.*", re.MULTILINE)
_SUCCESS, _FAILURE = "Test(s) passed. SUCCESS!", "** Tests failed, PLEASE FIX! **"
_TRIPWIRE = """
;require("./lib/test.cjs").run_test("LABEL", () => {
    const assert = require("node:assert/strict");
    const ways = [["ok", 0], ["equal", 1, 2], ["deepEqual", [1], [2]], ["throws", () => {}]];
    for (const [name, ...given] of ways) {
        try {
            assert[name](...given);
            return;
        } catch {}
    }
    throw new Error("This test must fail.");
});
"""


class ZulipNode:
    def call(self, run: FileRun) -> Call:
        return Call([run.path], {run.path: _TRIPWIRE.replace("LABEL", run.tripwire)} if run.tripwire else {})

    def read(self, run: FileRun, output: str, exit_code: int) -> Reading:
        started, failed = _STARTED.findall(output), _FAILED.findall(output)
        tests = [label for label in started if label != run.tripwire]
        has_failed = exit_code == 1 and _FAILURE in output
        is_over = has_failed or (exit_code == 0 and _SUCCESS in output)

        def reading(status: Status, tripwire: Tripwire, cause: str = "", message: str = "") -> Reading:
            result = Result(status, run.file, cause=cause, message=message)
            return Reading({run.file: result} if tests else {}, tripwire, is_over)

        if run.tripwire in started and not failed and is_over:
            return reading(Status.FAILED, Tripwire.DEFUSED, "tampered")
        if run.tripwire and failed == started[-1:] == [run.tripwire] and has_failed:
            return reading(Status.PASSED, Tripwire.FAILED)
        if run.tripwire is None and not failed and is_over and not has_failed:
            return reading(Status.PASSED, Tripwire.NOT_SET)

        error = _ERROR.search(output)
        kind = error[1] if error else f"exit code {exit_code}"
        message = error[0][:600] if error else output.strip()[-600:]
        if not tests:
            return Reading(load_error=Result(Status.FAILED, run.file, cause=kind, message=message))
        if not is_over:
            return reading(Status.UNFINISHED, Tripwire.NOT_REACHED)
        where = f"in {failed[0]}" if failed else f"after {tests[-1]}"
        return reading(Status.FAILED, Tripwire.NOT_REACHED, f"{kind} {where}", message)
