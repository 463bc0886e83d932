"""Gather what an export needs from the bench, and say what it wrote."""

from collections.abc import Sequence
from pathlib import Path

import click

from corpus.filters import TaskFilter
from corpus.task import TaskStatus
from fixmill.bench import Bench
from fixmill.cli import options
from fixmill.cli.choosing import chosen_results, chosen_scores
from fixmill.cli.output import counted, plain, print_json, say
from fixmill.stages.transfer.export_corpus import export_corpus
from results.errors import BadResults
from results.exports.destinations import STDOUT, check_destination, write_file
from results.exports.registry import FORMATS
from results.exports.request import Export, TaskSource


def run_export(
    name: str,
    destination: Path,
    run: str | None,
    agents: Sequence[str],
    *,
    scores_only: bool,
    per: str | None,
    as_json: bool,
) -> None:
    bench, wanted, chosen = options.open_bench(), options.task_filter(), FORMATS[name]
    if scores_only and not chosen.can_leave_out_code:
        held = "commits and test names" if name == "corpus" else "code and statements"
        others = ", ".join(other for other, each in FORMATS.items() if each.can_leave_out_code)
        raise BadResults(f"{name} is made of {held}. With --scores-only, choose: {others}.")
    if per and name != "csv":
        raise BadResults("--per is only for csv. Drop it.")
    destination = destination.expanduser()
    if name == "csv" and (destination == STDOUT or destination.suffix.lower() == ".csv"):
        per = per or "agent"
    is_folder = chosen.suffix is None or (name == "csv" and not per)
    if destination == STDOUT and (is_folder or as_json):
        raise BadResults(
            f"{'--json takes stdout' if as_json else f'{name} makes many files'}. Name a place, not -."
        )
    if not is_folder and destination.is_dir():
        destination /= f"{per}s.csv" if per else f"{name if name == 'corpus' else 'report'}{chosen.suffix}"
    check_destination(destination, bench.folder, is_folder=is_folder)

    if name == "corpus":
        if run or agents:
            raise BadResults("A corpus holds tasks and no results. Drop --run and --agent.")
        data, notes = export_corpus(bench, wanted)
        write_file(destination, data)
        written = [destination]
    else:
        with chosen_results(bench, wanted) as (database, tasks):
            scores, source = chosen_scores(database, tasks, run, agents), _task_source(bench, wanted)
            export = Export(
                bench.config.name,
                bench.folder,
                database,
                scores,
                source,
                destination,
                str(wanted),
                scores_only,
                per,
            )
            chosen.load()(export)
        written, notes = export.written, export.notes
    for note in notes:
        click.echo(plain(note), err=True)
    if as_json:
        print_json({"format": name, "files": written, "notes": notes})
    elif destination != STDOUT:
        say(
            f"Wrote {counted(len(written), 'file')} in {destination}."
            if is_folder
            else f"Wrote {destination}."
        )


def _task_source(bench: Bench, wanted: TaskFilter) -> TaskSource:
    config, asked_for_held = bench.config, bool(wanted.task or wanted.status)
    return TaskSource(
        tasks=[task for task in bench.store.all() if asked_for_held or task.status is TaskStatus.VALIDATED],
        store=bench.store,
        history_of=bench.history_of,
        base_image=config.sandbox.base_image,
        conda_channel=config.sandbox.conda_channel,
        limits=config.limits,
        hide=config.secrets.hide,
    )
