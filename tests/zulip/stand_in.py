"""A small project with Zulip's layout, provisioning entry points and runner output.

Its PostgreSQL, Redis, memcached and Node are Debian's. Its RabbitMQ is an init script that does nothing.
"""

import json
from datetime import UTC, datetime

from corpus.zulip import zulip_manifest
from tests.support.repos import Repo

PROVISION = """\
    #!/usr/bin/env bash
    set -e
    [ "$EUID" -ne 0 ] && [ -e .git ] || { echo "Not as root, and only in a clone." >&2; exit 1; }
    . tools/python-warnings.bash
    [ "$PYTHONWARNINGS" != error ] || { echo "A warning from setuptools stopped pip." >&2; exit 1; }
    if ! command -v node >/dev/null; then
        sudo apt-get update -qq
        sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \\
            python3-venv postgresql redis-server memcached nodejs
        printf '#!/bin/sh\\n[ $1 = start ] && touch /run/rabbit || rm /run/rabbit\\n' >/tmp/rabbit
        sudo install /tmp/rabbit /etc/init.d/rabbitmq-server
    fi
    [ -e .venv ] || python3 -m venv --without-pip .venv
    # Worse than Zulip's: it keeps a copy of the code, as installing a project does.
    sudo cp -r zerver/lib web /srv/
    exec .venv/bin/python3 tools/lib/provision_inner.py "$@"
"""
PROVISION_INNER = """\
    #!/usr/bin/env python3
    import os, subprocess, sys
    sys.path.insert(0, os.getcwd())
    import zerver.lib.timestamp
    from zerver.lib.test_fixtures import update_database

    assert sys.prefix == os.path.realpath(".venv")
    os.makedirs("var", exist_ok=True)
    subprocess.run(["tools/setup/emoji/build_emoji"], check=True)
    if "--build-release-tarball-only" not in sys.argv:
        assert os.path.exists("/run/rabbit"), "RabbitMQ is not running."
        if not os.path.exists("var/migration_status"):
            for command in ("create user zulip_test createdb", "create database template owner zulip_test"):
                subprocess.run(["sudo", "-i", "-u", "postgres", "psql", "-c", command], check=True)
        update_database()
"""
FIXTURES = """\
    import pathlib, subprocess

    def sql(text, database="copy"):
        command = ["psql", "-qAt", "-h", "localhost", "-c", text, database, "zulip_test"]
        return subprocess.check_output(command, text=True).strip()

    def update_database():
        status = pathlib.Path("var/migration_status")
        done = status.read_text().split() if status.exists() else []
        for path in sorted(pathlib.Path("zerver/migrations").glob("*.sql")):
            if path.name not in done:
                sql(path.read_text(), "template")
                done.append(path.name)
        status.write_text(" ".join(done))
"""
TEST_RUNNER = """\
    import unittest

    class Result(unittest.TextTestResult):
        addSuccess = unittest.TestResult.addSuccess
        addError = unittest.TestResult.addError
        addFailure = unittest.TestResult.addFailure

        def startTest(self, test):
            unittest.TestResult.startTest(self, test)
            self.stream.writeln("Running " + test.id())

        def addSkip(self, test, reason):
            unittest.TestResult.addSkip(self, test, reason)
            self.stream.writeln(f"** Skipping {test.id()}: {reason}")

    def has_failures(labels):
        loader = unittest.TestLoader()
        suite = loader.loadTestsFromNames(labels)
        if loader.errors:
            __import__(labels[0])
        return not unittest.TextTestRunner(resultclass=Result, verbosity=2).run(suite).wasSuccessful()
"""
TEST_BACKEND = """\
    #!/usr/bin/env python3
    import os, sys
    sys.path.insert(0, os.getcwd())
    from zerver.lib.test_fixtures import sql, update_database
    from zerver.lib.test_runner import has_failures

    assert sys.prefix == os.path.realpath(".venv") and sys.argv[1] == "--skip-provision-check"
    update_database()
    sql("create database copy template template", "postgres")
    print("-- Running tests in serial mode.", flush=True)
    try:
        sys.exit(has_failures(sys.argv[2:]))
    finally:
        sql("drop database copy", "postgres")
"""
TEST_JS = """\
    #!/usr/bin/env python3
    import os, subprocess, sys

    print("Starting node tests...")
    if subprocess.call(["node", "web/tests/lib/index.cjs", os.path.abspath(sys.argv[-1])]):
        print("\\n** Tests failed, PLEASE FIX! **\\n")
        sys.exit(1)
    print("\\n\\033[32mTest(s) passed. SUCCESS!\\033[0m")
"""
NODE_INDEX = """\
    require.extensions[".ts"] = require.extensions[".js"];
    const file = process.argv[2];
    const {suite} = require("./test.cjs");
    console.info("running test " + require("node:path").basename(file, ".test.cjs"));
    require(file);
    for (const [label, test] of suite) {
        console.info(" ".repeat(8) + "test: " + label);
        try {
            test();
        } catch (error) {
            console.info(`test failed: ${file} > ${label}`);
            throw error;
        }
    }
"""
TOPICS = """\
from zerver.lib.test_fixtures import sql

def names():
    return sql("select name from topics{} order by name").split()
"""
TOPIC_TESTS = """\
import subprocess
from unittest import TestCase

from zerver.lib import topics

class TopicTest(TestCase):
    def test_listed(self):
        self.assertIn("lunch", topics.names())

    def test_each_run_gets_a_fresh_redis(self):
        self.assertEqual(subprocess.check_output(["redis-cli", "incr", "runs"]), b"1\\n")
"""
PEOPLE_TESTS = """\
const assert = require("node:assert/strict");
const {run_test} = require("./lib/test.cjs");
const people = require("../src/people.ts");
run_test("one name", () => {
    assert.equal(people.initials("Cordelia"), "C");
});
"""
TIMESTAMP_TESTS = """\
from unittest import TestCase

from zerver.lib import timestamp

class TimestampTest(TestCase):
    def test_hours(self):
        self.assertEqual(timestamp.HOURS, {})
"""
START = {
    ".gitignore": "/var/\n/.venv\n/web/generated/\n__pycache__/\n",
    "version.py": "API_FEATURE_LEVEL = 1\nPROVISION_VERSION = (370, 0)\n",
    "uv.lock": "version = 1\n",
    "scripts/lib/zulip_tools.py": "",
    "tools/provision": PROVISION,
    "tools/python-warnings.bash": "export PYTHONWARNINGS=error\n",
    "tools/lib/provision_inner.py": PROVISION_INNER,
    "tools/setup/emoji/build_emoji": "#!/bin/sh\nmkdir -p web/generated\n",
    "tools/setup/build_pygments_data": "#!/bin/sh\necho {} >web/generated/pygments_data.json\n",
    "tools/test-backend": TEST_BACKEND,
    "tools/test-js-with-node": TEST_JS,
    "zerver/__init__.py": "",
    "zerver/lib/test_fixtures.py": FIXTURES,
    "zerver/lib/test_runner.py": TEST_RUNNER,
    "zerver/lib/timestamp.py": "HOURS = 12\n",
    "zerver/lib/topics.py": TOPICS.format(""),
    "zerver/migrations/0001.sql": "create table topics as select unnest(array['lunch', 'old']) as name",
    "zerver/tests/test_timestamp.py": TIMESTAMP_TESTS.format(12),
    "zerver/tests/test_topics.py": TOPIC_TESTS,
    "web/src/people.ts": "exports.initials = (name) => name[0];\n",
    "web/tests/lib/index.cjs": NODE_INDEX,
    "web/tests/lib/test.cjs": "exports.suite = [];\nexports.run_test = (...all) => exports.suite.push(all);",
    "web/tests/people.test.cjs": PEOPLE_TESTS,
}
BACKEND_GOLD = {
    "zerver/lib/topics.py": TOPICS.format(" where not archived"),
    "zerver/migrations/0002.sql": "alter table topics add archived bool;\n"
    "update topics set archived = name = 'old'",
}
BACKEND_TARGET = "zerver.tests.test_topics.TopicTest.test_archived"
ISSUES = {
    101: "The list of topics still shows the one called old, which was archived long ago and should be gone.",
    102: "Someone with two names is shown by one initial only, where each name should give its first letter.",
    104: "The day has too few hours in it on the planet to which we have moved; it should have thirty.",
}


class StandIn:
    """Two fixes that a manifest lists, and a later one for mining to find."""

    def __init__(self, path):
        repo = self.repo = Repo(path, start=datetime(2026, 8, 1, tzinfo=UTC))
        self.first = repo.commit("Start", START)
        version = "API_FEATURE_LEVEL = {}\nPROVISION_VERSION = (370, 1)  # bumped\n"
        self.upgrade = repo.commit("Upgrade", {"version.py": version.format(1), "uv.lock": "version = 2\n"})
        # Of the same size as before, so bytecode left by provisioning would pass for this file's.
        repo.commit("Count hours", self._hours(24) | {"version.py": version.format(2)})
        archived = "\n    def test_archived(self):\n        self.assertNotIn('old', topics.names())\n"
        both = 'run_test("two", () => {\n    assert.equal(people.initials("King Hamlet"), "KH");\n});\n'
        web = {
            "web/src/people.ts": 'exports.initials = (name) => name.replace(/\\B\\w| /g, "");\n',
            "web/tests/people.test.cjs": PEOPLE_TESTS + both,
        }
        self.entries = [
            self._fix(
                "topics: Hide archived ones.\n\nFixes #101.",
                BACKEND_GOLD | {"zerver/tests/test_topics.py": TOPIC_TESTS + archived},
                issues=[101],
                language="python",
                fail_to_pass=[BACKEND_TARGET, "zerver.tests.test_topics.TopicTest.test_listed"],
                pass_to_pass=["zerver.tests.test_timestamp"],
            ),
            self._fix(
                "people: Use each name.\n\nFixes: #102",
                web,
                issues=[102],
                language="web",
                tags=["common-set"],
                fail_to_pass=["web/tests/people.test.cjs"],
            ),
        ]
        repo.clock = datetime(2026, 9, 1, tzinfo=UTC)
        repo.commit("timestamp: Add an hour.\n\nFixes part of #103.", self._hours(25))
        repo.commit("timestamp: Move planet.\n\nFixes #104.", self._hours(30))

    def _hours(self, hours):
        tests = TIMESTAMP_TESTS.format(hours)
        return {"zerver/lib/timestamp.py": f"HOURS = {hours}\n", "zerver/tests/test_timestamp.py": tests}

    def _fix(self, message, files, **facts):
        base = self.repo.git("rev-parse", "HEAD")
        fix = self.repo.commit(message, files)
        return {"fix_commit": fix, "base_commit": base, "date": str(self.repo.clock.date()), **facts}

    def manifest(self):
        """The bundled one, with these tasks."""
        return json.loads(zulip_manifest().as_json()) | {"tasks": self.entries}
