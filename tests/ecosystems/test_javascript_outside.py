"""Dependencies that need a host outside the registries."""

import io
import json
import shlex
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from env_recipes.causes import LEFT_OUT, unreachable_dependency
from env_recipes.ecosystems.javascript import outside
from env_recipes.ecosystems.javascript.managers import Manager
from env_recipes.ecosystems.javascript.recipe import RECIPE
from env_recipes.ecosystems.javascript.steps import resolve_question
from env_recipes.recipe import BuildProblem
from tests.ecosystems.test_javascript_recipe import JEST, LOCK, subject
from tests.support.javascript import build

FORK = "github:ann/pad#v1"
TARBALL = "https://codeload.github.com/ann/pad/tar.gz/0a1b"


@pytest.mark.parametrize(
    ("wanted", "place"),
    [
        *((each, "github.com/ann/pad") for each in (FORK, TARBALL, "ann/pad", "github.com/ann/pad/0a1b")),
        ("git+ssh://git@git.example:2222/ann/pad.git#0a1b", "git.example/ann/pad"),
        ("git@git.example:ann/pad.git", "git.example/ann/pad"),
        ("https://ann:hush@cdn.example/pad.tgz", "cdn.example/pad.tgz"),
        *((each, "") for each in ("^1.0.0", "npm:@ann/pad@1", "file:libs/pad", "../pad", "1.0.0(@a/b@2)")),
    ],
)
def test_a_place_is_known_however_it_is_spelled(wanted, place):
    assert outside.place_of(wanted) == place


@pytest.mark.parametrize(
    ("lock", "text"),
    [
        ("yarn.lock", 'app@1:\n  dependencies:\n    pad "{}"\nother@1:\n  dependencies:\n    pad "^2.5"\n'),
        (
            "pnpm-lock.yaml",
            "snapshots: {{a: {{dependencies: {{pad: '{}'}}}}, b: {{dependencies: {{pad: ^2.5}}}}}}",
        ),
        (
            "package-lock.json",
            '{{"packages": {{"a": {{"dependencies": {{"pad": "{0}"}}}},'
            '"node_modules/pad": {{"resolved": "{0}"}}, "b": {{"dependencies": {{"pad": "^2.5"}}}}}}}}',
        ),
    ],
)
def test_what_a_dependency_needs_from_git_is_left_out_and_a_release_of_that_name_stays(lock, text):
    files = {lock: text.format(FORK)}
    found = outside.places(files)
    assert found == {"pad": "github.com/ann/pad"}
    rest = outside.without(files, found)[lock]
    assert FORK not in rest
    assert "^2.5" in rest


@pytest.mark.parametrize(
    ("repairs", "trouble", "rung"),
    [
        (
            [],
            BuildProblem("build", "getaddrinfo EAI_AGAIN codeload.github.com", "install"),
            "without:github.com",
        ),
        ([], BuildProblem("build", f"error 404 {TARBALL}", "install"), "without:github.com/ann/pad"),
        (
            [],
            BuildProblem("build", f"npm warn skipping check of {TARBALL}\nerror 404 a", "install"),
            "ignore-lock",
        ),
        (["without:github.com"], BuildProblem("tests", "Cannot find module 'pad/left'"), None),
        (["without:github.com"], BuildProblem("tests", "Cannot find module 'padding'"), "add:padding"),
        (
            ["install-scripts"],
            BuildProblem(
                "tests", LEFT_OUT.format(name="a", host="b") + "\nno bindings file node_modules/a/a.node"
            ),
            "compiler",
        ),
    ],
)
def test_the_ladder_does_without_what_cannot_be_fetched(repairs, trouble, rung):
    fix = subject({"package.json": JEST | {"dependencies": {"pad": FORK}}, "package-lock.json": LOCK})
    assert RECIPE.next_repair(fix, repairs, trouble) == rung


def packed(**manifest):
    data, archive = json.dumps({"version": "1.0.0", **manifest}).encode(), io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        entry = tarfile.TarInfo("package/package.json")
        entry.size = len(data)
        tar.addfile(entry, io.BytesIO(data))
    return archive.getvalue()


@pytest.fixture
def host():
    """Its address, and its files by path. It forbids all others."""
    files = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = files.get(self.path, b"")
            self.send_response(200 if body else 403)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", files
        server.shutdown()


@pytest.mark.parametrize(
    "manager",
    [Manager("npm"), Manager("pnpm", "9.15.9", "pnpm-lock.yaml"), Manager("yarn", "1.22.22", "yarn.lock")],
    ids=lambda manager: manager.name,
)
def test_only_the_tests_that_need_an_unreachable_dependency_fail_and_they_name_it(
    builder, any_sandbox, tmp_path, host, manager
):
    if any_sandbox == "docker":
        pytest.skip("A container has a loopback of its own.")
    address, served = host
    download = f"fetch('{address}/tool').then((got) => {{ throw `HTTP ${{got.status}} from ${{got.url}}` }})"
    served["/pad.tgz"] = packed(name="pad")
    served["/tool.tgz"] = packed(name="tool", scripts={"postinstall": f"node -e {shlex.quote(download)}"})
    wanted = {name: f"{address}/{name}.tgz" for name in ("pad", "tool")}
    manifest = json.dumps({"scripts": {"test": "node --test"}, "dependencies": wanted})
    inputs = {"package.json": manifest, **({"yarn.lock": ""} if manager.name == "yarn" else {})}
    lock = builder.ask(resolve_question(["nodejs=22"], manager, inputs, None))["lock"].decode()
    del served["/pad.tgz"]

    needs = {"none": "node:fs", "pad": "pad", "tool": "tool/binary.node"}
    tests = {
        f"{name}.test.js": f"require('{each}'); require('node:test')('a')" for name, each in needs.items()
    }
    files = {"package.json": manifest, manager.lock: lock, ".nvmrc": "22", **tests}
    built = build(builder, tmp_path, files, "none.test.js", ["install-scripts", "without:127.0.0.1/pad.tgz"])
    reports = [built.run([test], before=built.place.steps.before_tests) for test in tests]
    assert reports[0].passed("none.test.js > a")
    assert [unreachable_dependency(report.outcome.log, "") for report in reports] == [
        "",
        *(f"the dependency {name} could not be fetched from 127.0.0.1" for name in ("pad", "tool")),
    ]
