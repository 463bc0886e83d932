"""Have a model review stored submissions, and check it on the gold and on an empty patch."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from corpus.proof import test_ids
from corpus.statements.restating import NoUsableAnswer
from corpus.task import Task
from env_recipes.keys import digest
from env_recipes.patterns import matches
from fixmill.bench import Bench
from fixmill.progress import Advance, Progress
from fixmill.stages.asking import NOT_ANSWERED, Asker, finished_text
from harness.evidence import TRANSCRIPT
from harness.gateway.records import Call
from harness.judging import Case, commands_in, rubric
from harness.kinds import kind_named
from mining.patches import git_patch
from results.scoring.scores import SCORED
from results.store.database import ResultsDatabase
from results.store.evidence import evidence_file, readable_entries
from results.store.judgements import ATTEMPT, Reply, Topic, asked_before
from results.store.lookups import agent_rows, patch_and_details
from results.store.writer import ResultWriter

_MOST_FAILURES, _LONGEST_MESSAGE = 10, 400
_PASSED = "The tests pass it."
_FAILED = "The tests fail it."


@dataclass(frozen=True)
class Question:
    topic: Topic
    case: Case
    prompt: str


def judge_name(model: str, effort: str | None) -> str:
    return f"{model} ({effort})" if effort else model


def can_be_judged(attempt: Mapping[str, Any]) -> bool:
    return bool(attempt["gradable"] and attempt["verdict"] in SCORED and not attempt["left_out"])


@dataclass
class JudgeQueue:
    """Makes the questions that a judge has not answered yet."""

    bench: Bench
    database: ResultsDatabase
    judge: str
    again: bool
    """Whether to repeat those whose reply gave no scores."""

    def questions(self, attempts: Sequence[Mapping[str, Any]], checks: int) -> list[Question]:
        """In a random order. The judge is checked on `checks` of their tasks, in each kind."""
        tasks = {task: self.bench.store.get(task) for task in {attempt["task"] for attempt in attempts}}
        by_id = {attempt["id"]: attempt for attempt in attempts}
        topics = [self._topic(ATTEMPT, tasks[row["task"]], row["kind"], row) for row in attempts]
        pairs = {(row["task"], kind_named(row["kind"]).judged_as or row["kind"]) for row in attempts}
        for kind in sorted({kind for _, kind in pairs}):
            for task in sorted((task for task, own in pairs if own == kind), key=digest)[:checks]:
                topics += [self._topic(subject, tasks[task], kind) for subject in ("gold", "empty")]
        done = asked_before(self.database, self.judge, scored_only=self.again)
        names = {
            row[column]
            for row in agent_rows(self.database).values()
            for column in ("name", "harness", "provider", "model")
            if row[column]
        }
        references: dict[tuple[str, str], str] = {}
        questions = []
        for topic in (topic for topic in topics if topic not in done):
            task, key = tasks[topic.task], (topic.task, topic.kind)
            if key not in references:
                references[key] = self._reference(task, topic.kind)
            case = self._case(topic, task, references[key], by_id.get(topic.attempt))
            questions.append(Question(topic, case, case.prompt(names)))
        random.shuffle(questions)
        return questions

    def _topic(self, subject: str, task: Task, kind: str, attempt: Mapping[str, Any] | None = None) -> Topic:
        verdict = attempt and [attempt["verdict"], attempt["reason_code"]]
        told = digest(rubric(kind), task.prompt_hash, verdict)
        return Topic(self.judge, subject, attempt["id"] if attempt else None, task.id, str(kind), told)

    def _reference(self, task: Task, kind: str) -> str:
        split, hide = self.bench.store.split(task), self.bench.config.secrets.hide
        files = kind_named(kind).reference(split)
        shown = {path: file for path, file in files.items() if not matches(hide, path)}
        return git_patch(self.bench.history_of(task).tree(task.base_commit), shown).decode(errors="replace")

    def _case(self, topic: Topic, task: Task, reference: str, attempt: Mapping[str, Any] | None) -> Case:
        statement = task.statement.full_text if task.statement else "(There is none.)"
        kind = kind_named(topic.kind)
        if attempt is None:
            if topic.subject == "gold":
                return Case(statement, reference, reference, _PASSED, None)
            targets = test_ids(task.proof.fail_to_pass) if task.proof and not kind.submits_tests else []
            failed = [f"failed: {test}" for test in targets[:_MOST_FAILURES]]
            return Case(statement, reference, "", "\n".join([_FAILED, *failed]), None)
        patch, details = patch_and_details(self.database, attempt["grade"])
        transcript = evidence_file(self.bench.folder, f"{attempt['evidence']}/{TRANSCRIPT}")
        commands = commands_in(readable_entries(transcript)[0]) if transcript and kind.uses_tools else None
        return Case(statement, reference, patch, "\n".join(_results(attempt, details)), commands)


def _results(attempt: Mapping[str, Any], details: Mapping[str, Any]) -> Iterator[str]:
    yield _PASSED if attempt["verdict"] == "pass" else _FAILED
    failures = list(details["failures"].items())[:_MOST_FAILURES]
    if attempt["reason"] and attempt["reason_code"] not in ("target_tests_fail", "no_change"):
        yield f"Why: {attempt['reason']}"
    for test, failure in failures:
        yield f"{failure['status']}: {test}\n{failure['message'][:_LONGEST_MESSAGE]}".rstrip()


def ask_all(
    asker: Asker, result_writer: ResultWriter, questions: Sequence[Question], progress: Progress
) -> list[str]:
    """Each reply is stored as it comes. Gives why each question that is left got none."""
    with progress.stage("Judging", len(questions)) as advance:
        return list(
            filter(None, asker.each(questions, lambda each: _ask(asker, result_writer, each, advance)))
        )


def _ask(asker: Asker, result_writer: ResultWriter, question: Question, advance: Advance) -> str | None:
    topic, calls = question.topic, list[Call]()
    text, assessment, problem = "", None, None
    try:
        answer = asker.answer(rubric(topic.kind), question.prompt, calls)
        text = answer.text
        assessment = question.case.assessment(finished_text(answer))
    except NoUsableAnswer as error:
        problem = str(error)
    except NOT_ANSWERED as error:
        advance("")
        return str(error)
    bill = asker.totals(calls)
    served = next(iter(bill.served_models), None)
    result_writer.add_judgement(
        topic, Reply(assessment, problem, text, served, bill.cost_usd, bill.usage.total)
    )
    what = f"attempt {topic.attempt}" if topic.attempt else f"{topic.subject} on {topic.task}"
    advance(f"{what}: {f'overall {assessment.overall}' if assessment else problem}")
    return None
