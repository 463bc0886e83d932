"""Gradle projects in Kotlin, on an old Gradle, and with a plug-in that is out of reach."""

import platform
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from env_recipes.toolchains import Toolchains
from fixmill.config import SandboxSettings
from fixmill.folders import cache_folder
from tests.support.gradle import wrapper
from tests.support.repos import Repo
from tests.support.tally import bench_of

pytestmark = pytest.mark.slow

SOURCE, TEST = "src/main/java/Tally.java", "src/test/java/TallyTest.java"
CODE = "class Tally { static int add(int a, int b) { return a - b; } }\n"


def bench_with(folder, sandbox, files, source, tests, **more):
    repo = Repo(folder / "project", start=datetime(2019, 1, 6, tzinfo=UTC))
    repo.commit("Start", files)
    repo.commit("Mend it\n\nFixes #1", {source: files[source].replace("a - b", "a + b"), **tests})
    return bench_of(repo, sandbox, **more)


@pytest.mark.matrix
def test_kotlin_on_gradle_9(tmp_path, any_sandbox):
    script = """
    plugins { kotlin("jvm") version "2.2.20" }
    repositories { mavenCentral() }
    kotlin { jvmToolchain(17) }
    dependencies { testImplementation(kotlin("test")) }
    tasks.test { useJUnitPlatform() }
    """
    tests = """package org.tally
import kotlin.test.*
class Sums { @Test fun `adds (small) numbers`() { assertEquals(3, add(1, 2)) } }
"""
    source = "src/main/kotlin/Tally.kt"
    files = {"build.gradle.kts": script, source: "package org.tally\nfun add(a: Int, b: Int) = a - b\n"}
    fixmill = bench_with(
        tmp_path, any_sandbox, files | wrapper("9.3.1"), source, {"src/test/kotlin/TallyTest.kt": tests}
    )
    task = fixmill.tasks()[1]
    assert (task["status"], task["fail_to_pass"]) == ("validated", ["org.tally.Sums#adds (small) numbers"])


@pytest.mark.matrix
def test_junit_4_on_gradle_5_with_a_class_that_fails_whole_and_a_test_that_ends_the_jvm(
    tmp_path, any_sandbox
):
    script = (
        "apply plugin: 'java'\nrepositories { jcenter() }\ndependencies { testCompile 'junit:junit:4.12' }"
    )
    tests = """import org.junit.*;
    public class TallyTest {
        @BeforeClass public static void check() { Assert.assertEquals(3, Tally.add(1, 2)); }
        @Test public void sum() {}
        @Test public void exits() throws Exception { Thread.sleep(1000); System.exit(0); }
    }"""
    files = {"build.gradle": script, SOURCE: CODE, **wrapper("5.6.4")}
    task = bench_with(tmp_path, any_sandbox, files, SOURCE, {TEST: tests}).tasks()[1]
    assert (task["fail_to_pass"], list(task["set_aside"])) == (["TallyTest#sum"], ["TallyTest#exits"])


def test_a_plug_in_that_only_the_portal_has_is_named(tmp_path, any_sandbox, monkeypatch):
    asked = []

    class EmptyMirrorAndClosedProxy(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(403 if self.command == "CONNECT" else 404)

        do_HEAD = do_CONNECT = do_GET

    # Downloaded before the proxy shuts everything out.
    toolchains = Toolchains(cache_folder(), platform.machine(), SandboxSettings().conda_channel)
    toolchains.prefix(["openjdk=17", "gradle=8.9.0"])
    script = "plugins { id 'example.absent' version '1.0' }\nsourceCompatibility = 17\n"
    files = {"build.gradle": script, SOURCE: CODE, **wrapper("8.9")}
    with ThreadingHTTPServer(("127.0.0.1", 0), EmptyMirrorAndClosedProxy) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        for name, value in {
            "MAVEN_MIRROR_URL": address,
            "HTTPS_PROXY": address,
            "NO_PROXY": "127.0.0.1",
        }.items():
            monkeypatch.setenv(name, value)
        task = bench_with(tmp_path, any_sandbox, files, SOURCE, {TEST: "@Test"}, code=3).tasks()[1]
        server.shutdown()
    assert task["reason"] == "unreachable_dependency"
    assert "example.absent (a plug-in) could not be fetched from plugins.gradle.org" in task["detail"]
    assert asked[0].startswith("/example/absent/") and asked[-1] == "plugins.gradle.org:443"
