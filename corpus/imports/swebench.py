"""SWE-bench's rows. Only its commits, patches and statements are taken: the proof is fixmill's own."""

import json
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from corpus.imports.draft import Draft, as_id
from corpus.statements.cleaning import Cleaner
from corpus.task import Origin, Statement
from mining.additions import Additions
from mining.repository import Repository, commit_date


def _listed(given: object) -> object:
    """The published files hold a list as JSON text."""
    return json.loads(given or "[]") if isinstance(given, str) else given or []


class SweBenchRow(BaseModel):
    instance_id: str = Field(pattern=r"[A-Za-z0-9]")
    repo: str = Field(pattern=r"^\w[\w.-]*(/\w[\w.-]*)?$")
    base_commit: str = Field(pattern=r"^[0-9a-f]{7,40}$")
    patch: str
    test_patch: str
    problem_statement: str
    targets: Annotated[list[str], BeforeValidator(_listed)] = Field(default=[], alias="FAIL_TO_PASS")

    @property
    def id(self) -> str:
        return as_id(self.instance_id)

    def origin(self, clone: Repository, repository: str | None) -> Origin:
        return Origin(
            format="swebench",
            name=self.instance_id,
            commit=str(clone.commit(self.base_commit).id),
            repository=repository,
            published_targets=tuple(self.targets),
        )

    def draft(self, origin: Origin, clone: Repository, additions: Additions) -> Draft:
        """Raises ValueError if a patch cannot be used."""
        assert origin.commit is not None
        solution = additions.patched(origin.commit, self.patch)
        both = additions.patched(origin.commit, self.patch, self.test_patch)
        hidden = {path: file for path, file in both.items() if path not in solution or file != solution[path]}
        if not solution or not hidden:
            raise ValueError(f"its `{'test_patch' if solution else 'patch'}` changes nothing")
        return Draft(
            id=self.id,
            origin=origin,
            statement=Statement(
                text=Cleaner(clone.has_object).clean(self.problem_statement), origin="imported"
            ),
            date=commit_date(clone.commit(origin.commit)),
            solution=solution,
            hidden=hidden,
            is_split_by_author=False,
        )
