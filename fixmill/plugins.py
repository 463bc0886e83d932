"""What a recipe, runner, reader, tracker or agent of your own imports. See docs/extending.md."""

from corpus.grading.grader import Grade, Verdict
from env_recipes.cheats import Cheats, Target
from env_recipes.conventions import Conventions, Import, Use
from env_recipes.errors import BuildFailed
from env_recipes.languages import FailingTest, Language
from env_recipes.reach import Change, Place, Tracing
from env_recipes.recipe import (
    BuildProblem,
    BuildRequest,
    Checkout,
    Environment,
    Fit,
    OnlineJob,
    Recipe,
    RunOnline,
    Steps,
)
from env_recipes.runners.base import Invocation, Report, Result, Runner, Selection, Status, Tripwire
from env_recipes.runners.consoles.base import Call, Console, FileRun, Reading
from env_recipes.sandboxes.base import JOB, OUTPUTS, PROJECT, SHARED, TOOLS, WORKSPACE, Ending, Outcome
from env_recipes.source_readers import Definition, GrammarReader, SourceReader
from harness.agent import AgentResult, AgentWorkspace, Usage
from harness.agents.setup import Setup
from harness.kinds.base import Kind
from mining.errors import BadSource, SourceUnavailable
from mining.reason import Reason
from mining.trackers.base import Comment, Issue, Tracker

# The names under which these were first released.
Ask, Question, Subject, Trouble = RunOnline, OnlineJob, BuildRequest, BuildProblem
Desk, Work = AgentWorkspace, AgentResult

__all__ = [
    "JOB",
    "OUTPUTS",
    "PROJECT",
    "SHARED",
    "TOOLS",
    "WORKSPACE",
    "AgentResult",
    "AgentWorkspace",
    "Ask",
    "BadSource",
    "BuildFailed",
    "BuildProblem",
    "BuildRequest",
    "Call",
    "Change",
    "Cheats",
    "Checkout",
    "Comment",
    "Console",
    "Conventions",
    "Definition",
    "Desk",
    "Ending",
    "Environment",
    "FailingTest",
    "FileRun",
    "Fit",
    "Grade",
    "GrammarReader",
    "Import",
    "Invocation",
    "Issue",
    "Kind",
    "Language",
    "OnlineJob",
    "Outcome",
    "Place",
    "Question",
    "Reading",
    "Reason",
    "Recipe",
    "Report",
    "Result",
    "RunOnline",
    "Runner",
    "Selection",
    "Setup",
    "SourceReader",
    "SourceUnavailable",
    "Status",
    "Steps",
    "Subject",
    "Target",
    "Tracing",
    "Tracker",
    "Tripwire",
    "Trouble",
    "Usage",
    "Use",
    "Verdict",
    "Work",
]
