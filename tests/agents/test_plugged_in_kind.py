"""A kind of attempt can be added from outside fixmill's packages, and little else knows any kind."""

import re
import subprocess

from scripts.reference import ROOT
from tests.support.cli import Fixmill
from tests.support.repos import Repo

MEND = "sed -i 's/a - b/a + b/' tally.py"


def test_the_manuals_kind_is_run_graded_and_reported(tmp_path, any_sandbox):
    manual = (ROOT / "docs/extending.md").read_text()
    (site := tmp_path / "site" / "mine-1.dist-info").mkdir(parents=True)
    (site.parent / "my_plugin.py").write_text(re.search(r"## A kind.*?```python\n(.*?)```", manual, re.S)[1])
    (site / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (site / "entry_points.txt").write_text("[fixmill.kinds]\none-file = my_plugin:OneFile\n")
    repo = Repo(tmp_path / "project")
    repo.commit("Start", {"tally.py": "def add(a, b):\n    return a - b\n"})
    test = "import tally\n\n\ndef test_sum():\n    assert tally.add(1, 2) == 3\n"
    repo.commit("Fix #1", {"tally.py": "def add(a, b):\n    return a + b\n", "tests/test_add.py": test})
    fixmill = Fixmill(tmp_path / "bench", PYTHONPATH=f"{site.parent}:{ROOT}")
    fixmill("build", repo.path, "--sandbox", any_sandbox)

    narrow, wide = (
        fixmill.attempt(script, "--kind", "one-file", "--include-held")
        for script in (MEND, f"{MEND}; : >b.py")
    )
    assert (narrow["verdict"], narrow["scores"]) == ("pass", {"files": 1})
    assert (wide["verdict"], wide["reason_code"]) == ("fail", "too_wide")
    assert fixmill.evidence(wide, "prompt.md").endswith("Change only one file.\n")

    without_the_plugin = Fixmill(fixmill.bench)
    assert "Attempts of kind one-file" in without_the_plugin("report").stdout
    assert "need the plug-in" in without_the_plugin.refusal("regrade")


def test_few_files_outside_the_kinds_folder_name_a_kind():
    search = ["git", "grep", "-lE", r"closed.book|write-test|kinds\.write_test|kind\S* (==|!=) .fix", "--"]
    places = ["*.py", "*.html", ":!harness/kinds", ":!tests", ":!benchmarks"]
    found = subprocess.run([*search, *places], cwd=ROOT, capture_output=True, text=True).stdout.split()
    assert found == ["fixmill/cli/commands/compare.py", "fixmill/cli/commands/run.py"]  # In their examples.
