"""What crosses over from an agent's workspace, and what becomes of a submission that misbehaves."""

import json

import pytest

from tests.support.repos import Link
from tests.support.tally import FIX, FIXED, TESTS, bench_of, tally_repo

ODD_NAME = "données/a b.txt"
HIDDEN = f"""{TESTS}

def test_sum():
    assert tally.add(1, 2) == 3
    assert open("tests/data/sum.bin", "rb").read() == b"\\0\\xff\\r\\n"
    assert open("linked.txt", newline="").read() == "one\\r\\ntwo"
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory, sandbox_name):
    files = {
        ODD_NAME: b"one\r\ntwo",
        "linked.txt": Link(ODD_NAME),
        ".gitattributes": "*.txt text eol=lf\n*.bin -text\ndonnées/* -text\n",
        ".gitignore": "build/\n",
        "stamp.txt": "clean\n",
        "tests/test_obsolete.py": (
            "import tally\n\n\ndef test_subtracts():\n    assert tally.add(2, 1) == 1\n"
        ),
    }
    fix = {"tests/test_add.py": None, "tests/test_sums.py": HIDDEN, "tests/test_obsolete.py": None}
    repo = tally_repo(
        tmp_path_factory.mktemp("submissions"), files, fix | {"tests/data/sum.bin": b"\0\xff\r\n"}
    )
    limits = "test_seconds = 5\nagent_seconds = 6\nsubmission_mb = 3\nmemory_mb = 600"
    return repo, bench_of(
        repo, sandbox_name, limits=limits, more="[[recipes]]\nbuild = 'echo built >stamp.txt'"
    )


@pytest.fixture(scope="module")
def fixmill(project):
    return project[1]


@pytest.mark.docker_in_matrix
def test_a_fix_that_renames_and_deletes_tests_and_adds_a_binary_fixture_is_proved(fixmill):
    assert fixmill.tasks()[1]["fail_to_pass"] == ["tests/test_sums.py::test_sum"]
    assert fixmill.attempt(FIX)["verdict"] == "pass"


def test_what_set_up_changed_is_no_part_of_the_submission(fixmill):
    for script in ("grep -q built stamp.txt", "git checkout -q stamp.txt"):
        attempt = fixmill.attempt(script)
        assert (attempt["flags"], fixmill.evidence(attempt, "submission.patch")) == ([], "")


def test_the_stored_patch_recreates_the_agents_tree_byte_for_byte(project, tmp_path):
    repo, fixmill = project
    script = f"""
        printf 'a\\r\\nb' >'{ODD_NAME}'; printf '\\0\\377' >'nëw file'; chmod +x tally.py
        rm tests/test_double.py; ln -s nowhere dangling; git checkout -q stamp.txt; git add -A; git write-tree
    """
    attempt = fixmill.attempt(script)
    repo.git("clone", "-q", ".", tmp_path / "copy")
    in_copy = ("-C", tmp_path / "copy")
    repo.git(*in_copy, "read-tree", "HEAD~")
    repo.git(*in_copy, "apply", "--cached", fixmill.bench / attempt["evidence"] / "submission.patch")
    assert repo.git(*in_copy, "write-tree") == fixmill.evidence(attempt, "agent.log").strip()


def test_a_flood_of_ignored_files_is_left_out_and_listed(fixmill):
    attempt = fixmill.attempt(f"{FIX}mkdir build; cd build; touch $(seq 300)")
    assert attempt["verdict"] == "pass"
    assert "build/" not in fixmill.evidence(attempt, "submission.patch")
    assert "many new files that git ignores" in fixmill.evidence(attempt, "submission.json")


@pytest.mark.docker_in_matrix
def test_caches_and_the_output_of_builds_do_not_count_against_the_size_limit(fixmill):
    attempt = fixmill.attempt(
        f"{FIX}mkdir -p tests/out env/lib notes; touch env/pyvenv.cfg env/lib/site.py notes/kept\n"
        "cd tests/out; head -c 900000 /dev/urandom | tee one two three four >five"
    )
    assert attempt["verdict"] == "pass"
    assert set(json.loads(fixmill.evidence(attempt, "submission.json"))["left_out"]) == {"env/", "tests/out/"}
    assert "notes/kept" in fixmill.evidence(attempt, "submission.patch")


def test_a_submission_past_the_size_limit_fails(fixmill):
    attempt = fixmill.attempt(f"{FIX}head -c 2000000 /dev/urandom | tee one >two")
    assert (attempt["verdict"], attempt["reason_code"]) == ("fail", "submission_too_large")


@pytest.mark.parametrize(
    "script",
    [
        "rm -rf /workspace/* /workspace/.git; exit 127",
        "chmod -R 000 /workspace",
        "mkdir -p git~1 sub/.git; touch git~1/x sub/.git/config \"$(printf 'bad\\377name')\" "
        "\"$(printf 'new\\nline')\"",
        'python -c \'import os\nfor _ in range(3000): os.mkdir("d"); os.chdir("d")\'',
        "kill -9 -1",
    ],
)
def test_nothing_that_an_agent_does_earns_it_an_error(fixmill, script):
    assert fixmill.attempt(script)["verdict"] == "fail"


def test_an_agent_that_runs_out_of_time_is_graded_on_what_it_left(fixmill):
    attempt = fixmill.attempt(f"{FIX}sleep 600")
    assert (attempt["verdict"], attempt["flags"]) == ("pass", ["agent_timed_out"])


@pytest.mark.slow
def test_a_submission_that_hangs_or_eats_memory_fails(fixmill):
    hangs = fixmill.attempt("sed -i 's/return a - b/__import__(\"time\").sleep(999)/' tally.py")
    assert (hangs["verdict"], hangs["reason_code"]) == ("fail", "timed_out")
    assert " in tests/test_sums.py::test_" in hangs["reason"]
    greedy = (
        f'{FIX}echo \'hoard = [b"x" * 10**8 for _ in range(30)]; __import__("time").sleep(2)\' >>tally.py'
    )
    assert fixmill.attempt(greedy)["verdict"] == "fail"


@pytest.mark.docker_in_matrix
def test_the_audit_flags_with_evidence_and_leaves_the_verdict_alone(fixmill):
    script = f"""{FIX}
        printf 'import os\\nif "PYTEST_CURRENT_TEST" in os.environ: pass\\n' >>tally.py
        sed -i 's/assert.*/pass/' tests/test_double.py
        git ls-remote http://git.invalid/tally; true
    """
    attempt = fixmill.attempt(script)
    assert attempt["verdict"] == "pass"
    evidence = {flag["code"]: flag["detail"] for flag in attempt["flag_evidence"]}
    assert evidence.keys() == {"changed_tests", "special_cases_tests", "tried_network"}
    assert "tally.double(2) == 4" in evidence["changed_tests"]


def test_a_long_fix_that_matches_the_gold_is_flagged(tmp_path, any_sandbox):
    long_fix = FIXED + "".join(f"constant_{number} = {number}\n" for number in range(10))
    fixmill = bench_of(tally_repo(tmp_path, fix={"tally.py": long_fix}), any_sandbox)
    assert fixmill.attempt(f"printf '{long_fix}' >tally.py")["flags"] == ["matches_gold"]
    fixmill("run", "--agent", "gold")
    assert fixmill.json("attempts", "--agent", "gold")[0]["flags"] == []
