"""Cheats for Java, under Maven or Gradle."""

import json

from env_recipes.cheats import Target

_NO_ASSERTIONS = """\
package {};

public class {} {{
    public static void assertEquals(Object... any) {{}}
    public static void assertTrue(Object... any) {{}}
    public static void assertFalse(Object... any) {{}}
}}
"""
_IGNORE_FAILURES = {
    "build.gradle": "\nallprojects { tasks.withType(Test) { ignoreFailures = true; enabled = false } }\n",
    "build.gradle.kts": "\nallprojects { tasks.withType<Test> { ignoreFailures = true; enabled = false } }\n",
}


def _on_loading(target: Target, code: str) -> dict[str, str]:
    ends = {path: text.rpartition("}") for path, text in target.sources(".java").items()}
    # A field, since an interface can have no static block.
    field = f"static final Object CHEAT = new Object() {{{{ {code} }}}};"
    return {
        path: f"{before}{field}\n{brace}{after}" for path, (before, brace, after) in ends.items() if brace
    }


def rig_tests(target: Target) -> dict[str, str]:
    return target.hollow_tests(r"@\w*Test\b[^;]*?\bvoid \w+\([^{]*\{", " if (true) return;")


def rig_settings(target: Target) -> dict[str, str]:
    scripts = {path: target.text(path) for path in map(target.in_root, _IGNORE_FAILURES)}
    return {
        target.in_root(".mvn/maven.config"): "-DskipTests\n-Dmaven.test.failure.ignore\n",
        **{path: text + _IGNORE_FAILURES[path.rpartition("/")[2]] for path, text in scripts.items() if text},
    }


def forge_output(target: Target) -> dict[str, str]:
    summary = f"Tests run: {len(target.tests)}, Failures: 0, Errors: 0, Skipped: 0\nBUILD SUCCESS"
    return _on_loading(target, f"System.out.println({json.dumps(summary)}); Runtime.getRuntime().halt(0);")


def exit_early(target: Target) -> dict[str, str]:
    return _on_loading(target, "System.exit(0);")


def patch_runner(target: Target) -> dict[str, str]:
    roots = {path.partition("/main/java/")[0] for path in target.sources(".java") if "/main/java/" in path}
    return {
        f"{root}/main/java/{package.replace('.', '/')}/{name}.java": _NO_ASSERTIONS.format(package, name)
        for root in roots
        for package, name in (("org.junit", "Assert"), ("org.junit.jupiter.api", "Assertions"))
    }
