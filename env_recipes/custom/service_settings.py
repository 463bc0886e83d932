"""How to create, start and stop one service. A recipe can give such a table for any server."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field


class ServiceSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field(
        pattern=r"^[\w-]+$",
        description="The service's name. Its commands get a data folder of that name as $DATA.",
    )
    tools: tuple[str, ...] = Field(default=(), description="The conda-forge packages that the service needs.")
    create: str = Field(default="", description="A command that sets up the empty folder $DATA.")
    start: str = Field(description="A command that runs the service in the foreground.")
    ready: str = Field(description="A command that succeeds once the service answers.")
    stop: str = Field(
        default="", description="A command that stops the service cleanly. By default it gets SIGTERM."
    )
    variables: dict[str, str] = Field(
        default={}, description="Environment variables by which tests and agents find the service."
    )
    hosts: tuple[Annotated[str, Field(pattern=r"^[\w.-]+$")], ...] = Field(
        default=(), description="Host names that lead to the service, besides localhost."
    )
