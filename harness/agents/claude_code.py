"""Claude Code."""

import json

from env_recipes.sandboxes.base import AGENT_INSTALLS, JOB, WORKSPACE
from harness.agents import installs
from harness.agents.program import WARNING_HOOKS, Program
from harness.agents.setup import ALL_OPTIONS, Harness, Setup

# Subagents and background work would otherwise ask for other models, which the gateway refuses.
_MODEL_VARIABLES = (
    "CLAUDE_CODE_SUBAGENT_MODEL",
    *(f"ANTHROPIC_DEFAULT_{family}_MODEL" for family in ("HAIKU", "SONNET", "OPUS")),
)


def _program(setup: Setup) -> Program:
    command = [
        *(f"{AGENT_INSTALLS}/claude-code/claude", "--print", "--output-format", "stream-json", "--verbose"),
        *("--model", setup.model, "--effort", setup.effort or ""),
        *("--dangerously-skip-permissions", "--no-session-persistence", "--strict-mcp-config"),
        *("--disallowedTools", "WebSearch,WebFetch"),
        # The project's settings could point it away from the gateway. Leaving them out leaves out the
        # project's CLAUDE.md too, which --add-dir brings back.
        *("--add-dir", WORKSPACE, "--setting-sources", "user", "--settings", f"{JOB}/hooks.json"),
        *(("--tools", ",".join(setup.tools)) if setup.tools else ()),
        *setup.arguments,
    ]
    variables = {
        **dict.fromkeys(
            ("IS_SANDBOX", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER"), "1"
        ),
        **dict.fromkeys(_MODEL_VARIABLES, setup.model),
        "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1",
        "CLAUDE_CODE_MAX_RETRIES": "3",
    }
    home = {
        ".claude/CLAUDE.md": setup.instructions,
        ".claude/settings.json": json.dumps(setup.settings) if setup.settings else "",
    }
    return Program(command, variables, home, {"hooks.json": json.dumps(WARNING_HOOKS)})


HARNESS = Harness(
    "claude-code",
    _program,
    revision="1",
    options=frozenset(ALL_OPTIONS),
    dialects=("messages",),
    efforts=("low", "medium", "high", "xhigh", "max"),
    version="2.1.358",
    agent_install=installs.claude_code,
    takes_warning=True,
)
