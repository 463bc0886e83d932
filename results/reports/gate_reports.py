"""A gate's result, for people and for CI."""

import re
from collections import defaultdict
from typing import Any

from junitparser import Failure, JUnitXml, TestCase, TestSuite

from results.reports.gate import GateResult
from results.reports.markdown import escaped, markdown_table
from results.reports.side_tables import side_tables
from results.reports.tables import Table

_MOST_LISTED = 200
_ORDER = ("regressed", "missing", "improved")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def gate_tables(result: GateResult) -> list[Table]:
    checks = [
        ("pass" if check.passed else "FAIL", check.agent, check.name, check.detail)
        for check in sorted(result.checks, key=lambda check: check.passed)
    ]
    tables = [Table("Checks", ("result", "agent", "check", "detail"), checks)]
    changes = [
        (each.change, each.agent, each.task, each.detail)
        for change in _ORDER
        for each in result.changes
        if each.change == change
    ]
    if changes:
        cut = f" (the first {_MOST_LISTED} of {len(changes):,})" if len(changes) > _MOST_LISTED else ""
        tables.append(
            Table(f"Tasks that changed{cut}", ("change", "agent", "task", "detail"), changes[:_MOST_LISTED])
        )
    return tables + side_tables(result.standings)


def gate_markdown(result: GateResult) -> str:
    title = f"## fixmill gate: {'passed' if result.passed else 'failed'}"
    parts = [title, escaped(result.summary), *map(markdown_table, gate_tables(result))]
    return "\n\n".join([*parts, *map(escaped, result.notes)]) + "\n"


def gate_json(result: GateResult) -> dict[str, Any]:
    return {
        "passed": result.passed,
        "run": result.run,
        "baseline": result.baseline,
        "checks": [check._asdict() for check in result.checks],
        "changes": [change._asdict() for change in result.changes if change.change != "held"],
        "agents": [row.as_json() for row in result.standings],
        "notes": result.notes,
    }


def gate_junit(result: GateResult) -> bytes:
    """A suite for each agent, and a case for each check and each task of the baseline."""
    cases = [(check.agent, check.name, not check.passed, check.detail) for check in result.checks]
    cases += [(each.agent, each.task, each.fails, f"{each.change}: {each.detail}") for each in result.changes]
    by_agent: dict[str, list[TestCase]] = defaultdict(list)
    for agent, name, fails, detail in cases:
        agent, name, detail = (_NOT_XML.sub("\ufffd", text) for text in (agent, name, detail))
        case = TestCase(name, classname=f"fixmill.{agent}")
        case.system_out = detail
        if fails:
            case.result = [Failure(detail)]
        by_agent[agent].append(case)
    report = JUnitXml("fixmill gate")
    for agent, own in by_agent.items():
        suite = TestSuite(agent)
        suite.add_testcases(own)
        report.add_testsuite(suite)
    report.update_statistics()  # type: ignore[no-untyped-call]
    return b'<?xml version="1.0" encoding="utf-8"?>\n' + bytes(report.tostring())  # type: ignore[no-untyped-call]
