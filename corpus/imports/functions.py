"""HumanEval and MBPP: one Python function a task, checked by assertions."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from pydantic import AliasChoices, BaseModel, Field

from corpus.imports.draft import Draft, as_id
from corpus.imports.rows import read_rows
from corpus.task import Origin, Statement
from env_recipes.custom.settings import RecipeSettings
from mining.files import File

_RECIPE = RecipeSettings(tools=("python=3.11",), install="", runner="unittest")
# One test, so that no assertion can be set aside while the others count.
_TEST = """\
import unittest


class TestSolution(unittest.TestCase):
    def test_solution(self):
        import solution

        names = {{}}
        exec({before!r}, names)
        names.update({taken})
        exec({checks!r}, names)
"""


class HumanEvalRow(BaseModel):
    task_id: str
    prompt: str
    canonical_solution: str
    test: str
    entry_point: str = Field(pattern=r"^\w+$")


class MbppRow(BaseModel):
    task_id: int
    text: str = Field(validation_alias=AliasChoices("text", "prompt"))
    code: str
    test_list: list[str] = Field(min_length=1)
    test_setup_code: str = ""
    test_imports: list[str] = []


def humaneval(path: Path) -> Iterator[Draft]:
    for row in read_rows(path, HumanEvalRow, "HumanEval"):
        statement = f"Complete the function `{row.entry_point}` in `solution.py`:\n\n{_block(row.prompt)}"
        # Some checks call a helper from the prompt, which must be the prompt's and not the submission's.
        test = _TEST.format(
            before=row.prompt,
            taken=f"{row.entry_point}=solution.{row.entry_point}",
            checks=f"{row.test}\ncheck({row.entry_point})\n",
        )
        texts = row.prompt, row.prompt + row.canonical_solution, test
        yield _draft(Origin(format="humaneval", name=row.task_id), row.task_id, statement, *texts)


def mbpp(path: Path) -> Iterator[Draft]:
    for row in read_rows(path, MbppRow, "MBPP"):
        checks = "\n".join([*row.test_imports, row.test_setup_code, *row.test_list]).replace("\r\n", "\n")
        # The text alone gives no name or signature, so the set's authors show the assertions too.
        statement = f"{row.text}\n\nPut your code in `solution.py`. It must pass:\n\n{_block(checks)}"
        test = _TEST.format(before="", taken="vars(solution)", checks=checks)
        texts = "", row.code.replace("\r\n", "\n") + "\n", test
        yield _draft(Origin(format="mbpp", name=str(row.task_id)), f"mbpp-{row.task_id}", statement, *texts)


def _block(code: str) -> str:
    return f"```python\n{code.strip()}\n```"


def _draft(origin: Origin, name: str, statement: str, start: str, solution: str, test: str) -> Draft:
    return Draft(
        id=as_id(name),
        origin=origin,
        statement=Statement(text=statement, origin="imported"),
        date=datetime(
            2021, 7 if origin.format == "humaneval" else 8, 1, tzinfo=UTC
        ),  # When it was published.
        files={"solution.py": File(start.encode(errors="replace"))},
        solution={"solution.py": File(solution.encode(errors="replace"))},
        hidden={"test_solution.py": File(test.encode())},
        recipe=_RECIPE,
    )
