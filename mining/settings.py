"""The `[mine]` table of fixmill.toml."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, field_validator

Policy = Literal["keep", "flag", "reject"]


class MineSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    branch: str = Field("HEAD", description="The branch, tag or commit whose history is mined.")
    since: date | None = Field(None, description="Take fixes that landed on or after this day (UTC).")
    until: date | None = Field(None, description="Take fixes that landed on or before this day (UTC).")
    folder: str = Field("", description="Take only fixes that change code in this folder.")
    limit: PositiveInt | None = Field(None, description="Take only this many usable fixes, newest first.")
    pull_requests: bool = Field(False, description="Also take pull requests that close no issue.")
    all_changes: bool = Field(
        False, description="Take every change to both code and tests, linked to an issue or not."
    )
    jira_projects: tuple[str, ...] = Field(
        (),
        description='Jira project keys. With "PLAT" here, a commit that mentions PLAT-123 closes that issue.',
    )
    link_patterns: tuple[str, ...] = Field(
        (), description="Regular expressions whose first group is an issue's key."
    )
    max_files: PositiveInt = Field(15, description="Reject a fix that changes more code files than this.")
    max_lines: PositiveInt = Field(
        600, description="Reject a fix that adds and removes more lines of code than this."
    )
    max_issues: PositiveInt = Field(
        3,
        description="Reject a change that closes more issues than this, since it is really several changes.",
    )
    max_folders: PositiveInt = Field(
        6,
        description="Reject a change to code in more folders than this, since it is really several changes.",
    )
    bots: Policy = Field("reject", description="What to do with fixes whose author is a bot.")
    ai_authors: Policy = Field(
        "flag", description="What to do with fixes that name an AI as author or co-author."
    )

    @field_validator("folder")
    @classmethod
    def _plain_folder(cls, folder: str) -> str:
        return "/".join(part for part in folder.replace("\\", "/").split("/") if part not in ("", "."))
