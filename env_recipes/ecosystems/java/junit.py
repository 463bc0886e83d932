"""Tell a file of tests for JUnit or TestNG, and plant a tripwire beside one."""

import posixpath
import re
import shlex

from env_recipes.ecosystems.files import join
from env_recipes.sandboxes.base import JOB

_DEFINES_TESTS = re.compile(
    rb"@(\w+\.)*(\w*Test|TestFactory|TestTemplate|Theory|RunWith)\b|\b(void|fun)\s+test"
)
_TEST_CLASS_NAME = re.compile(r"Test\w*|\w*(Tests?|TestCase)")
_INHERITS_TESTS = re.compile(rb"\b(extends|implements|class [^{]*:)\s+\w*Test")
_NO_TEST_FOLDER = re.compile(r"(^|/)src/([^/]+/resources|it)/")
# One for each way of asserting: a class of the submission's can stand in for the framework's.
_TRIPWIRES = {
    ".java": """\
public class {name} @EXTENDS@ {{
    @MARK@ public void testEquals() {{ @ASSERT@.assertEquals("1", "2"); }}
    @MARK@ public void testTrue() {{ @ASSERT@.assertTrue(false); }}
    @MARK@ public void testThrows() {{ throw new IllegalStateException(); }}
}}
""",
    ".kt": """\
internal class {name} @EXTENDS@ {{
    @MARK@ fun testEquals() {{ @ASSERT@.assertEquals("1", "2") }}
    @MARK@ fun testTrue() {{ @ASSERT@.assertTrue(false) }}
    @MARK@ fun testThrows() {{ throw IllegalStateException() }}
}}
""",
}
_JUNIT_3 = {".java": "extends junit.framework.TestCase", ".kt": ": junit.framework.TestCase()"}
# It lies beside the first test file, and uses the framework that the tests there use.
_PLANT = """
uses() {{ grep -qs "$1" {first} || {{ ! grep -qsE 'junit|testng' {first} && grep -rqs "$1" {tests}; }}; }}
if {is_kotlin} && uses 'import kotlin.test.[T*]'; then set -- '' @kotlin.test.Test kotlin.test
elif uses org.junit.jupiter; then set -- '' @org.junit.jupiter.api.Test org.junit.jupiter.api.Assertions
elif uses org.testng; then set -- '' @org.testng.annotations.Test org.testng.Assert
elif uses 'org.junit.*Test'; then set -- '' @org.junit.Test org.junit.Assert
else set -- '{junit_3}' '' junit.framework.Assert; fi
{{ grep -m1 '^package ' {first}; sed "s/@EXTENDS@/$1/; s/@MARK@/$2/; s/@ASSERT@/$3/" {job}/wire; }} >{wire}
rm {job}/wire
"""


def defines_tests(path: str, content: bytes) -> bool:
    name = posixpath.splitext(posixpath.basename(path))[0]
    is_abstract = re.search(rf"(abstract\s+class|interface)\s+{re.escape(name)}\b".encode(), content)
    # A Kotlin file often holds the classes that extend its abstract one.
    has_heirs = path.endswith(".kt") and re.search(rf":\s*{re.escape(name)}\b".encode(), content)
    if _NO_TEST_FOLDER.search(path) or (is_abstract and not has_heirs):
        return False
    inherits = _TEST_CLASS_NAME.fullmatch(name) and _INHERITS_TESTS.search(content)
    return bool(inherits or _DEFINES_TESTS.search(content))


def tripwire_path(name: str, first: str) -> str:
    return join(posixpath.dirname(first), name + posixpath.splitext(first)[1])


def plant_tripwire(name: str, first: str, module: str) -> tuple[str, dict[str, bytes]]:
    """A script and its job files. `first` is a test file of this module."""
    ending = posixpath.splitext(first)[1]
    paths = {"first": first, "tests": join(module, "src/test"), "wire": tripwire_path(name, first)}
    script = _PLANT.format(
        job=JOB,
        is_kotlin=str(ending == ".kt").lower(),
        junit_3=_JUNIT_3[ending],
        **{word: shlex.quote(f"./{path}") for word, path in paths.items()},
    )
    return script, {"wire": _TRIPWIRES[ending].format(name=name).encode()}
