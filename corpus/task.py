"""What a task is, as stored in `task.json`, and the status that follows from it."""

from datetime import date, datetime
from enum import StrEnum
from typing import Literal

from pydantic import Field

from corpus.proof import Failure, Proof, Record, Tests, test_ids
from corpus.rules import SplitSettings, split_rules
from env_recipes.custom.settings import RecipeSettings
from env_recipes.keys import digest
from mining.change import Size
from mining.reason import Reason
from mining.split import SplitRules

FORMAT = 1
SCREENS_VERSION = 2


class TaskStatus(StrEnum):
    CANDIDATE = "candidate"
    VALIDATED = "validated"
    HELD = "held"
    REJECTED = "rejected"


class Statement(Record):
    text: str
    origin: Literal[
        "issue",
        "mentioned_issue",
        "changelog",
        "pull_request",
        "commit",
        "edited",
        "model",
        "written",
        "imported",
    ]
    edited_after_fix: bool = False
    interface: tuple[str, ...] = ()
    """New public names and signatures that the tests need."""
    wordings: tuple[str, ...] = ()
    """Texts and values that the tests expect, and only the real fix has."""
    cases: tuple[str, ...] = ()
    """What the tests are named for, where the text does not mention it."""

    @property
    def is_rewritten(self) -> bool:
        return self.origin in ("edited", "model")

    @property
    def full_text(self) -> str:
        lists = {"The tests use these new names:": self.interface, "The tests expect exactly:": self.wordings}
        lists["The tests also cover these cases:"] = self.cases
        parts = [
            part
            for opening, lines in lists.items()
            if lines
            for part in (opening, "\n".join(f"- {line}" for line in lines))
        ]
        return "\n\n".join([self.text, "## Interface", *parts]) if parts else self.text


class Review(Record):
    decision: Literal["accept", "edit", "reject"]
    by: str
    at: datetime
    note: str = ""
    cleared: tuple[Reason, ...] = ()
    """What stood against the task when it was accepted. Anything found later holds it again."""


class Opinion(Record):
    """A model's view of whether the statement is enough to pass the tests."""

    is_enough: bool
    reason: str
    model: str
    prompt_hash: str
    holds: bool = False
    """It is of a draft that could not be made good enough. Any other opinion changes no status."""


class Origin(Record):
    """Where a task came from that was not mined."""

    format: str
    """`yaml`, or the name of a public set."""
    name: str
    """What it is called there."""
    commit: str | None = None
    """The commit that its starting files are laid over."""
    repository: str | None = None
    """Which of fixmill.toml's `repositories` holds that commit, if not the bench's own."""
    published_targets: tuple[str, ...] = ()
    """The tests that its set says must flip. They are a cross-check, and grade nothing."""


class Reference(Record):
    """A solution that is known to be right."""

    files: tuple[str, ...]
    commit: str | None
    """The commit that holds it, if one does."""


class App(Record):
    """Of a task that is to build a whole app, which is graded in a browser."""

    services: tuple[str, ...] = ()
    packages_as_of: date
    own_packages: tuple[str, ...] = ()
    """The names under which its starting tree may have been published."""
    is_scripted: bool = True
    """Every sub-step of its workflows has a script."""


class FollowOn(Record):
    """A request that comes after the first. Its files are among the task's hidden ones."""

    statement: Statement
    replaces: tuple[str, ...] = ()
    """The earlier workflows, test files or tests that no longer count from here on."""
    stores: str = ""
    """A command that stores data with the code as the step before left it, for this step's tests to find."""


class Step(Record):
    """One piece of work that an agent is asked for, and what grades it."""

    statement: Statement | None
    test_files: tuple[str, ...]
    hidden_digest: str
    targets: Tests
    regression_tests: Tests
    reference: Reference | None
    replaces: tuple[str, ...] = ()
    stores: str = ""

    @property
    def prompt_parts(self) -> tuple[object, ...]:
        return (self.statement.full_text if self.statement else None,)

    @property
    def grading_parts(self) -> tuple[object, ...]:
        tests = [test_ids(self.targets), test_ids(self.regression_tests)]
        return self.hidden_digest, [*tests, *self.replaces, *filter(None, [self.stores])]


MISSING_TOOL, WEAK_DRAFT = "missing_tool", "draft_not_enough"
# An agent that could read the tests would not be troubled by any of these.
_SAYS_TOO_LITTLE = (
    *("too_short", "only_image_or_link", "thin_statement"),
    *("private_name", "exact_message", "exact_output", WEAK_DRAFT),
)
NO_STATEMENT = Reason(
    "no_statement", "no issue text was found; give --issues PATH, set [tracker], or use --statement commit"
)


class Task(Record):
    """An id, a base tree, `steps` and a `source`. The fields of its first step are stored at the top."""

    format: int = FORMAT
    id: str
    fix_commit: str | None = None
    """None if its source knows no commit that solves it."""
    base_commit: str
    base_tree: str
    issues: tuple[int | str, ...]
    pull_request: int | None = None
    subject: str
    fix_date: datetime
    kind: Literal["bug", "feature", "other"] = "other"
    language: str
    size: Size
    code_files: tuple[str, ...]
    test_files: tuple[str, ...]
    other_files: tuple[str, ...]
    """The rest of the gold: docs and generated files."""
    split_settings: SplitSettings
    roles: dict[str, str] = Field(default_factory=dict)
    """The files and folders whose use in the base and the fix outranks their names. Validation finds them."""
    hidden_digest: str
    origin: Origin | None = None
    recipe: RecipeSettings | None = None
    """What the task itself says of its environment."""
    protected: tuple[str, ...] = ()
    """Patterns of the files that a submission fails by changing."""
    chosen: bool = False
    """The user named this commit, so mining's settings do not apply to it."""
    tags: tuple[str, ...] = ()
    mining_rejection: Reason | None = None
    mining_holds: tuple[Reason, ...] = ()
    mining_flags: tuple[str, ...] = ()
    statement: Statement | None = None
    statement_before_model: Statement | None = None
    """What a model's brief or draft replaced; `restate --undo` brings it back."""
    opinion: Opinion | None = None
    screens: tuple[Reason, ...] = ()
    screens_version: int = 0
    """Of the rules that made `screens` and the statement's interface."""
    proof: Proof | None = None
    failure: Failure | None = None
    gold_failure: Reason | None = None
    """Its gold failed on a machine that was grading it; `validate` proves it again."""
    reviews: tuple[Review, ...] = ()
    app: App | None = None
    follow_ons: tuple[FollowOn, ...] = ()
    step: int = Field(default=1, exclude=True)
    """The one that a job is about. It is never stored."""

    @property
    def title(self) -> str:
        return self.statement.text.partition("\n")[0].lstrip("# ")[:200] if self.statement else self.subject

    @property
    def steps(self) -> tuple[Step, ...]:
        solution = (*self.code_files, *self.other_files)
        step = Step.model_construct(
            statement=self.statement,
            test_files=self.test_files,
            hidden_digest=self.hidden_digest,
            targets=self.proof.fail_to_pass if self.proof else {},
            regression_tests=self.proof.pass_to_pass if self.proof else {},
            reference=Reference.model_construct(files=solution, commit=self.fix_commit) if solution else None,
        )
        if not self.follow_ons:
            return (step,)
        targets = self.proof.later_targets if self.proof else ({},) * len(self.follow_ons)
        later = zip(self.follow_ons, targets, strict=True)
        return step, *(step.but(**dict(each), targets=own, regression_tests={}) for each, own in later)

    @property
    def current_step(self) -> Step:
        return self.steps[self.step - 1]

    @property
    def is_one_change(self) -> bool:
        """To code, and graded by tests. Much that fixmill does is only for such tasks."""
        return not (self.app or self.follow_ons)

    @property
    def rules(self) -> SplitRules:
        return split_rules(self.split_settings).with_findings(self.roles)

    @property
    def last_commit(self) -> str:
        """The latest that it knows. Its environment has that commit's dependencies too."""
        return self.fix_commit or self.base_commit

    @property
    def mined_commit(self) -> str | None:
        """Its fix in the bench's own history, if it was mined."""
        return None if self.origin else self.fix_commit

    @property
    def source(self) -> str:
        return self.origin.format if self.origin else "mined"

    @property
    def found_by(self) -> str:
        if self.origin or self.chosen:
            return "import" if self.origin else "name"
        return "issue_link" if self.issues else "pull_request" if self.pull_request else "all_changes"

    @property
    def is_from_public_set(self) -> bool:
        return self.source not in ("mined", "yaml", "app")

    @property
    def review_state(self) -> str:
        decisions = [review.decision for review in self.reviews if review.decision != "edit"]
        return f"{decisions[-1]}ed" if decisions else "unreviewed"

    @property
    def objections(self) -> list[Reason]:
        """What a reviewer can overrule."""
        found = [self.mining_rejection, *self.mining_holds, *(self.proof.holds if self.proof else ())]
        cleared = {finding for review in self.reviews for finding in review.cleared}
        found += self.screens if self.origin is None else ()
        if self.opinion and self.opinion.holds and self.current_opinion:
            found.append(Reason(WEAK_DRAFT, f"a model finds the draft not enough: {self.opinion.reason}"))
        return [finding for finding in found if finding and finding not in cleared]

    @property
    def starts_in_own_repository(self) -> bool:
        """Only then do the bench's recipes apply."""
        return self.origin is None or bool(self.origin.commit and not self.origin.repository)

    @property
    def lacks_a_tool(self) -> bool:
        return self.failure is not None and self.failure.finding.code == MISSING_TOOL

    @property
    def has_own_tests_only(self) -> bool:
        """Nothing that an agent is given can run them, so it is not told how."""
        return self.recipe is not None and bool(self.recipe.test or self.recipe.runner)

    @property
    def standing(self) -> tuple[TaskStatus, Reason | None]:
        if self.review_state == "rejected":
            review = next(review for review in reversed(self.reviews) if review.decision == "reject")
            return TaskStatus.REJECTED, Reason("reviewed", f"{review.by} rejected it. {review.note}".strip())
        objections = self.objections
        if self.mining_rejection in objections:
            return TaskStatus.REJECTED, self.mining_rejection
        if self.failure:
            return (
                TaskStatus.REJECTED if self.failure.is_final else TaskStatus.CANDIDATE,
                self.failure.finding,
            )
        if self.proof is None:
            return TaskStatus.CANDIDATE, Reason("not_validated", "it has not been validated yet")
        holds = [self.gold_failure, None if self.statement else NO_STATEMENT, *objections]
        hold = next(filter(None, holds), None)
        return TaskStatus.HELD if hold else TaskStatus.VALIDATED, hold

    @property
    def status(self) -> TaskStatus:
        return self.standing[0]

    @property
    def is_gradable(self) -> bool:
        return self.status in (TaskStatus.VALIDATED, TaskStatus.HELD) and not self.gold_failure

    @property
    def is_held_for_its_statement(self) -> bool:
        """It has none, or one that says too little, and nothing else stands against it."""
        is_held = self.status is TaskStatus.HELD and not self.gold_failure
        return is_held and all(finding.code in _SAYS_TOO_LITTLE for finding in self.objections)

    @property
    def flags(self) -> list[str]:
        flags = [*self.mining_flags, *(self.proof.flags if self.proof else ())]
        if self.proof and self.proof.missing_files:
            flags.append("missing_files")
        if self.origin:  # Its authors chose its words, so the screens advise and do not hold it.
            flags += dict.fromkeys(finding.code for finding in self.screens)
            published = set(self.origin.published_targets)
            if self.proof and published and published != set(test_ids(self.proof.fail_to_pass)):
                flags.append("targets_differ_from_published")
        if self.statement and self.statement.origin != "issue":
            flags.append(f"statement_{self.statement.origin}")
        if self.statement and self.statement.edited_after_fix:
            flags.append("issue_edited_after_fix")
        if self.current_opinion and not self.current_opinion.is_enough:
            flags.append("model_doubts_statement")
        return flags

    @property
    def current_opinion(self) -> Opinion | None:
        return self.opinion if self.opinion and self.opinion.prompt_hash == self.prompt_hash else None

    @property
    def prompt_hash(self) -> str:
        """Covers what an agent is given."""
        hidden: tuple[object, ...] = self.proof.left_out if self.proof else ()
        hidden += (self.app.services, str(self.app.packages_as_of)) if self.app else ()
        return digest(*(part for step in self.steps for part in step.prompt_parts), self.base_tree, *hidden)

    @property
    def grading_hash(self) -> str | None:
        """Covers what grades a submission."""
        if self.proof is None:
            return None
        # Defaults are left out, so that a field added by a later release changes no hash.
        graded_by = {"environment", "limits", "masked", "rules_key", "needs_tripwire", "optional", "reach"}
        how = self.proof.model_dump(mode="json", include=graded_by, exclude_defaults=True)
        how["environment"].pop("origins", None)
        tests = [part for step in self.steps for part in step.grading_parts]
        split = self.split_settings.model_dump(exclude_defaults=True)
        return digest(*tests, how, split, *self.protected, *sorted(self.roles.items()))

    @property
    def reference_hash(self) -> str:
        """Covers the real fix, for the kinds of attempt that are graded against it."""
        # A mined fix is the same fix after a rebase; an imported one's commit is made from its files.
        references = filter(None, (step.reference for step in self.steps))
        return digest([(each.files, each.commit if self.origin else None) for each in references])
