"""Run a gate, and write its result wherever it was asked for."""

from collections.abc import Sequence
from pathlib import Path

from fixmill.cli import options
from fixmill.cli.choosing import chosen_results, chosen_scores
from fixmill.cli.output import print_json, print_titled, say
from fixmill.errors import CheckFailed
from results.errors import BadResults
from results.exports.destinations import STDOUT, check_destination, write_file
from results.reports.gate import Rules, gate
from results.reports.gate_reports import gate_json, gate_junit, gate_markdown, gate_tables
from results.store.listings import find_agents, find_run
from results.store.lookups import previous_run


def run_gate(
    run: str,
    baseline: str | None,
    rules: Rules,
    agents: Sequence[str],
    *,
    markdown: Path | None,
    junit: Path | None,
    as_json: bool,
) -> None:
    bench = options.open_bench()
    for path in filter(None, (markdown, junit)):
        check_destination(path, bench.folder, is_folder=False)
    on_stdout = [markdown, junit].count(STDOUT)
    if on_stdout + as_json > 1:
        raise BadResults("Only one of --json, --markdown and --junit can go to stdout. Name a file.")
    with chosen_results(bench, options.task_filter()) as (database, tasks):
        if baseline == "previous":
            earlier = previous_run(database, find_run(database, run))
            if earlier is None:
                raise BadResults(
                    "No run of its kind comes before it. Give a limit such as --min-rate instead."
                )
            baseline = str(earlier)
        before = chosen_scores(database, tasks, baseline, agents) if baseline else None
        # Whatever the baseline has and this run lacks is the gate's to report, and no mistake in the command.
        current = (
            chosen_scores(database, None, run) if before else chosen_scores(database, tasks, run, agents)
        )
        if tasks is not None:
            current = current.within(tasks)
        if agents:
            current = current.of_agents([agent for name in agents for agent in find_agents(database, name)])
    result = gate(current, before, rules)
    if markdown:
        write_file(markdown, gate_markdown(result).encode())
    if junit:
        write_file(junit, gate_junit(result))
    if as_json:
        print_json(gate_json(result))
    elif not on_stdout:
        for table in gate_tables(result):
            print_titled(table)
            say()
        for note in result.notes:
            say(note)
        if result.passed:
            say(result.summary)
    if not result.passed:
        raise CheckFailed(result.summary)
