"""An `[agents.NAME]` table of fixmill.toml."""

import re
from typing import Annotated, Any, Self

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


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("a variable's name holds only letters, digits and underscores")
    return name


class AgentSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, allow_inf_nan=False)

    harness: str | None = Field(
        default=None, description='A built-in one, an entry point in `fixmill.agents`, or "module:Class".'
    )
    command: str | None = Field(default=None, description="In place of `harness`: a shell command.")
    version: str | None = Field(
        default=None, pattern=r"^\d[\w.-]{0,40}$", description="Another release than the pinned one."
    )
    model: str | None = Field(default=None, description="As PROVIDER/NAME.")
    effort: str | None = Field(default=None, description="How hard the model is to think.")
    prompt: str | None = Field(default=None, description="What the agent is told, with {statement} in it.")
    prompt_file: str | None = Field(default=None, description="In place of `prompt`: a file that holds it.")
    instructions: tuple[str, ...] = Field(default=(), description="Files such as AGENTS.md or CLAUDE.md.")
    tools: tuple[str, ...] | None = Field(default=None, min_length=1, description="The only tools it gets.")
    settings: dict[str, Any] = Field(default={}, description="Laid over the harness's own settings.")
    arguments: tuple[str, ...] = Field(default=(), description="Added to the harness's command line.")
    variables: dict[Annotated[str, AfterValidator(_variable_name)], str] = Field(
        default={}, description="Environment variables for it."
    )
    home: str | None = Field(default=None, description="A folder whose files are put in its home folder.")
    mounts: tuple[str, ...] = Field(default=(), description="Host files and folders to show it, read-only.")
    seconds: float | None = Field(default=None, gt=0, description="In place of limits.agent_seconds.")
    budget: Budget | None = Field(default=None, description='For each attempt: dollars, or "2M tokens".')

    @field_validator("budget", mode="before", json_schema_input_type=Budget | float | str | None)
    @classmethod
    def _as_typed(cls, budget: object) -> object:
        return read_budget(str(budget)) if isinstance(budget, str | int | float) else budget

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
        if self.prompt is not None and self.prompt_file is not None:
            raise ValueError("give only one of `prompt` and `prompt_file`")
        return self
