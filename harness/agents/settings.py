"""An `[agents.NAME]` table of fixmill.toml."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from harness.gateway.settings import Budget

_MULTIPLES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9}
_NUMBER = r"(\d{1,3}(?:,\d{3}){1,4}|\d{1,15}(?:\.\d+)?|\.\d+)"


def read_budget(text: str) -> Budget:
    """Such as 40, $2.50 or "5M tokens". Raises ValueError."""
    text = " ".join(text.lower().split())
    dollars = re.fullmatch(rf"\$? ?{_NUMBER} ?(usd|dollars?|\$)?", text)
    tokens = re.fullmatch(rf"{_NUMBER} ?([kmb]?)[ -]?tok(ens?)?", text)
    if dollars and (amount := float(dollars[1].replace(",", ""))):
        return Budget(dollars=amount)
    if tokens and (count := round(float(tokens[1].replace(",", "")) * _MULTIPLES[tokens[2]])):
        return Budget(tokens=count)
    raise ValueError('give dollars above zero, such as 40 or 2.50, or tokens, such as "5M tokens"')


def budget_as_typed(budget: object) -> object:
    return read_budget(str(budget)) if isinstance(budget, str | int | float) else budget


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("a variable's name holds only letters, digits and underscores")
    return name


class AgentSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, allow_inf_nan=False)

    harness: str | None = Field(
        default=None,
        description="The program that drives the model: a built-in agent, an entry point in "
        '`fixmill.agents`, or "module:Class".',
    )
    command: str | None = Field(
        default=None, description="A shell command to run as the agent, in place of `harness`."
    )
    protocol: Literal["acp"] | None = Field(
        default=None,
        description='With "acp", `command` gets its prompt over the Agent Client Protocol.',
    )
    version: str | None = Field(
        default=None,
        pattern=r"^\d[\w.-]*$",
        max_length=41,  # As a count in the pattern, it would add 10 ms to every command's start.
        description="The release of the agent's program to use, in place of the one that fixmill pins.",
    )
    model: str | None = Field(default=None, description="The model, as PROVIDER/NAME.")
    effort: str | None = Field(default=None, description="The reasoning effort to ask the model for.")
    prompt: str | None = Field(default=None, description="What the agent is told, with {statement} in it.")
    prompt_file: str | None = Field(
        default=None, description="A file that holds the prompt, in place of `prompt`."
    )
    instructions: tuple[str, ...] = Field(
        default=(), description="Files of instructions for the agent, such as AGENTS.md or CLAUDE.md."
    )
    repository_instructions: str = Field(
        default="keep",
        min_length=1,
        description='What becomes of the checkout\'s AGENTS.md, CLAUDE.md, rules and skills: "keep", '
        '"none", or a folder whose files take their place.',
    )
    project_setup: bool = Field(
        default=False,
        description="Whether the agent's program loads the skills, subagents, rules and local MCP servers "
        "that are in the task's checkout.",
    )
    tools: tuple[str, ...] | None = Field(
        default=None, min_length=1, description="The only tools that the agent may use."
    )
    settings: dict[str, Any] = Field(
        default={}, description="Settings of the agent's program. They override those that fixmill gives it."
    )
    arguments: tuple[str, ...] = Field(
        default=(), description="Arguments to add to the command line of the agent's program."
    )
    variables: dict[Annotated[str, AfterValidator(_variable_name)], str] = Field(
        default={}, description="Environment variables for the agent."
    )
    home: str | None = Field(
        default=None, description="A folder whose files are copied into the agent's home folder."
    )
    mounts: tuple[str, ...] = Field(
        default=(), description="Files and folders on your machine that the agent can read."
    )
    seconds: float | None = Field(
        default=None,
        gt=0,
        description="This agent's time limit, for a whole attempt, in place of those under [limits].",
    )
    budget: Budget | None = Field(
        default=None, description='The most to spend on each attempt: dollars, or tokens as in "2M tokens".'
    )

    step_seconds: float | None = Field(
        default=None, gt=0, description="Its time limit for each step of a task that has several."
    )
    step_budget: Budget | None = Field(default=None, description="The most to spend on each such step.")
    conversation: Literal["afresh", "continue"] = Field(
        default="afresh", description="Whether it begins each step anew, or goes on with its conversation."
    )

    @field_validator(
        "budget", "step_budget", mode="before", json_schema_input_type=Budget | float | str | None
    )
    @classmethod
    def _as_typed(cls, budget: object) -> object:
        return budget_as_typed(budget)

    @field_validator(
        "instructions", "tools", "mounts", mode="before", json_schema_input_type=list[str] | str | None
    )
    @classmethod
    def _one_or_more(cls, names: object) -> object:
        return (names,) if isinstance(names, str) else names

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if (self.harness is None) == (self.command is None):
            raise ValueError('give either `harness`, such as "claude-code", or `command`')
        if self.protocol and self.command is None:
            raise ValueError("`protocol` applies only to a `command`")
        if self.prompt is not None and self.prompt_file is not None:
            raise ValueError("give only one of `prompt` and `prompt_file`")
        return self
