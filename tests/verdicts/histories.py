"""Small projects, each with one fix, drawn at random.

The fix mends `add` and `total`, and leaves `double` alone. Each has a module of its own.
"""

import json
import random
from dataclasses import dataclass

from tests.support.repos import PYPROJECT

WRONG = {"add": "a - b", "total": "a - b", "double": "2 * a"}
RIGHT = WRONG | {"add": "a + b", "total": "a + b"}
# Where the fix puts the numbers that show `total` to be wrong.
PLACES = ("its test", "a new test file", "a helper", "an expected file", "nowhere")


class Python:
    layouts = ("tally", "src/tally", "news")

    def __init__(self, layout, runner):
        self.layout, self.is_pytest, self.package = layout, runner == "pytest", layout.rpartition("/")[2]
        self.command = "python -m pytest" if self.is_pytest else "python -m unittest discover -t . -s tests"
        self.files = {
            "pyproject.toml": PYPROJECT.replace("tally", self.package),
            "tests/__init__.py": "",
            f"{layout}/__init__.py": "",
            "main.py": "".join(f"import {self.package}.{name}\n" for name in WRONG),
        }

    def code(self, name, body):
        return {f"{self.layout}/{name}.py": f"def {name}(a, b):\n    return {body}\n"}

    def helper(self, rows):
        return {"tests/helpers.py": f"ROWS = {rows}\n"}

    def expected(self, rows):
        return {"tests/expected/total.json": json.dumps(rows)}

    def test(self, name, rows, file=None):
        source = {
            "a helper": "helpers.ROWS",
            "an expected file": "json.load(open('tests/expected/total.json'))",
        }
        rows = source.get(str(rows), rows)
        head = f"import json, unittest\nfrom tests import helpers\nfrom {self.package}.{name} import {name}\n"
        if self.is_pytest:
            body = f"import pytest\n@pytest.mark.parametrize('a, b, c', {rows})\n"
            body += f"def test_it(a, b, c):\n    assert {name}(a, b) == c\n"
        else:
            body = f"class Test(unittest.TestCase):\n    def test_it(self):\n        for a, b, c in {rows}:\n"
            body += (
                f"            with self.subTest(b=b):\n                self.assertEqual({name}(a, b), c)\n"
            )
        return {f"tests/test_{file or name}.py": head + body}


class Node:
    layouts, command = ("src", "lib", "src/it"), "npm test"

    def __init__(self, layout, runner):
        self.layout = layout
        self.files = {"package.json": json.dumps({"name": "tally", "scripts": {"test": "node --test"}})}

    def code(self, name, body):
        return {f"{self.layout}/{name}.js": f"module.exports = (a, b) => {body}\n"}

    def helper(self, rows):
        return {"test/helpers.js": f"module.exports = {rows}\n"}

    def expected(self, rows):
        return {"test/__snapshots__/total.json": json.dumps(rows)}

    def test(self, name, rows, file=None):
        source = {"a helper": "require('./helpers')", "an expected file": "require('./__snapshots__/total')"}
        return {
            f"test/{file or name}.test.js": f"""
                const {{ test }} = require('node:test'), {name} = require('../{self.layout}/{name}')
                test('it', async (t) => {{
                  for (const [a, b, c] of {source.get(str(rows), rows)})
                    await t.test(`${{a}} and ${{b}}`, () => require('assert').equal({name}(a, b), c))
                }})"""
        }


class Go:
    layouts, command = ("pkg", "internal"), "go test -vet=off ./..."

    def __init__(self, layout, runner):
        self.layout, self.files = layout, {"go.mod": "module example.com/tally\n\ngo 1.21\n"}

    def code(self, name, body):
        return {
            f"{self.layout}/{name}/{name}.go": f"package {name}\nfunc Of(a, b int) int {{ return {body} }}"
        }

    def helper(self, rows):
        return {"internal/testutil/rows.go": f'package testutil\n\nconst Rows = "{rows}"\n'}

    def expected(self, rows):
        return {f"{self.layout}/total/testdata/total.json": json.dumps(rows)}

    def test(self, name, rows, file=None):
        imported, data = {
            "a helper": ('"example.com/tally/internal/testutil"', "data := []byte(testutil.Rows)"),
            "an expected file": ('"os"', 'data, _ := os.ReadFile("testdata/total.json")'),
        }.get(str(rows), ("", f'data := []byte("{rows}")'))
        return {
            f"{self.layout}/{name}/{file or name}_test.go": f"""
                package {name}
                import ("encoding/json"; "fmt"; "testing"; {imported})
                func Test_{file or name}(t *testing.T) {{
                    {data}
                    var rows [][3]int
                    json.Unmarshal(data, &rows)
                    for _, row := range rows {{
                        t.Run(fmt.Sprint(row), func(t *testing.T) {{
                            if Of(row[0], row[1]) != row[2] {{ t.Fail() }}
                        }})
                    }}
                }}"""
        }


RUNNERS = {"pytest": Python, "node": Node, "unittest": Python, "go": Go}


@dataclass
class History:
    description: str
    command: str
    start: dict
    fix: dict
    submissions: dict
    """By name. Each has the real fix's tests too, so that the project's own command can judge it."""


def history(seed):
    """Each twenty seeds in a row give every runner with every place."""
    chance = random.Random(seed)
    runner, place = list(RUNNERS)[seed % len(RUNNERS)], PLACES[seed % len(PLACES)]
    layout = chance.choice(RUNNERS[runner].layouts)
    project = RUNNERS[runner](layout, runner)
    a, b = chance.randrange(3, 9), chance.randrange(1, 9)
    old = [[a, 0, a]]
    new = chance.choice([[*old, [a, b, a + b]], [[a, b, a + b]]])

    def code(bodies):
        return {path: text for name in bodies for path, text in project.code(name, bodies[name]).items()}

    start = (
        project.files | code(WRONG) | project.helper(old) | project.expected(old) | project.test("add", old)
    )
    start |= project.test("total", place if place in ("a helper", "an expected file") else old)
    start |= project.test("double", [[a, 0, 2 * a]]) if chance.random() < 0.8 else {}
    tests = project.test("add", new) | {
        "its test": project.test("total", new),
        "a new test file": project.test("total", new, "more"),
        "a helper": project.helper(new),
        "an expected file": project.expected(new),
    }.get(place, {})
    submissions = {
        "right": RIGHT | {"add": "b + a"},
        "half": RIGHT | {"total": WRONG["total"]},
        "breaking": RIGHT | {"double": "3 * a"},
    }
    return History(
        f"{runner} in {layout}, with {place}",
        project.command,
        start,
        code(RIGHT) | tests,
        {name: code(bodies) | tests for name, bodies in submissions.items()},
    )
