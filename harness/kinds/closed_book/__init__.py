"""`closed-book`: the model gets the files that the real fix changes, and answers once with edits."""

import re
from typing import TYPE_CHECKING

from corpus.task import Task
from env_recipes.runners.base import Runner
from harness.kinds import DEFAULT_KIND
from harness.kinds.base import Kind
from harness.kinds.closed_book import edits
from harness.prompt import DEFAULT_PROMPT, opening_for
from mining.files import EXECUTABLE, REGULAR, printable
from mining.tree import Tree

if TYPE_CHECKING:
    from harness.agent import AgentResult, AgentWorkspace

_RULES = """\
Change the project's code to do what is asked above. You cannot run anything or see other files, and you \
answer once. Your work is judged by tests that you cannot see. These are the files to change:"""


class ClosedBook(Kind):
    uses_tools = False
    default_agent = "loop"
    compared_with = judged_as = DEFAULT_KIND

    def prompt(self, task: Task, runner: Runner, base: Tree, template: str = DEFAULT_PROMPT) -> str:
        files = (_shown(path, base) for path in sorted(task.code_files))
        return "\n\n".join([opening_for(task, runner, template), "---", _RULES, *files, edits.FORMAT]) + "\n"

    def answer(
        self, desk: "AgentWorkspace", instructions: str, effort: str | None, max_tokens: int | None
    ) -> "AgentResult":
        from harness.kinds.closed_book.answer import answer_once

        return answer_once(desk, instructions, effort, max_tokens)


def _shown(path: str, base: Tree) -> str:
    file, name = base.file(path), printable(path)
    if file is None:
        return f"{name}\n(It does not exist yet.)"
    if file.mode not in (REGULAR, EXECUTABLE) or b"\0" in file.data:
        return f"{name}\n(It is not a text file.)"
    text = file.data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").removesuffix("\n")
    fence = "`" + max(["``", *re.findall(r"`{3,}", text)], key=len)
    return f"{name}\n{fence}\n{text}\n{fence}"
