"""How the test names that a corpus lists compare with what was proved here."""

from collections import Counter
from dataclasses import asdict

from corpus.errors import BadBench
from corpus.manifests.cross_check import MEANINGS, cross_check, listed_entries
from fixmill.bench import Bench
from fixmill.cli.output import ShownProgress, command_line, counted, print_json, print_table, say


def print_cross_check(bench: Bench, *, as_json: bool) -> None:
    checked = cross_check(bench.folder, bench.store.all())
    if not checked:
        raise BadBench(f"No task that came from a corpus has been proved. Run `{command_line('validate')}`.")
    found = [difference for differences in checked.values() for difference in differences]
    if as_json:
        print_json(list(map(asdict, found)))
    elif found:
        print_table(
            ("task", "difference", "name"), ((each.task, MEANINGS[each.kind], each.name) for each in found)
        )
    else:
        say(f"The listed test names agree with the proofs of {counted(len(checked), 'task')}.")


def note_cross_check(bench: Bench) -> None:
    if not listed_entries(bench.folder):  # Most benches have none, and need not read every task again.
        return
    checked = cross_check(bench.folder, bench.store.all())
    kinds = Counter(kind for found in checked.values() for kind in {each.kind for each in found})
    if checked:
        alike = sum(not found for found in checked.values())
        lines = [f"The corpus's test names agree with {alike} of {counted(len(checked), 'task')} tried here."]
        lines += [f"{count:>7,}  {MEANINGS[kind]}" for kind, count in kinds.most_common()]
        lines += [f"`{command_line('add --check')}` names each difference."] if kinds else []
        ShownProgress().note("\n".join(lines))
