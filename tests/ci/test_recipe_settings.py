"""What CI says can be written as a recipe, and edited."""

import re

import pytest

from fixmill.bench import Bench
from tests.ci.test_reading_ci import FULL_JOB, PROJECT, WORKFLOW, read
from tests.support.cli import Fixmill
from tests.support.repos import Repo


@pytest.fixture
def fixmill(tmp_path):
    repo = Repo(tmp_path / "project")
    repo.commit("Start", PROJECT | {WORKFLOW: FULL_JOB})
    fixmill = Fixmill(tmp_path / "bench")
    fixmill("init", repo.path, "--sandbox", "bubblewrap")
    return fixmill


def test_the_recipe_that_init_writes_is_what_was_read(fixmill):
    path = fixmill.bench / "fixmill.toml"
    table = re.search(r"^# \[\[recipes\]\]\n(# .*\n)+", path.read_text(), re.MULTILINE)[0]
    path.write_text(path.read_text().replace(table, re.sub(r"(?m)^# ", "", table)))
    expected = read({WORKFLOW: FULL_JOB})[0].settings.model_copy(update={"read_ci": False})
    assert [each.model_dump() for each in Bench(fixmill.bench).config.recipes] == [expected.model_dump()]
    assert f"##   {WORKFLOW}, job test" in path.read_text()


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ('services = ["mongodb://db"]', "postgresql://, mysql://"),
        ('services = ["redis://cache:80"]', "1024 or above"),
        ('services = ["postgresql://db?versoin=16"]', "they are version, host"),
        ('commands = ["npm ci && npm test"]', "give one command"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_remedy(fixmill, line, remedy):
    with (fixmill.bench / "fixmill.toml").open("a") as file:
        file.write(f"[[recipes]]\n{line}\n")
    assert remedy in fixmill.refusal("tasks")
