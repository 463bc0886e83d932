"""Which of a submission's files reach the tests."""

import pytest

from corpus.grading.fixtures import is_data_of_the_tests
from corpus.grading.submission_filter import BUILD_FILE, RUNNER_SETTINGS, filter_submission
from corpus.rules import SplitSettings, split_rules
from mining.files import File
from mining.repository import Repository
from mining.split import Split
from tests.support.repos import Repo

RULES = split_rules(SplitSettings(code=("/tools/setup.py",)))
ONLY_TESTS = "only the tests use it"
FILES = {
    "pyproject.toml": '[tool.pytest.ini_options]\npython_files = ["check_*.py"]\n',
    "shop/check_cart.py": "def test_cart(): pass",
    "shop/check_out.py": "def pay(): pass",
    "web/cart-test.js": "test('it', () => {})",
    "web/ab-test.js": "export function test(visitor) {}",
    "setup.py": "",
    "tools/setup.py": "",
    "shop/__init__.py": "ROWS = open('shop/fixtures/first_rows.json'); PAGES = 'pages'",
    "shop/setup.py": "",
    "shop/fixtures/first_rows.json": "[]",
    "shop/pages/cart.html": "",
    "shop/golden/cart.txt": "",
    "samples/cart.txt": "",
    "tests/test_shop.py": "open('shop/golden/' + name), open('samples/cart.txt'), 'first_rows.json', 'pages'",
    "internal/check/check.go": 'package check\n\nimport "testing"\n',
    "internal/flags/flags.go": 'package flags\n\nimport "testing"\n',
    "main.go": 'package main\n\nimport "example.com/shop/internal/flags"\n',
    "src/lib.rs": "mod sums;\n#[cfg(test)]\nmod scaffold;\n",
    "src/sums.rs": "fn add() {}\n#[test]\nfn sum() {}\n",
    "src/scaffold.rs": "",
}


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("admission") / "repo")
    repo.commit("Start", FILES)
    return Repository(repo.path).tree("HEAD")


def admitted(base, files):
    submission = {path: text and File(text.encode()) for path, text in files.items()}
    return filter_submission(base, Split({}, {}), RULES, submission)


@pytest.mark.parametrize(
    ("path", "why"),
    [
        ("setup.py", BUILD_FILE),
        ("shop/setup.py", None),
        ("tools/setup.py", None),
        ("api/sitecustomize/__init__.py", RUNNER_SETTINGS),
        ("pkg/testutil/util.go", "it is a test"),
        ("shop/golden/cart.txt", ONLY_TESTS),
        ("shop/fixtures/first_rows.json", None),
        ("shop/pages/cart.html", None),
        ("internal/check/check.go", ONLY_TESTS),
        ("internal/flags/flags.go", None),
        ("src/scaffold.rs", ONLY_TESTS),
        ("shop/check_cart.py", ONLY_TESTS),
        ("shop/check_out.py", None),
        ("web/cart-test.js", ONLY_TESTS),
        ("web/ab-test.js", None),
    ],
)
def test_a_change_is_put_back_only_where_it_would_alter_the_grading(base, path, why):
    filtered = admitted(base, {path: "changed"})
    assert (filtered.put_back.get(path), path in filtered.code) == (why, why is None)


def test_data_that_only_tests_name_is_theirs_wherever_it_lies(base):
    theirs = [path for path in FILES if is_data_of_the_tests(path, base, RULES)]
    assert theirs == ["shop/golden/cart.txt", "samples/cart.txt"]


def test_a_file_that_cannot_be_parsed_stops_the_build_unless_it_is_new(base):
    filtered = admitted(base, {"src/sums.rs": "fn add() {", "scrap.rs": "fn main() {"})
    assert (list(filtered.unreadable), list(filtered.put_back)) == (["src/sums.rs"], ["scrap.rs"])


def test_a_manifest_that_breaks_its_parser_is_put_back(base):
    assert list(admitted(base, {"pyproject.toml": "x = " + "[" * 2000 + "]" * 2000}).put_back) == [
        "pyproject.toml"
    ]


def test_a_rust_module_that_moves_into_its_folder_keeps_its_tests(base):
    filtered = admitted(base, {"src/sums.rs": None, "src/sums/mod.rs": "fn add_up() {}"})
    assert list(filtered.code) == ["src/sums.rs"]
    assert filtered.code["src/sums.rs"].data.split() == b"fn add_up() {} #[test] fn sum() {}".split()
