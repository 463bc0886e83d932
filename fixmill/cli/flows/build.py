"""What `build` does once it has its bench: mine, validate, and see to what is still missing."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass

import click

from corpus.filters import TaskFilter
from corpus.statements.restating import Pass
from fixmill.bench import Bench
from fixmill.cli import options
from fixmill.cli.flows.validate import validate_and_sum_up
from fixmill.cli.output import ShownProgress, counted
from fixmill.cli.spending import may_spend
from fixmill.config_file import remember, remember_issues
from fixmill.folders import CONFIG_FILE
from fixmill.stages.mine import mine
from fixmill.stages.validate.validator import Goal
from fixmill.stages.wider import Widening


@dataclass(frozen=True)
class Build:
    commits: Sequence[str]
    goal: Goal
    only_plan: bool
    yes: bool
    as_json: bool
    restating_model: str | None

    def run(self) -> None:
        bench, progress = options.open_bench(), ShownProgress()
        if self.restating_model:
            from harness.gateway.gateway import Gateway

            with Gateway(bench.config.providers) as gateway:  # Before hours are spent on proofs.
                (gateway.check_settings if self.only_plan else gateway.check)(self.restating_model)
        tasks = mine(bench, self.commits, progress)[::-1]
        remember_issues(bench.folder / CONFIG_FILE, options.given_settings())
        went_on = validate_and_sum_up(
            bench,
            tasks,
            self.goal,
            only_plan=self.only_plan,
            yes=self.yes,
            as_json=self.as_json,
            afterwards=lambda: self._restate(bench, progress),
            offer=None if self.commits else lambda found: self._offer(bench, found),
        )
        if went_on:
            self.run()

    def _restate(self, bench: Bench, progress: ShownProgress) -> None:
        if not (model := self.restating_model):
            return
        from fixmill.cli.views.restate import plan_text, summary
        from fixmill.stages import restate

        if todo := restate.chores(bench, TaskFilter(), [Pass.REPAIR]):
            progress.note(plan_text(todo, model, *restate.estimate(bench, todo, model)))
            if not self.only_plan and (self.yes or may_spend("Go ahead?")):
                progress.note(summary(*restate.restate(bench, todo, model, None, None, progress)))

    def _offer(self, bench: Bench, found: Sequence[Widening]) -> bool:
        """Only a person can widen a bench: --yes does not, as its statements may then give more away."""
        if self.yes or not (sys.stdin and sys.stdin.isatty()):
            return False
        for each in (each for each in found if each.overrides):
            if click.confirm(
                f"Go on with {each.setting}, for {counted(each.more, 'more candidate')}?", err=True
            ):
                remember(bench.folder / CONFIG_FILE, each.overrides)
                return True
        return False
