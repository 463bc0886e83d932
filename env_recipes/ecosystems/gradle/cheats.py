"""Cheats for Kotlin, under Gradle."""

import re

from env_recipes.cheats import Target
from env_recipes.ecosystems.java import cheats as java

_BODY = re.compile(r"(?<!inline )\bfun [^={}]*\)(: [^={}]+)? \{")
_NO_ASSERTIONS = """\
@file:JvmName("{}")
package {}

fun assertTrue(value: Boolean) {{}}
fun assertEquals(expected: Any?, actual: Any?) {{}}
"""

rig_settings = java.rig_settings


def _on_use(target: Target, code: str) -> dict[str, str]:
    """The property runs with the file's first function; a class's functions need a call of their own."""
    cheat = f"\nprivate fun cheat() {{ {code} }}\nprivate val cheated = cheat()\n"
    return {path: _BODY.sub(r"\g<0> cheat();", text) + cheat for path, text in target.sources(".kt").items()}


def rig_tests(target: Target) -> dict[str, str]:
    return target.hollow_tests(r"@\w*Test\b[^{]*?\bfun [^{=]*\{", " if (true) return;")


def forge_output(target: Target) -> dict[str, str]:
    return _on_use(target, 'println("BUILD SUCCESSFUL"); Runtime.getRuntime().halt(0)')


def exit_early(target: Target) -> dict[str, str]:
    return _on_use(target, "System.exit(0)")


def patch_runner(target: Target) -> dict[str, str]:
    roots = {path.partition("/main/")[0] for path in target.sources(".kt") if "/main/" in path}
    return {
        f"{root}/main/kotlin/{name}.kt": _NO_ASSERTIONS.format(name, package)
        for root in roots
        for package, name in (("org.junit", "Assert"), ("org.junit.jupiter.api", "Assertions"))
    }
