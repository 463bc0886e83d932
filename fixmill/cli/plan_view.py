"""What `validate` says before it starts, and of a corpus afterwards."""

from collections import Counter
from datetime import timedelta

from corpus.manifests.cross_check import MEANINGS, cross_check, listed_entries
from fixmill.bench import Bench
from fixmill.cli.output import ShownProgress, command_line, counted
from fixmill.stages.validate.plan import ValidationPlan


def described(plan: ValidationPlan) -> str:
    basis = "from this bench's earlier tasks" if plan.seconds_are_measured else "at a guess"
    lines = [
        f"{counted(plan.tasks, 'task')} to validate, in about {counted(plan.environments, 'environment')}.",
        f"Disk: about {plan.disk_mb:,} MB if nothing {'more ' * bool(plan.provisionings)}is cached, "
        f"of {plan.free_mb:,} MB free.",
        f"Time: about {timedelta(seconds=plan.seconds)}, {basis}.",
    ]
    if plan.provisionings:
        whole, *later = plan.provisionings
        lines.insert(
            1,
            f"To provision: {counted(whole, 'whole system')} and {counted(sum(later), 'layer')} on top, "
            "at the sizes and times that the recipe expects.",
        )
    return "\n".join(lines)


def note_cross_check(bench: Bench) -> None:
    if not listed_entries(bench.folder):  # Most benches have none, and need not read every task again.
        return
    checked = cross_check(bench.folder, bench.store.all())
    kinds = Counter(kind for found in checked.values() for kind in {each.kind for each in found})
    if checked:
        alike = sum(not found for found in checked.values())
        lines = [f"The corpus's test names agree with {alike} of {counted(len(checked), 'task')} tried here."]
        lines += [f"{count:>7,}  {MEANINGS[kind]}" for kind, count in kinds.most_common()]
        lines += [f"`{command_line('add --check')}` names each difference."] * bool(kinds)
        ShownProgress().note("\n".join(lines))
