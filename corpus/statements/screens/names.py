"""What a source file defines, found by pattern where there is no parser for its language."""

import re
from dataclasses import dataclass

_DEFINITIONS = (
    r"\b(?:def|fn|function\*?|class|struct|enum|trait|interface|record|type|mod)\s+(\w+)",
    r"^\s*(?:pub\s+)?use\s.*\b(\w+);",
    r"^\s*func\s+(?:\([^)]*\)\s*)?(\w+)",
    r"^\s*(?:export\s+|pub(?:\(\w+\))?\s+)?(?:const|static|var)\s+(?:mut\s+)?(\w+)",
    r"^\s*(?:public|protected|private|static)\b[^=(]*?(\w+)\s*[(=;]",
    r"^\s*(?:async\s+|get\s+|set\s+)?(?!(?:if|for|while|switch|catch)\b)(\w+)\([^()]*\)\s*(?::[^{]*)?\{",
    r"^\s*(?:[\w$]+\.)+(\w+)\s*=[^=]",
    r"^\s*(?:pub\s+)?(\w+)\??(?::\s|\s+[\w*.\[\]]+\s*(?:`|//|$))",
    # A member of an enum, or of a block of Go's constants; a Java method with no modifier.
    r"^\s+([A-Z]\w*)\s*(?:[,;{]|\(.*\)[,;]?$|(?:[\w.*\[\]]+\s*)?=[^=>]|//|$)",
    r"^\s+(?!return|new|throw|else|await|go|defer)[\w.]+(?:<.*>)?(?:\[])*\s+(\w+)\(.*[{;]$",
)
_STRING = re.compile(r'"((?:[^"\\\n]|\\.)*)"|\'((?:[^\'\\\n]|\\.)*)\'|`([^`]*)`')


@dataclass(frozen=True)
class Definition:
    name: str
    """As a test would write it."""
    signature: str
    is_public: bool
    parameters: frozenset[str] = frozenset()


def definitions(path: str, text: str) -> dict[str, Definition]:
    found = {}
    for line in text.split("\n"):
        if match := next(filter(None, (re.search(pattern, line[:300]) for pattern in _DEFINITIONS)), None):
            signature = line.strip().rstrip("{,; ")
            if not re.search(r"\b(def|fn|func|function)\b", signature):
                signature = re.sub(r"\s*=[^=>].*", "", signature)  # Its value is part of the answer.
            found[match[1]] = Definition(match[1], signature[:200], _is_public(path, match[1], line))
    return found


def _is_public(path: str, name: str, line: str) -> bool:
    if path.endswith(".go"):
        return name[0].isupper()
    if path.endswith(".rs"):
        return line.lstrip().startswith(("pub ", name) if name[0].isupper() else "pub ")
    return not name.startswith("_") and not re.search(r"\bprivate\b", line)


def strings(lines: list[str]) -> list[str]:
    code = (line for line in lines if not line.lstrip().startswith(("//", "*", "/*")))
    return ["".join(groups) for line in code for groups in _STRING.findall(line)]
