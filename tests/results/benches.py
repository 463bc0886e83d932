"""Benches with made-up tasks and results, which need no repository and no sandbox."""

import hashlib
import json
from datetime import UTC, datetime, timedelta

from corpus.grading.grader import Grade, Verdict
from corpus.proof import Proof
from corpus.rules import SplitSettings
from corpus.stored_files import changes_digest
from corpus.task import Statement, Task
from env_recipes.recipe import Environment
from env_recipes.runners.base import Result, Status
from env_recipes.sandboxes.base import Limits
from fixmill.bench import Bench
from harness.agent import Profile, Usage
from harness.judging import Assessment
from mining.change import Size
from mining.reason import Reason
from mining.split import Split
from results.scoring.scores import load_scores
from results.store.judgements import CRITERIA, Reply, Topic
from results.store.writer import AttemptRecord, ResultWriter, now
from tests.support.cli import Fixmill

VERDICTS = {"P": Verdict.PASS, "F": Verdict.FAIL, "E": Verdict.ERROR, "S": Verdict.SKIPPED}
REASONS = {"F": "target_tests_fail", "E": "provider_failed", "S": "holds_project"}
WRONG_FIXES = {"wrong_fixes_tried": 4, "wrong_fixes_caught": 3}
TARGET = "tests/test_total.py::test_total"


def patch(line):
    header = "diff --git a/total.py b/total.py\n--- a/total.py\n+++ b/total.py"
    return f"{header}\n@@ -1 +1 @@\n-old\n+{line}\n".encode()


def made_up_task(number, **changes):
    """Task 1 is the newest."""
    commit = hashlib.sha1(str(number).encode()).hexdigest()
    proof = Proof(
        sandbox="bubblewrap",
        architecture="x86_64",
        environment=Environment(recipe="python", tools=("python=3.12",)),
        release_tag=None,
        limits=Limits(seconds=60),
        fail_to_pass={"tests/test_total.py": [TARGET]},
        pass_to_pass={},
        failures_before={TARGET: "AssertionError: 1 != 2"},
        regression_choice="the whole stable suite",
        proved_at=datetime(2026, 1, 1, tzinfo=UTC),
        seconds=1,
    )
    return Task(
        id=f"task-{number}",
        fix_commit=commit,
        base_commit=commit[::-1],
        base_tree=commit,
        issues=(number,),
        subject=f"Fix {number}",
        fix_date=datetime(2025, 12, 31, tzinfo=UTC) - timedelta(days=10 * number),
        language="python",
        size=Size(files=1, added=5, removed=0),
        code_files=("ledger/total.py",),
        test_files=("tests/test_total.py",),
        other_files=(),
        split_settings=SplitSettings(),
        hidden_digest=changes_digest({}),
        statement=Statement(text=f"Total {number} is wrong\n\nIt should be larger.", origin="issue"),
        proof=proof,
    ).but(**changes)


class Agent(Profile):
    def __hash__(self):
        return hash(self.id)


class MadeUpBench:
    def __init__(self, folder, tasks=0):
        folder.mkdir(exist_ok=True)
        (folder / "fixmill.toml").write_text('repository = "gone"\nname = "ledger"\n')
        self.folder, self.bench, self.cli = folder, Bench(folder), Fixmill(folder)
        for number in range(1, tasks + 1):
            self.add_task(number)

    def add_task(self, number, gold="new", **changes):
        task = made_up_task(number, **changes)
        self.bench.store.add(task, Split({}, {}))
        self.bench.store.write_patches(task, gold=patch(gold), tests=patch("assert total() == 2"))

    def change_task(self, number, **changes):
        self.bench.store.update(f"task-{number}", lambda task: task.but(**changes))

    def change_proof(self, number, **changes):
        self.change_task(number, proof=self.bench.store.get(f"task-{number}").proof.but(**changes))

    def run(self, results, costs=None, kind="fix", finished=True, text="it is wrong", transcript=None):
        """Each agent, or its name, has a word for each task and a letter for each round.

        P passes, F fails, E is an error and S is skipped; e is an error that the next letter replaces,
        and - is no attempt. Without spaces, each letter is a task.
        """
        profiles = [_profile(agent) for agent in results]
        words = [text.split() if " " in text else list(text) for text in results.values()]
        tasks = [self.bench.store.get(f"task-{number + 1}") for number in range(max(map(len, words)))]
        rounds = max(len(word.replace("e", "")) for own in words for word in own)
        with self.bench.results() as database:
            database.tuples("pragma synchronous = off")
            ledger = ResultWriter(database)
            run = ledger.start_run(
                profiles, [task.id for task in tasks], kind=kind, rounds=rounds, arguments=""
            )
            for profile, own in zip(profiles, words, strict=True):
                cost = (costs or {}).get(profile.name, 0.0 if profile.role == "control" else 0.25)
                for task, word in zip(tasks, own, strict=False):
                    for index, letter in enumerate(word.replace("-", "")):
                        record = AttemptRecord(
                            run=run,
                            task=task.id,
                            agent=profile.id,
                            kind=kind,
                            round=1 + index - word[:index].count("e"),
                            prompt_hash=task.prompt_hash,
                            started=now(),
                            seconds=10.0 * len(profile.name),
                            usage=Usage(cost_usd=cost),
                            flags=(),
                            evidence=f"evidence/{run}/{task.id}/{profile.id}-{index}",
                            provenance={"sandbox": "bubblewrap"},
                            patch=patch(text),
                        )
                        self._attempt(ledger, task, record, letter.upper(), text, transcript)
            if finished:
                ledger.finish_run(run)
        return run

    def _attempt(self, ledger, task, record, letter, text, transcript):
        failures = {TARGET: Result(Status.FAILED, "", message=text)} if letter == "F" else {}
        reason = Reason(REASONS[letter], text) if letter in REASONS else None
        scores = WRONG_FIXES if (record.kind, letter) == ("write-test", "P") else {}
        grade = Grade(VERDICTS[letter], reason, failures, targets_passed=letter == "P", scores=scores)
        if letter in "ES":
            ledger.add_attempt(record, grade)
        else:
            ledger.add_grade(
                ledger.add_attempt(record), grade, task.grading_hash, f"{record.evidence}/tests-1.log"
            )
        if transcript is not None:
            folder = self.folder / record.evidence
            folder.mkdir(parents=True)
            (folder / "transcript.jsonl").write_text(
                "".join(f"{json.dumps(entry)}\n" for entry in transcript)
            )
            for name in ("prompt.md", "agent.log", "tests-1.log"):
                (folder / name).write_text(text)

    def judge(self, scores, concern="It hides the symptom.", judge="lab/critic"):
        """Each attempt, or `gold` or `empty`, has one score for everything."""
        with self.bench.results() as database:
            for subject, score in scores.items():
                given = dict.fromkeys(CRITERIA, score) | {"confidence": 0.8, "concerns": [concern]}
                about = ("attempt", subject) if isinstance(subject, int) else (subject, None)
                reply = Reply(Assessment(**given), None, "", None, 0.02, 900)
                ResultWriter(database).add_judgement(Topic(judge, *about, "task-1", "fix", ""), reply)

    def exclude(self, *attempts, excluded=True, reason="the machine was rebooting"):
        with self.bench.results() as database:
            ResultWriter(database).exclude(attempts, excluded=excluded, reason=reason, by="dev")

    def scores(self, run=None):
        with self.bench.results() as database:
            return load_scores(database, run)

    def report(self, *options):
        return {row["agent"]: row for row in self.cli.json("report", *options)}


def _profile(agent):
    if isinstance(agent, Profile):
        return agent
    return Profile(agent, agent, "control") if agent in ("gold", "empty") else Profile(agent, "command")


def transcript(text="Fix the total."):
    usage = {"fresh": 100, "cache_read": 50, "cache_write": 10, "output": 20}
    call = {"id": "call_1", "name": "bash", "arguments": {"command": f"grep -rn {text}", "timeout": 5}}
    billed = {"model": "model-1", "usage": usage, "cost_usd": 0.01}
    entries = [
        {"kind": "system", "text": "You mend code. " * 100},
        {"kind": "user", "text": text},
        {
            "kind": "assistant",
            "text": text,
            "reasoning": text,
            "tool_calls": [call],
            "outcome": "answered",
            **billed,
        },
        {"kind": "user", "text": "Summarise.", "conversation": 2},
        {"kind": "tool_result", "text": f"total.py:1: {text}", "call_id": "call_1"},
        {"kind": "tool_result", "text": "an answer to no call", "call_id": "call_9"},
        {"kind": "failure", "text": "overloaded", "outcome": "provider_failed", "conversation": None},
        {"kind": "assistant", "text": "Done.", "stop_reason": "end", "outcome": "answered", **billed},
    ]
    return [
        {"at": f"2026-01-01T00:00:0{index}+00:00", "conversation": 1} | each
        for index, each in enumerate(entries)
    ]
