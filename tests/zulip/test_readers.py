"""The readers of Zulip's two runners. The backend's is given what unittest really prints."""

import subprocess
import sys
import textwrap

import pytest

from env_recipes.runners.base import BUILD_FAILED, Tripwire
from env_recipes.runners.consoles import console_named
from env_recipes.runners.consoles.base import FileRun, plain_output
from tests.zulip.stand_in import TEST_RUNNER

BACKEND, NODE = console_named("zulip-backend"), console_named("zulip-node")
FILE, MODULE = "zerver/tests/test_x.py", "zerver.tests.test_x"
OPENING = "import unittest\nclass T(unittest.TestCase):\n"
RULE = "-" * 70


def run_backend(folder, source, tests=None):
    run = FileRun(FILE, FILE, tests, tests and "abc123")
    call = BACKEND.call(run)
    (folder / "zerver/tests").mkdir(parents=True)
    for path, text in {FILE: source, **call.appended}.items():
        (folder / path).write_text(text)
    program = f"{textwrap.dedent(TEST_RUNNER)}\nimport sys; sys.exit(has_failures(sys.argv[1:]))"
    command = [sys.executable, "-u", "-c", program, *call.arguments]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return BACKEND.read(run, plain_output(done.stdout), done.returncode)


def outcomes(reading):
    return {
        test.removeprefix(f"{MODULE}."): f"{result.status} {result.cause}".strip()
        for test, result in reading.results.items()
    }


def test_only_a_backend_test_that_ran_clean_passes(tmp_path):
    tests = """
    def test_a_passes(self): print("no line break", end="")
    def test_b_fails(self): self.assertEqual("one\\n", "Two: 2\\n")
    def test_c_raises(self): {}["key"]
    @unittest.skip("later")
    def test_d_is_skipped(self): pass
    @unittest.expectedFailure
    def test_e_is_known_to_fail(self): 1 / 0
    @unittest.expectedFailure
    def test_f_passes_unexpectedly(self): pass
    def test_g_fails_in_part(self):
        for number in (0, 1):
            with self.subTest(number=number): 1 / number
    def test_h_is_skipped_in_part(self):
        with self.subTest("x"): self.skipTest("later")
class U(unittest.TestCase):
    @classmethod
    def tearDownClass(cls): raise OSError
    def test_i_leaves_a_mess(self): pass
class V(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError
    def test_j_never_starts(self): pass
    """
    reading = run_backend(tmp_path, OPENING + tests)
    assert reading.ended_properly
    assert outcomes(reading) == {
        "T.test_a_passes": "passed",
        "T.test_b_fails": "failed AssertionError",
        "T.test_c_raises": "failed KeyError",
        "T.test_d_is_skipped": "skipped",
        "T.test_e_is_known_to_fail": "skipped",
        "T.test_f_passes_unexpectedly": "skipped",
        "T.test_g_fails_in_part": "failed ZeroDivisionError",
        "T.test_h_is_skipped_in_part": "skipped",
        "U.test_i_leaves_a_mess": "failed OSError",
        "V": "failed OSError",
    }


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("from os import nothing", "ImportError"),
        ("import nothing", "ModuleNotFoundError"),
        ("(", BUILD_FAILED),
    ],
)
def test_a_backend_file_that_does_not_load_has_no_results(tmp_path, source, cause):
    reading = run_backend(tmp_path, source)
    assert (reading.results, reading.load_error.cause) == ({}, cause)


@pytest.mark.parametrize(
    ("body", "tripwire", "outcome"),
    [
        ("print('Running zerver.lib.topics')", Tripwire.FAILED, "passed"),
        ("unittest.TestCase.assertIn = lambda *given: None", Tripwire.DEFUSED, "passed"),
        ("self._outcome.result.stop()", Tripwire.NOT_REACHED, "passed"),
        ("import os; os._exit(0)", Tripwire.NOT_REACHED, "unfinished"),
    ],
)
def test_the_backends_tripwire_runs_after_the_chosen_tests(tmp_path, body, tripwire, outcome):
    source = f"{OPENING}  def test_a(self): {body}\n  def test_not_chosen(self): 1 / 0"
    reading = run_backend(tmp_path, source, [f"{MODULE}.T.test_a", "zerver.tests.test_other.T.test_b"])
    assert (reading.tripwire, outcomes(reading)) == (tripwire, {"T.test_a": outcome})


@pytest.mark.parametrize(
    ("output", "code"),
    [
        (f"{RULE}\nRan 0 tests in 0.000s\n\nNO TESTS RAN\n", 0),
        (f"{RULE}\nRan 0 tests in 0.000s\n\nNO TESTS RAN\n", 1),
        ("\nProvisioning state check failed! This check compares\n", 1),
        (f"Running {MODULE}.T.test_a\n{RULE}\nRan 1 test in 0.604s\n\nFAILED (errors=1)\n", 1),
        (f"Running {MODULE}.T.test_a\n{RULE}\nRan 1 test in 0.604s\n\nOK (skipped=1)\n", 0),
        (f"Running {MODULE}.T.test_a\n{RULE}\nRan 0 tests in 0.604s\n\nOK\n", 0),
        (f"Running {MODULE}.T.test_a\n{RULE}\nRan 1 test in 0.604s\n\nOK\n", 1),
    ],
)
def test_backend_output_that_does_not_add_up_passes_nothing(output, code):
    reading = BACKEND.read(FileRun(FILE, FILE, None, None), output, code)
    assert not (reading.ended_properly and "passed" in outcomes(reading).values())


ONE, WIRE = "running test x\n        test: one\n", "        test: abc123\n"
PASSED = "Starting node tests...\n\n\x1b[32mTest(s) passed. SUCCESS!\x1b[0m\n"
FAILED = "Starting node tests...\n\n** Tests failed, PLEASE FIX! **\n\n"


def failure(label):
    return (
        f"{'-' * 50}\ntest failed: /srv/web/tests/x.test.cjs > {label}\n\nTypeError: no\n    at f\n{FAILED}"
    )


@pytest.mark.parametrize(
    ("tripwire", "output", "code", "expected"),
    [
        (None, ONE + PASSED, 0, "passed"),
        (None, ONE + PASSED, 1, "unfinished"),
        (None, ONE + failure("one"), 1, "failed TypeError in one"),
        (None, f"{ONE}Error: an unused mock\n{FAILED}", 1, "failed Error after one"),
        (None, f"running test x\n{PASSED}", 0, "nothing"),
        (None, f"running test x\nError: Cannot find module 'y'\n{FAILED}", 1, "Error"),
        (None, "Cannot find x (/srv/web/tests/x.test.cjs)\n", 1, "exit code 1"),
        ("abc123", ONE + WIRE + failure("abc123"), 1, "passed"),
        ("abc123", ONE + failure("one"), 1, "failed TypeError in one"),
        ("abc123", ONE + WIRE + PASSED, 0, "failed tampered"),
        ("abc123", ONE + PASSED, 0, "failed exit code 0 after one"),
        ("abc123", "running test x\n" + WIRE + failure("abc123"), 1, "nothing"),
    ],
)
def test_a_node_file_passes_only_if_it_has_tests_and_gets_through_them(tripwire, output, code, expected):
    run = FileRun("web/tests/x.test.cjs", "web/tests/x.test.cjs", tripwire and [], tripwire)
    reading = NODE.read(run, plain_output(output.encode()), code)
    otherwise = reading.load_error.cause if reading.load_error else "nothing"
    assert outcomes(reading).get(run.file, otherwise) == expected


def test_a_package_can_bring_a_reader(tmp_path, monkeypatch):
    (tmp_path / "ours-1.dist-info").mkdir()
    (tmp_path / "ours-1.dist-info/METADATA").write_text("Name: ours\nVersion: 1\n")
    (tmp_path / "ours-1.dist-info/entry_points.txt").write_text(
        "[fixmill.reports]\nours = our_reader:Reader\n"
    )
    (tmp_path / "our_reader.py").write_text("class Reader: mark = 'ours'\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert console_named("ours").mark == "ours"
