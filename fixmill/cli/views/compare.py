"""A comparison of two agents, in the terminal."""

from fixmill.cli.output import print_table, print_titled, say
from results.reports import formats
from results.reports.conclusions import comparison_headline, comparison_notes
from results.reports.side_tables import side_tables
from results.scoring.comparison import Comparison
from results.scoring.scores import Scores


def print_comparison(pair: Comparison, scores: Scores) -> None:
    say(f"{comparison_headline(pair)}\n")
    print_table(
        ("agent", "rate", "95% interval", "passed", "better on", "coverage", "cost/attempt", "time/attempt"),
        (
            (
                *(formats.agent_name(own.entrant.agent), formats.percent(shared.rate)),
                *(formats.span(shared.interval), f"{shared.passed}/{shared.scored}"),
                *(formats.counted(wins, "task"), formats.percent(own.coverage)),
                *(formats.money(shared.cost_per_attempt), formats.duration(shared.seconds_per_attempt)),
            )
            for own, shared, wins in (
                (pair.a, pair.a_shared, pair.a_wins),
                (pair.b, pair.b_shared, pair.b_wins),
            )
        ),
    )
    low, high = map(formats.points, pair.interval)
    say(
        f"\nDifference: {formats.points(pair.difference)} points (95% interval {low} to {high}); "
        f"{formats.p_value(pair.p_value)}, {pair.test}."
    )
    for table in side_tables([pair.a, pair.b]):
        say()
        print_titled(table)
    if notes := comparison_notes(pair, scores):
        say("\n" + "\n".join(notes))
    if pair.differing:
        say()
        print_table(
            ("task", pair.a.label, pair.b.label, "title"),
            (
                (task.id, formats.tally(a), formats.tally(b), formats.titled(task))
                for task, a, b in pair.differing
            ),
        )
