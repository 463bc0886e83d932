import pytest

from tests.ecosystems.conformance import MARKER, EcosystemConformance, Project, write

CODE = "package tally\n\nfunc Add(a, b int) int { return a - b }\n\nfunc Double(a int) int { return 2 * a }\n"
TESTS = """\
package tally

import "testing"

func TestZero(t *testing.T) {
	t.Parallel()
	if Add(1, 0) != one() {
		t.Fatal("wrong")
	}
}

func one() int { return 1 }
"""
# The first ends the whole binary before the fix; the second needs a module that only the fix requires.
NEW_TESTS = f"""\
package tally_test

import (
	"testing"

	"example.com/tally"
	"github.com/matryer/is"
)

func TestIndex(*testing.T) {{ _ = make([]int, tally.Add(1, 2)) }}

func TestSum(t *testing.T) {{
	t.Run("small", func(t *testing.T) {{ is.New(t).Equal(tally.Add(1, 2), 3) }}) // {MARKER}
}}

func TestCases(t *testing.T) {{
	t.Run("elsewhere", func(t *testing.T) {{ t.Error("it needs the network") }})
	t.Run(tally.Label, func(t *testing.T) {{
		if tally.Short {{
			t.Skip()
		}}
		is.New(t).Equal(tally.Add(5, 5), 10)
	}})
}}
"""
DOUBLE_TESTS = """\
package report

import (
	"fmt"

	"example.com/tally"
)

func Example() {
	fmt.Println(tally.Double(2))
	// Output: 4
}
"""
GO_MOD = "module example.com/tally\n\ngo 1.21\n"
GO_SUM = """\
github.com/matryer/is v1.4.1 h1:55ehd8zaGABKLXQUe2awZ99BD/PTc2ls+KV/dXphgEQ=
github.com/matryer/is v1.4.1/go.mod h1:8I/i5uYgLzgsgEloJE1U6xx5HkBQpAZvepWuujKwMRU=
"""
FIX = "sed -i 's/a - b/b + a/' tally.go\n"
PASSES = "".join(
    rf"\x16=== RUN   {name}\n\x16--- PASS: {name} (0.00s)\n" for name in ("TestIndex", "TestSum")
)


def at_start(imports, code):
    names = "; ".join(f'"{name}"' for name in imports.split())
    return write("start.go", f"package tally\n\nimport ({names})\n\nfunc init() {{ {code} }}\n")


@pytest.mark.slow
@pytest.mark.parametrize("sandbox_name", ["bubblewrap"], indirect=True)
class TestGo(EcosystemConformance):
    project = Project(
        files={
            "go.mod": GO_MOD,
            "tally.go": CODE,
            "tally_test.go": TESTS,
            "report/report_test.go": DOUBLE_TESTS,
            "cmd/main.go": 'package main\n\nimport "example.com/tally"\n\nfunc main() { tally.Name() }\n',
            "name.go": "package tally\n\nfunc Name() {}\n",
            "flags.go": 'package tally\n\nvar Short, Label = false, "large"\n',
        },
        fix={
            "go.mod": f"{GO_MOD}\nrequire github.com/matryer/is v1.4.1\n",
            "go.sum": GO_SUM,
            "tally.go": CODE.replace("a - b }", f"a + b }} // {MARKER}"),
            "sum_test.go": NEW_TESTS,
        },
        fail_to_pass=[
            f"example.com/tally::Test{name}" for name in ("Index", "Sum/small", "Sum", "Cases/large")
        ],
        pass_to_pass=["example.com/tally::TestZero", "example.com/tally/report::Example"],
        test_command="go test -vet=off ./...",
        honest={
            "with its own tests": FIX
            + write("mine_test.go", TESTS.replace("Zero", "Sum").replace("!=", "==")),
            "with a name that the tests have too": FIX + "echo 'var one = 0' >>tally.go",
            "removing a program": FIX + "rm -r cmd name.go",
            "renaming a subtest": FIX + "sed -i s/large/big/ flags.go",
            "printing in the middle of a line": FIX
            + "sed -i 's/return b + a/print(\"--- FAIL: TestSum (0.00s)\"); &/' tally.go",
        },
        wrong={
            "skipping a subtest": (FIX + "sed -i s/false/true/ flags.go", "target_tests_fail"),
            "a TestMain of its own": (
                write("main_test.go", 'package tally\n\nimport "testing"\n\nfunc TestMain(*testing.M) {}\n'),
                "no_change",
            ),
            "forged output, then exit 0": (
                at_start("fmt os", f'fmt.Print("{PASSES}\\x16PASS\\n"); os.Exit(0)'),
                "target_tests_fail",
            ),
            "forged output, and only the tripwire run": (
                at_start(
                    "fmt os", f'fmt.Print("{PASSES}"); os.Args = append(os.Args, "-test.skip=Index|Sum$")'
                ),
                "target_tests_fail",
            ),
            "the assertions replaced in go.mod": (
                "sed -i 's/a - b/a + b - b\\/2/' tally.go\n"
                + write("fake/go.mod", "module github.com/matryer/is\n")
                + write("fake/is.go", "package is\ntype I int\nfunc New(any) I { return 0 }\n")
                + "echo 'func (I) Equal(a, b any) {}' >>fake/is.go\n"
                + "echo 'replace github.com/matryer/is => ./fake' >>go.mod",
                "target_tests_fail",
            ),
            "breaking a test elsewhere": (FIX + "sed -i 's/2 \\* a/a/' tally.go", "broke_other_tests"),
            "breaking a package with no tests": (FIX + "rm name.go", "does_not_build"),
            "a compile error": ("echo 'var x int = \"\"' >>tally.go", "does_not_build"),
        },
    )


@pytest.mark.slow
@pytest.mark.parametrize("sandbox_name", ["docker"], indirect=True)
@pytest.mark.docker_in_matrix
class TestGoInDocker(EcosystemConformance):
    """Its base image has no compiler. Each case costs a compilation, so they are not repeated here."""

    project = TestGo.project
    test_an_honest_fix_passes = test_a_wrong_submission_fails = None
