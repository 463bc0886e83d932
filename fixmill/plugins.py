"""What a recipe, runner, tracker or agent of your own imports. Every later release keeps these names."""

from env_recipes.errors import BuildFailed
from env_recipes.recipe import Ask, Environment, Fit, Question, Recipe, Steps, Subject, Trouble
from env_recipes.runners.base import Invocation, Report, Result, Runner, Selection, Status, Tripwire
from env_recipes.sandboxes.base import JOB, OUTPUTS, PROJECT, SHARED, TOOLS, WORKSPACE, Outcome
from harness.agent import Desk, Usage, Work
from harness.agents.setup import Setup
from mining.errors import BadSource, SourceUnavailable
from mining.trackers.base import Comment, Issue, Tracker

__all__ = [
    "JOB",
    "OUTPUTS",
    "PROJECT",
    "SHARED",
    "TOOLS",
    "WORKSPACE",
    "Ask",
    "BadSource",
    "BuildFailed",
    "Comment",
    "Desk",
    "Environment",
    "Fit",
    "Invocation",
    "Issue",
    "Outcome",
    "Question",
    "Recipe",
    "Report",
    "Result",
    "Runner",
    "Selection",
    "Setup",
    "SourceUnavailable",
    "Status",
    "Steps",
    "Subject",
    "Tracker",
    "Tripwire",
    "Trouble",
    "Usage",
    "Work",
]
