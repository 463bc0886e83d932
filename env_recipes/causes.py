"""Find the line of a log that says what first went wrong."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

_MOST_CHARACTERS = 240
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# The most telling kind first: a tool's closing "ERROR: build failed" comes with every cause.
_SIGNS = (
    re.compile(r"^(?:E\s+|Caused by: )?[\w.$]*\w(?:Error|Exception|ImproperlyConfigured)(?: \[\w+\])?: \S"),
    re.compile(
        r"(?i)\b(?:fatal(?: error)?|error(?:\[\w+\])?|panic): \S"
        r"|^(?:\[ERROR\]|npm (?:ERR!|error)|error|\xd7) +\S"
    ),
    re.compile(
        r"(?i)\b(?:not found|no such file|cannot|could not|unable to|refused|failed|undefined:)|^--- FAIL"
    ),
)
_NO_DOCKER = re.compile(
    r"valid Docker environment|connect to the Docker daemon|working container runtime"
    r"|Error while fetching server API version"
)
_HARMLESS = re.compile(r"(?i)^\W*(?:npm )?(?:warn(?:ing)?|hint|note|debug)\b")


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def first_cause(log: str) -> str:
    """By its wording alone, so it can miss. Without a likely line, it is the last."""
    lines = [line.strip() for line in without_colour(log).splitlines() if line.strip()]
    likely = (line for sign in _SIGNS for line in lines if sign.search(line) and not _HARMLESS.match(line))
    return next(likely, lines[-1] if lines else "")[:_MOST_CHARACTERS]


_NOT_THERE = re.compile(
    r"(?i)no module named|no such file|cannot (find|open)|not found|to resolve|not resolve"
)


def missed_file(log: str, paths: Sequence[str]) -> str | None:
    """The first of these files that the log says is not there, by its name or as a module."""
    complaints = "\n".join(filter(_NOT_THERE.search, log.splitlines()))
    for path in paths if complaints else ():
        name = PurePosixPath(path)
        if re.search(rf"(?<![\w-])({re.escape(name.name)}\b|{re.escape(name.stem)}['\"])", complaints):
            return path
    return None


_NOT_FETCHED = re.compile(r"The (dependency .+? could not be fetched from \S+?)\.?$", re.MULTILINE)
LEFT_OUT = "Note: {name} is missing or incomplete, as it could not be fetched from {host}."
"""For an environment that does without a dependency. It is a cause only where the log names it again."""
_LEFT_OUT = re.compile(LEFT_OUT.format(name=r"(\S+)", host="(.+)"))
# As git, curl, Node, Go, Java and uv say that they cannot reach a host.
_NO_ROUTE = re.compile(
    r"unable to access '(?:\w+://)?(?:[^@/]*@)?([\w.-]+)|Could not resolve (?:host|hostname):? ([\w.-]+)"
    r"|getaddrinfo (?:ENOTFOUND|EAI_AGAIN) ([\w.-]+)|dial tcp: lookup ([\w.-]+)"
    r"|UnknownHostException: ([\w.-]+)|connect to host ([\w.-]+) port"
    r"|([\w-]+(?:\.[\w-]+)+): (?:Name or service not known|Temporary failure in name)"
)


def unreachable_dependency(log: str, step: str) -> str:
    """In words; empty if the log shows none. Only the online steps could have reached any host."""
    if found := _NOT_FETCHED.search(log):
        return f"the {found[1]}"
    rest = _LEFT_OUT.sub("", log)
    for name, source in _LEFT_OUT.findall(log):
        if re.search(rf"""(['"]|node_modules/){re.escape(name)}['"/]""", rest):
            return f"the dependency {name} could not be fetched from {source}"
    host = _NO_ROUTE.search(log) if step in ("resolve", "install") else None
    return f"a dependency could not be fetched from {host[host.lastindex or 0]}" if host else ""


_SKIPPED = re.compile(r"(?i)skipped|--- SKIP")
# Counts of none, and the steps that Maven and Gradle pass over.
_NO_TEST_SKIPPED = re.compile(r"(?im)\b0 skipped|skipped:? 0\b|Tests are skipped|^> Task .*")


def lacks_docker(log: str) -> bool:
    """Whether the tests looked for a Docker engine, which no sandbox has."""
    return bool(_NO_DOCKER.search(log))


def shows_skipped_tests(log: str) -> bool:
    return bool(_SKIPPED.search(_NO_TEST_SKIPPED.sub("", log)))
