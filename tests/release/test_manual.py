"""The manual's references are current, its links lead somewhere, and its examples work."""

import json
import os
import re
import subprocess
import sys
import tomllib

import pytest

import fixmill
from scripts.reference import ROOT, references
from tests.support.cli import PROGRAM, Fixmill
from tests.support.repos import Repo, write_issues
from tests.support.tally import STATEMENT, tally_repo

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def example(page):
    return re.search(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1]


def test_the_references_follow_from_the_code():
    assert [path.name for path, text in references().items() if path.read_text() != text] == [], (
        "make reference"
    )


def test_every_link_leads_to_a_page_and_a_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    broken = []
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "code", page.read_text(), flags=re.DOTALL)
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []


@pytest.mark.core
def test_the_python_example_works_beside_packages_with_the_names_of_ours(tmp_path, any_sandbox):
    tally_repo(tmp_path).path.rename(tmp_path / "project")
    write_issues(tmp_path / "issues.json", {1: STATEMENT})
    for name in ("results", "harness", "corpus"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("MINE = True")
    (tmp_path / "example.py").write_text(f"import results\n{example('python.md')}import corpus\ncorpus.MINE")
    variables = os.environ | {"FIXMILL_SANDBOX": any_sandbox}
    done = subprocess.run([sys.executable, "example.py"], cwd=tmp_path, env=variables, capture_output=True)
    assert re.search(rb"1 validated\n(gold 1\.0 \(.*\n|empty 0\.0 \(.*\n){2}1\.0 1", done.stdout), done

    assert [each.verdict for each in fixmill.attempts(tmp_path / "bench", agents="gold")] == ["pass"] * 2
    with pytest.raises(fixmill.BadInput, match=r"^There is no agent '--help'"):
        fixmill.run(tmp_path / "bench", "--help")
    with pytest.raises(fixmill.Unfinished, match="no such program"):
        fixmill.run(tmp_path / "bench", command="no-such-program", name="absent")


def test_the_example_recipe_proves_a_task(tmp_path, any_sandbox):
    (site := tmp_path / "site" / "mine-1.dist-info").mkdir(parents=True)
    (site.parent / "my_plugin.py").write_text(example("extending.md"))
    (site / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (site / "entry_points.txt").write_text("[fixmill.recipes]\nshell = my_plugin:ShellRecipe\n")
    repo = Repo(tmp_path / "project")
    repo.commit("Start", {"greet.sh": "echo Bye\n"})
    repo.commit("Fix #1", {"greet.sh": "echo Hi\n", "tests/greet_test.sh": "sh greet.sh | grep Hi\n"})
    bench = Fixmill(tmp_path / "bench", PYTHONPATH=str(site.parent))
    bench("build", repo.path, "--sandbox", any_sandbox)
    assert bench.tasks()[1]["fail_to_pass"] == ["tests/greet_test.sh"]


def test_a_new_bench_points_editors_at_a_schema_that_has_its_keys(tmp_path):
    bench = Fixmill(tmp_path / "bench")
    bench("init", tally_repo(tmp_path).path)
    settings = (bench.bench / "fixmill.toml").read_text()
    schema = (bench.bench / re.match(r"#:schema (.*)", settings)[1]).read_text()
    assert schema == bench("schema").stdout
    assert set(tomllib.loads(settings)) <= set(json.loads(schema)["properties"])


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("val", "validate"), ("run --agent cl", "claude-code"), ("-C bench tasks --task t", "tally-1")],
)
def test_bash_completes(tmp_path, typed, offered):
    (tmp_path / "bench/tasks/tally-1").mkdir(parents=True)
    (tmp_path / "bench/tasks/tally-1/task.json").touch()
    script = f"""eval "$(fixmill completion bash)"
        COMP_WORDS=(fixmill {typed}) COMP_CWORD={len(typed.split())}
        _fixmill_completion fixmill; echo "${{COMPREPLY[@]}}" """
    variables = os.environ | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert done.stdout.split() == [offered], done.stderr
