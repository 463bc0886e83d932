"""Tasks in projects whose files are not what their names suggest."""

import json

from corpus.task import Task
from tests.support.repos import Repo
from tests.support.tally import CODE, FIXED, TARGET, TESTS, bench_of

NEWS = {
    "pytest.ini": "[pytest]\npython_files = tests.py\n",
    "site_.py": "import news.models, pricing.tally\n",
    "news/__init__.py": "",
    "news/models.py": "def headline():\n    return 'Hello'\n",
    "news/tests.py": "from news import models\n\n\ndef test_headline():\n    assert models.headline()\n",
    "pricing/__init__.py": "",
    "pricing/tally.py": CODE,
    "pricing/factories.py": "ROWS = [(1, 0, 1)]\n",
    "pricing/tests.py": "from pricing import factories, tally\n\n\ndef test_rows():\n"
    "    assert all(tally.add(a, b) == c for a, b, c in factories.ROWS)\n",
}
FIX = "sed -i 's/a - b/b + a/' pricing/tally.py\n"
MORE_ROWS = {
    "pricing/tally.py": FIXED,
    "pricing/factories.py": "ROWS = [(1, 0, 1), (1, 2, 3)]\n",
    "pricing/tests.py": NEWS["pricing/tests.py"] + "# It has a row more.\n",
}


def test_an_app_named_news_is_guarded_and_factories_go_with_the_tests(tmp_path, any_sandbox):
    repo = Repo(tmp_path / "project")
    repo.commit("Start", NEWS)
    repo.commit("Mend the sum\n\nFixes #1", MORE_ROWS)
    # Mining goes by this commit, in which the factories are code.
    repo.commit("Seed the site", {"site_.py": NEWS["site_.py"] + "import pricing.factories\n"})
    fixmill = bench_of(repo, any_sandbox)
    task = fixmill.tasks()[1]
    assert (task["status"], task["code_files"]) == ("validated", ["pricing/tally.py"])
    assert fixmill.attempt(FIX)["verdict"] == "pass"
    assert fixmill.attempt("echo 'ROWS = []' >pricing/factories.py")["reason_code"] == "no_change"
    assert fixmill.attempt(f"{FIX}sed -i s/Hello// news/models.py")["reason_code"] == "broke_other_tests"

    tests = NEWS["news/tests.py"].replace("headline()\n", "headline() == 'Hi'\n")
    repo.commit(
        "Fixes #2", {"news/models.py": NEWS["news/models.py"].replace("Hello", "Hi"), "news/tests.py": tests}
    )
    fixmill("mine")
    assert fixmill.tasks()[2]["code_files"] == ["news/models.py"]
    assert fixmill.tasks()[1]["status"] == "validated"


def split_by_names(tmp_path, sandbox, split):
    repo = Repo(tmp_path / "project")
    repo.commit("Start", NEWS)
    repo.commit("Mend the sum\n\nFixes #1", MORE_ROWS)
    return bench_of(repo, sandbox, more=f"[split]\n{split}")


def store_as_an_earlier_release(fixmill):
    (path,) = fixmill.bench.glob("tasks/*/task.json")
    stored = json.loads(path.read_text()) | {"roles": {}, "split_settings": {}}
    del (stored["proof"] or stored["failure"])["rules_key"]
    path.write_text(json.dumps(stored))


def test_a_proof_that_went_by_names_is_corrected_and_keeps_its_attempts(tmp_path, any_sandbox):
    fixmill = split_by_names(tmp_path, any_sandbox, "docs = ['news/']")
    assert fixmill.attempt(f"{FIX}sed -i s/Hello// news/models.py")["verdict"] == "pass"
    store_as_an_earlier_release(fixmill)
    assert "`fixmill regrade` updates" in fixmill("validate").stderr
    assert [(row["was"], row["verdict"]) for row in fixmill.json("regrade")] == [("pass", "fail")]


def test_a_task_that_was_lost_to_a_name_is_split_again(tmp_path, any_sandbox):
    fixmill = split_by_names(tmp_path, any_sandbox, "code = ['factories.py']")
    assert fixmill.tasks()[1]["reason"] == "no_flip"
    store_as_an_earlier_release(fixmill)
    assert "pricing/factories.py counts as test" in fixmill("validate").stderr
    assert fixmill.tasks()[1]["status"] == "validated"


def test_a_task_is_proved_again_before_other_rules_grade_it(tmp_path, any_sandbox):
    fixmill = split_by_names(tmp_path, any_sandbox, "")
    (path,) = fixmill.bench.glob("tasks/*/task.json")
    task = Task.model_validate_json(path.read_text())
    other = task.but(proof=task.proof.but(rules_key="other"))
    assert other.grading_hash != task.grading_hash
    path.write_text(other.model_dump_json())
    fixmill.attempt(":")
    assert Task.model_validate_json(path.read_text()).grading_hash == task.grading_hash


def test_a_task_is_held_where_a_module_may_be_the_tests_own(tmp_path, any_sandbox):
    repo = Repo(tmp_path / "project")
    tests = f"import rows\n{TESTS}"
    files = {"tally.py": CODE, "tests/test_add.py": tests, "setup.py": "from setuptools import setup\n"}
    files["setup.py"] += "setup(name='tally', py_modules=[name[:-3] for name in ['tally.py']])"
    repo.commit("Start", files | {"rows.py": "import unittest.mock\n"})
    repo.commit(
        "Fixes #1", {"tally.py": FIXED, "rows.py": "import unittest\n", "tests/test_add.py": tests + TARGET}
    )
    assert bench_of(repo, any_sandbox).tasks()[1]["reason"] == "fixture_in_gold"
