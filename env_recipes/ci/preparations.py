"""Turn a CI step into a command of its own, and say which files it depends on."""

import re
import shlex
from collections.abc import Iterator, Mapping

from env_recipes.ci.jobs import UNKNOWN
from env_recipes.ci.rules import line_of
from env_recipes.ci.steps import FILE_TOOLS, Step
from env_recipes.ci.variables import is_for_tests
from env_recipes.preparation import EVERYTHING, Preparation
from env_recipes.sandboxes.base import WORKSPACE

_DATABASE_CLIENTS = (
    "psql",
    "createdb",
    "createuser",
    "dropdb",
    "mysql",
    "mariadb",
    "mysqladmin",
    "redis-cli",
)
_MIGRATION_TOOLS = re.compile(
    r"(\S+ )*(\S*manage\.py migrate|django-admin migrate|alembic|flask db|(prisma|knex|sqlx) migrate\S*"
    r"|db:migrate|flyway\S*|\S*liquibase\S*)( |$)|(goose|migrate|dbmate|diesel) "
)
_MIGRATIONS = ("*migrat*", "*.sql", "schema*", "alembic*", "*.prisma", "db/", "*settings*")
_FILLS_A_DATABASE = re.compile(
    r"(?i)db|database|migrat|schema|seed|fixture|sql|init|set_?-?up|bootstrap|load"
)


def shell_line(step: Step, test_variables: Mapping[str, str]) -> str | None:
    """With the folder and variables that it had. None if it needs a secret, or the like."""
    statement = step.statement
    text = re.sub(r"(?<![\w-])sudo( -[EHni]+| -u \S+)* ", "", statement.text.strip())
    used = set(re.findall(r"\$\{?([A-Za-z_]\w*)", text))
    variables = {
        name: value
        for name, value in {**statement.variables, **statement.unexported}.items()
        if name in used - {"PATH"} or (name in statement.variables and is_for_tests(name, value))
        if test_variables.get(name) != value
    }
    if UNKNOWN in "".join([text, *variables.values()]) or statement.folder.startswith(".."):
        return None
    opening = [f"cd {shlex.quote(statement.folder)}"] if statement.folder else []
    if step.programs:
        opening.append(f'export PATH={shlex.quote(f"{WORKSPACE}/{step.programs}")}:"$PATH"')
    if variables:
        opening.append(
            f"export {' '.join(f'{name}={shlex.quote(value)}' for name, value in variables.items())}"
        )
    return "; ".join([*opening, text])


def preparation(step: Step, line: str, files: Mapping[str, bytes], *, has_services: bool) -> Preparation:
    leaves = list(_leaves(step))
    inputs = [_inputs(leaf, files) for leaf in leaves]
    # A pattern that leaves files out would also leave out what another one names.
    is_mixed = len(set(inputs)) > 1 and any(pattern[0] == "!" for each in inputs for pattern in each)
    patterns = tuple(dict.fromkeys(pattern for each in inputs for pattern in each))
    return Preparation(
        command=line,
        inputs=EVERYTHING if is_mixed or EVERYTHING in inputs else patterns,
        migrates=has_services and any(map(_migrates, leaves)),
    )


def _leaves(step: Step) -> Iterator[Step]:
    if not step.inner:
        yield step
    for inner in step.inner:
        yield from _leaves(inner)


def _inputs(step: Step, files: Mapping[str, bytes]) -> tuple[str, ...]:
    command, line = step.command, line_of(step.command.words)
    if command.program in ("mkdir", "touch", "chmod", "ln", "rm"):
        return ()
    if command.program in FILE_TOOLS:
        redirected = re.findall(r"[<>]\s*([\w./-]+)", step.statement.text)
        named = {command.path(word.rpartition("=")[2]) for word in (*command.words[1:], *redirected)} - {""}
        folders = {path for path in named if any(each.startswith(f"{path}/") for each in files)}
        return tuple(
            f"/{path}" for path in sorted(named) if path in files or path in folders or _is_glob(path)
        )
    if _MIGRATION_TOOLS.match(line):
        return _MIGRATIONS
    known = step.rules.inputs.items() if step.rules else ()
    return next((patterns for pattern, patterns in known if re.match(pattern, line)), EVERYTHING)


def _is_glob(path: str) -> bool:
    return bool(re.fullmatch(r"[\w./-]*\*[\w./*-]*", path))


def _migrates(step: Step) -> bool:
    program, line = step.command.program, line_of(step.command.words)
    if program in FILE_TOOLS:
        return program in _DATABASE_CLIENTS
    return bool(_MIGRATION_TOOLS.match(line) or _FILLS_A_DATABASE.search(line))
