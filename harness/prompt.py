"""What an agent is told."""

import re

from corpus.kinds import Kind
from corpus.task import Task
from env_recipes.runners.base import Runner
from harness import edits
from mining.files import EXECUTABLE, REGULAR, printable
from mining.tree import Tree

DEFAULT_PROMPT = """\
{statement}

---

The project is checked out in the current directory, with its dependencies installed. Change its code to do \
what is asked above. {usage}

There is no network, so no dependency can be added. Your work is judged by tests that you cannot see, and by \
the existing tests; your changes to tests and to the test runner's settings do not count.
"""
_WRITE_TEST = """\
The project is checked out in the current directory, with its dependencies installed. Write tests only, for \
what is asked above: someone else makes the change itself. {usage}

At least one of your tests must fail now and pass once the change is made, and none may fail then. Test \
behaviour, not the text of the source. Put them where the project keeps its tests, and do not mark them as \
skipped or expected to fail. A test that hangs or crashes the runner does not count as failing. There is no \
network. Your changes to the code and to the test runner's settings, conftest.py included, are dropped.
"""
_FOR_RUST = "A new file is run only if one that exists declares it as a module, so add to those.\n"
_CLOSED_BOOK = """\
Change the project's code to do what is asked above. You cannot run anything or see other files, and you \
answer once. Your work is judged by tests that you cannot see. These are the files to change:"""


def prompt_for(task: Task, runner: Runner, template: str = DEFAULT_PROMPT) -> str:
    statement = task.statement.full_text if task.statement else "(This task has no statement.)"
    usage = "" if task.has_own_tests_only else runner.usage()
    return template.replace("{usage}", usage).replace("{statement}", statement)


def prompt_of_kind(kind: Kind, task: Task, runner: Runner, base: Tree, template: str = DEFAULT_PROMPT) -> str:
    """A user's own template is followed by the rules of any kind but `fix`."""
    if kind is Kind.FIX:
        return prompt_for(task, runner, template)
    opening = prompt_for(task, runner, "{statement}" if template == DEFAULT_PROMPT else template.rstrip())
    if kind is Kind.WRITE_TEST:
        rules = _WRITE_TEST.replace("{usage}", runner.usage()) + _FOR_RUST * (task.language == "rust")
        return f"{opening}\n\n---\n\n{rules}"
    files = (_shown(path, base) for path in sorted(task.code_files))
    return "\n\n".join([opening, "---", _CLOSED_BOOK, *files, edits.FORMAT]) + "\n"


def _shown(path: str, base: Tree) -> str:
    file, name = base.file(path), printable(path)
    if file is None:
        return f"{name}\n(It does not exist yet.)"
    if file.mode not in (REGULAR, EXECUTABLE) or b"\0" in file.data:
        return f"{name}\n(It is not a text file.)"
    text = file.data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").removesuffix("\n")
    fence = "`" + max(["``", *re.findall(r"`{3,}", text)], key=len)
    return f"{name}\n{fence}\n{text}\n{fence}"
