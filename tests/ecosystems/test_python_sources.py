"""A Python project's dependencies can come from its own repository, from git and from a private index."""

import json
import subprocess

import pytest

from env_recipes.ecosystems.python.manifests import Manifests
from env_recipes.ecosystems.python.pins import Pins
from env_recipes.ecosystems.python.requirements import Metadata, Needs
from fixmill.folders import cache_folder
from tests.ecosystems.private_host import PASSWORD, publish, serving
from tests.support.cli import Fixmill
from tests.support.repos import PYPROJECT, Repo

WRONG, RIGHT = "def add(a, b):\n    return a - b\n", "def add(a, b):\n    return a + b\n"
TEST = "import tally\n\n\ndef test_sum():\n    assert tally.add(1, 2) == 3\n"


def build(folder, sandbox, files, fix, **variables):
    repo = Repo(folder / "project")
    repo.commit("Start", files)
    repo.commit("Make the sum add up properly, fixes #1", fix)
    fixmill = Fixmill(folder / "bench", **variables)
    fixmill("build", repo.path, "--statement", "commit", "--sandbox", sandbox)
    return fixmill, fixmill.json("show", fixmill.tasks()[1]["id"])


# The sibling bears the name of a public package, so an index would answer for it.
WORKSPACE = {
    "pyproject.toml": '[tool.uv.workspace]\nmembers = ["packages/*"]\n[dependency-groups]\ndev = ["mdurl"]\n',
    "uv.lock": '[[package]]\nname = "idna"\nversion = "3.4"\n',
    "packages/app/pyproject.toml": f'{PYPROJECT}dependencies = ["six[fancy]"]\n',
    "packages/app/tally.py": "import idna\nfrom six import add\n",
    "packages/core/pyproject.toml": PYPROJECT.replace("tally", "six")
    + 'optional-dependencies.fancy = ["idna"]\n',
    "packages/core/src/six.py": WRONG,
}


@pytest.mark.parametrize(
    ("fix", "mend"),
    [
        ({"packages/core/src/six.py": RIGHT}, "sed -i s/-/+/ packages/core/src/six.py"),
        ({"packages/app/tally.py": RIGHT}, "sed -i s/-/+/ packages/core/src/six.py"),
    ],
    ids=["the fix spans two packages", "the fix lies in one"],
)
def test_sibling_packages_come_from_the_checkout(tmp_path, any_sandbox, fix, mend):
    test = {"packages/app/tests/test_add.py": f"import mdurl\n{TEST}"}
    fixmill, task = build(tmp_path, any_sandbox, WORKSPACE, fix | test)
    lock = task["environment"]["locks"]["requirements.txt"]
    assert (task["status"], task["repairs"]) == ("validated", [])
    assert "idna==3.4" in lock and "six" not in lock
    assert fixmill.attempt(mend)["verdict"] == "pass"


def test_a_requirements_file_can_name_a_sibling_by_its_folder():
    files = {
        "app/requirements.txt": b"-e ../core[fancy]  # Ours.\n../gone\n",
        "core/setup.py": b"setup(name='Our_Core')",
    }
    assert Needs(Manifests(files, "app"), Metadata()).to_run() == ["our-core[fancy]"]


def test_a_private_index_and_git_work_and_their_password_goes_nowhere(tmp_path, sandbox_name):
    publish(tmp_path / "host", "tally_units", "")
    library = Repo(tmp_path / "host" / "signs")
    files = {"pyproject.toml": PYPROJECT.replace("tally", "signs"), "signs.py": "PLUS = 1\n"}
    locked = library.commit("Start", files)
    library.commit("Break it", {"signs.py": ""})
    library.git("update-server-info")
    address = "ssh://git@git.invalid/signs/.git"
    files = {
        "pyproject.toml": f'{PYPROJECT}dependencies = ["tally-units", "signs", "idna"]\n',
        "uv.lock": f'[[package]]\nname = "signs"\nversion = "1.0"\nsource.git = "{address}#{locked}"\n',
        "tally.py": WRONG,
    }
    fix = {"tally.py": RIGHT, "tests/test_add.py": f"import tally_units\nfrom signs import PLUS\n{TEST}"}
    with serving(tmp_path / "host") as variables:
        fixmill, task = build(tmp_path, sandbox_name, files, fix, **variables)
        head, tail = PASSWORD[:4], PASSWORD[4:]
        attempt = fixmill.attempt(
            f"word={head}''{tail}; echo $word >~/planted; env >~/variables; "
            "grep -rlsa $word /opt/env /opt/project /workspace /fixmill /tmp ~"
        )
    assert (task["status"], task["repairs"]) == ("validated", ["undated:tally-units"])
    assert "idna==3.10" in task["environment"]["locks"]["requirements.txt"]  # Public ones keep their date.
    assert fixmill.evidence(attempt, "agent.log").split() == ["/home/agent/planted"]
    search = ["grep", "-rla", PASSWORD, fixmill.bench, cache_folder() / "answers"]
    assert subprocess.run(search, capture_output=True, text=True).stdout == ""


@pytest.mark.parametrize(
    ("name", "text", "url"),
    [
        ("pyproject.toml", 'tool.uv.sources.Signs = {git = "https://h/s", tag = "v1"}', "https://h/s@v1"),
        ("pyproject.toml", 'tool.poetry.dependencies.signs = {git = "git@h:s.git"}', "ssh://git@h/s.git"),
        ("Pipfile", 'packages.signs = {git = "https://ci:${TOKEN}@h/s", ref = "abc"}', "https://h/s@abc"),
        (
            "Pipfile.lock",
            json.dumps({"default": {"signs": {"git": "https://h/s", "ref": "abc"}}}),
            "https://h/s@abc",
        ),
        (
            "pdm.lock",
            'package = [{name = "signs", git = "https://h/s", ref = "x", revision = "abc"}]',
            "https://h/s@abc",
        ),
        (
            "poetry.lock",
            '[[package]]\nname = "signs"\n'
            'source = {type = "git", url = "https://h/s", resolved_reference = "abc"}',
            "https://h/s@abc",
        ),
        (
            "uv.lock",
            '[[package]]\nname = "signs"\nsource.git = "https://h/s?subdirectory=py&branch=x#abc"',
            "https://h/s@abc#subdirectory=py",
        ),
    ],
)
def test_each_tools_way_of_naming_a_git_commit_is_read(name, text, url):
    pins = Pins(Manifests({name: text.encode()}, ""))
    assert pins.at_its_source("signs[all]>=1") == f"signs[all] @ git+{url}"
