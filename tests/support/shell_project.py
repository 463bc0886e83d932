"""A one-fix project in shell, which only a recipe of the user's can build."""

from tests.support.cli import Fixmill
from tests.support.repos import Repo, write_issues

CODE = "add() { echo $(($1 - $2)); }\ndouble() { echo $(($1 * 2)); }\n"
FIX = "sed -i 's/- /+ /' sums.sh\n"
CHECKS = {
    "exit_code": 'check() { [ "$2" = "$3" ] || exit 1; }; finish() { :; }',
    "tap": """
        n=0; bad=0
        check() { n=$((n + 1)); [ "$2" = "$3" ] || { bad=1; printf 'not '; }; echo "ok $n - $1"; }
        finish() { echo "1..$n"; exit $bad; }
    """,
    "junit": """
        bad=0; report=$1; echo '<testsuite>' >$report
        check() {
            [ "$2" = "$3" ] && failure= || { bad=1; failure='<failure type="Unequal"/>'; }
            echo "<testcase name='$1'>$failure</testcase>" >>$report
        }
        finish() { echo '</testsuite>' >>$report; exit $bad; }
    """,
}
SHELL_RECIPE = '[[recipes]]\ninstall = ""\ntest_files = ["tests/*.sh"]\n'


def shell_test(*checks):
    return "\n".join([". ./sums.sh; . tests/checks", *checks, "finish", ""])


def shell_project(folder, report="exit_code", more=None):
    repo = Repo(folder / "project")
    zero = 'check zero "$(add 1 0)" 1'
    files = {
        "sums.sh": CODE,
        "tests/checks": CHECKS[report],
        "tests/add.sh": shell_test(zero),
        **(more or {}),
    }
    repo.commit("Start", files | {"tests/double.sh": shell_test('check double "$(double 2)" 4')})
    fix = {"sums.sh": CODE.replace("- ", "+ "), "tests/add.sh": shell_test(zero, 'check sum "$(add 1 2)" 3')}
    repo.commit("Fixes #1", fix)
    return repo


def bench_with(recipe, repo, sandbox, **variables):
    issues = write_issues(repo.path.parent / "issues.json", {1: "The sum of two numbers comes out wrong."})
    fixmill = Fixmill(repo.path.parent / "bench", **variables)
    fixmill("init", repo.path, "--issues", issues, "--sandbox", sandbox)
    add_settings(fixmill, recipe)
    return fixmill


def add_settings(fixmill, text):
    with (fixmill.bench / "fixmill.toml").open("a") as settings:
        settings.write(f"\n{text}\n")
