"""package.json holds both the project's settings and the test runner's, and is merged by key."""

import json
import re
from typing import Any

from env_recipes.ecosystems.files import table

_RUNNER_KEYS = ("jest", "mocha", "vitest", "tsd", "nyc", "c8")
_TEST_SCRIPT = re.compile(r"(pre|post)?(test|jest|mocha|vitest)s?([:_-].*)?")


def read_object(data: bytes) -> dict[str, Any]:
    """Raises ValueError."""
    try:
        document = json.loads(data.decode("utf-8-sig") or "{}")
    except RecursionError as error:
        raise ValueError("it is nested too deep") from error
    if not isinstance(document, dict):
        raise ValueError("it is not a JSON object")
    return document


def _separate(data: bytes) -> tuple[dict[str, Any], dict[str, Any]]:
    code = read_object(data)
    settings = {key: code.pop(key) for key in _RUNNER_KEYS if key in code}
    scripts = table(code, "scripts")
    if tests := {name: scripts.pop(name) for name in list(scripts) if _TEST_SCRIPT.fullmatch(name)}:
        settings["scripts"] = tests
    if code.get("scripts") == {}:
        del code["scripts"]
    return code, settings


class PackageJsonKeys:
    holds_settings = True

    def parts(self, data: bytes) -> tuple[object, object]:
        code, settings = _separate(data)
        # The order of conditions decides which file an import gets, and dictionaries compare without it.
        return (code, json.dumps([code.get("exports"), code.get("imports")])), settings

    def combine(self, code_from: bytes, tests_from: bytes) -> bytes:
        (code, _), (_, settings) = _separate(code_from), _separate(tests_from)
        joined = code | settings
        if "scripts" in settings:
            joined["scripts"] = table(code, "scripts") | settings["scripts"]
        in_order = {key: joined[key] for key in (*read_object(code_from), *joined) if key in joined}
        indent = re.search(rb"\n([ \t]+)", code_from)
        text = json.dumps(in_order, indent=indent[1].decode() if indent else 2, ensure_ascii=False)
        return f"{text}\n".encode(errors="backslashreplace")
