"""What the agents that are someone else's program have in common."""

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from env_recipes.sandboxes.base import HOME
from harness.agent import STATEMENT_FILE, TAKE_WARNING, AgentResult, AgentWorkspace
from mining.files import File

_AFTER_A_TOOL = {"hookEventName": "PostToolUse", "additionalContext": "%s"}
_WARN = f"text=$({TAKE_WARNING}) && printf '{json.dumps({'hookSpecificOutput': _AFTER_A_TOOL})}' \"$text\"; :"
WARNING_HOOKS = {"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": _WARN}]}]}}
"""Claude Code and Codex read the same format."""

# A login shell would put the system's PATH in place of the project's.
KEEP_PATH = f"""printf 'export PATH="%s"\\n' "$PATH" >>{HOME}/.profile"""


@dataclass(frozen=True)
class Program:
    """It gets the prompt on stdin, as a long one would not fit a command line."""

    command: Sequence[str]
    variables: Mapping[str, str] = field(default_factory=dict)
    home: Mapping[str, str] = field(default_factory=dict)
    """Texts by path. An empty one is left out."""
    files: Mapping[str, str] = field(default_factory=dict)

    def work(self, desk: AgentWorkspace) -> AgentResult:
        home = {path: File(text.encode()) for path, text in self.home.items() if text}
        desk = replace(desk, home={**desk.home, **home}, variables={**self.variables, **desk.variables})
        files = {name: text.encode() for name, text in self.files.items()}
        return desk.run(f"{KEEP_PATH}\n{shlex.join(self.command)} <{STATEMENT_FILE}", files)


def merged(*tables: Mapping[str, Any]) -> dict[str, Any]:
    """Later ones win, key by key."""
    whole: dict[str, Any] = {}
    for table in tables:
        for name, value in table.items():
            are_tables = isinstance(value, Mapping) and isinstance(whole.get(name), Mapping)
            whole[name] = merged(whole[name], value) if are_tables else value
    return whole
