"""The files that a runner's settings name. Whatever they are called, they are part of what grades."""

import json
import posixpath
import re
from collections.abc import Iterator

from env_recipes.ecosystems.javascript.commands import Command
from env_recipes.ecosystems.javascript.packages import Package

_SETTINGS_FILES = {
    "jest": r"jest\.([\w-]+\.)?config\.\w+",
    "vitest": r"vite(st)?\.([\w-]+\.)?config\.\w+",
    "mocha": r"\.mocharc(\.\w+)?|mocha\.opts",
    "node": r"node\.config\.json",
    "playwright": r"playwright[.-]([\w-]+\.)?config\.\w+",
}
_KEYS = {
    "jest": "setupFiles|setupFilesAfterEnv|setupTestFrameworkScriptFile|globalSetup|globalTeardown|preset"
    "|testEnvironment|testRunner|runner|resolver|transform|snapshotSerializers|snapshotResolver",
    "vitest": "setupFiles|globalSetup|environment|runner|snapshotSerializers|snapshotEnvironment",
    "mocha": "require|import|loader|file",
    "node": "require|import|test-global-setup",
    "playwright": "globalSetup|globalTeardown",
}
# In brackets, on its key's line, or as a YAML list below it.
_VALUE = r"[ \t]*(\[[^\]]*\]|\{[^}]*\}|.*(?:\n\s*- .*)*)"
_BETWEEN_WORDS = re.compile(r"""[\s'"`,=()\[\]{}]+""")
# A bare word is a package, or a part of the language.
_PATH = re.compile(r"[\w@./-]*[./][\w@./-]*\w")
_ENDINGS = ("", *(f"{index}.{ending}" for index in ("", "/index") for ending in ("js", "cjs", "mjs", "ts")))
_CONFIG_OPTIONS = ("-c", "--config", "--opts")
# A plug-in for a test runner, or a polyfill, has its own code loaded this way, and a fix may change that.
_PRODUCT_CODE = re.compile(r"(?!.*(setup|test|spec|jest|mock))((src|lib|source)/|index\.)", re.IGNORECASE)


def set_up_files(package: Package, command: Command) -> dict[str, str]:
    """Their text, by path in the repository."""
    options = [word for word in (*command.node_flags, *command.arguments) if word not in command.targets]
    named = list(_existing(package, " ".join([*options, command.variables.get("NODE_OPTIONS", "")])))
    settings = [
        package.path(path)
        for path in package.paths
        if re.fullmatch(_SETTINGS_FILES[command.runner], posixpath.basename(path))
    ]
    if any(word.partition("=")[0] in _CONFIG_OPTIONS for word in options):
        settings += named
    texts = [(package.folder, json.dumps(package.manifest.get(command.runner, {}), indent=1))]
    texts += [(posixpath.dirname(path), package.files[path].decode(errors="replace")) for path in settings]
    setting = rf"""(?m)(?:\b(?:{_KEYS[command.runner]})['"]?\s*:|^(?:--require|--file|-r)\b){_VALUE}"""
    for folder, text in texts:
        for value in re.findall(setting, text.replace("<rootDir>/", "./")):
            for start in {folder, package.folder}:
                named += _existing(Package(package.files, start), value)
    return {
        path: package.files[path].decode(errors="replace")
        for path in sorted(set(named))
        if not _PRODUCT_CODE.match(posixpath.relpath(f"/{path}", f"/{package.folder}"))
    }


def _existing(package: Package, text: str) -> Iterator[str]:
    for word in filter(_PATH.fullmatch, _BETWEEN_WORDS.split(text)):
        if found := next(filter(package.has, (word.lstrip("/") + ending for ending in _ENDINGS)), None):
            yield package.path(found)
