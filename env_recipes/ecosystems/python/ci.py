"""What Python's programs do in a CI job."""

import configparser
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence

from env_recipes.ci.documents import file_text
from env_recipes.ci.jobs import UNKNOWN, Script
from env_recipes.ci.rules import Purpose, Rules
from env_recipes.commands import Command
from env_recipes.ecosystems.files import join
from env_recipes.sandboxes.base import WORKSPACE

_PYTHON = r"(?:python[\d.]*|pypy3?)(?: -[WX] \S+| -[^m\s]\S*)*"
_DJANGO = rf"({_PYTHON} (\S+\.py|-m django)|django-admin)"
_CHECKERS = (
    "ruff|flake8|pylint|black|isort|mypy|pyright|ty|pyrefly|pycodestyle|pyflakes|pydocstyle|bandit|safety|pip-audit"
    r"|pre-commit|prek|djlint|mkdocs|zensical|sphinx\S*|coverage|towncrier|check-manifest|vulture|deptry|yamllint"
)
_PACKAGERS = r"pip[\d.x]*|pip-sync|pip-compile|uv|poetry|pipenv|pdm|rye|flit|virtualenv|venv|build|ensurepip"
_TEST_RUNNERS = r"pytest|py\.test|unittest|nosetests|nose2|trial|tox|nox|hatch"
_TOOLS = f"{_CHECKERS}|{_PACKAGERS}|{_TEST_RUNNERS}|twine|playwright|alembic|flask|pybabel"
_UV_OPTION = (
    r"--(python|group|extra|with\S*|directory|project|package|env-file|only-group|no-group|from) \S+|-p \S+"
)
_TOX_VALUE = re.compile(r"\{([^{}]*)\}")


def _plain(command: Command) -> Command:
    """`python -m pytest` is `pytest`; `./manage.py` and `coverage run manage.py` are `python manage.py`."""
    words = list(command.words)
    if found := re.match(rf"{_PYTHON} -m (?=({_TOOLS})( |$))", " ".join([command.program, *words[1:]])):
        words = words[found[0].count(" ") :]
    if words[:2] == ["coverage", "run"]:
        is_target = (
            at for at, word in enumerate(words) if word == "-m" or word.endswith(".py") or "bin/" in word
        )
        return _plain(Command(("python", *words[next(is_target, len(words)) :]), command.folder))
    if words[0].endswith(".py") and not words[0].endswith("django-admin.py"):
        words.insert(0, "python")
    return Command(tuple(words), command.folder)


class _Tox:
    def __init__(
        self, content: str, folder: str, name: str, command: Command, given: Mapping[str, str]
    ) -> None:
        self._ini = configparser.ConfigParser(interpolation=None, strict=False)
        self._ini.read_string(content)
        self._name, self._variables = name, given
        arguments = command.words[command.words.index("--") + 1 :] if "--" in command.words else ()
        self._posargs, top = shlex.join(arguments), join(WORKSPACE, folder)
        self._known = {
            "toxinidir": top,
            "tox_root": top,
            "envpython": "python",
            "env_python": "python",
            "/": "/",
        }
        self._known |= dict.fromkeys(
            ("envtmpdir", "env_tmp_dir", "toxworkdir", "envdir", "envlogdir"), "/tmp"
        )
        self._known |= {"envname": name, "env_name": name, "envbindir": "bin", ":": ":", "tty": ""}

    def lines(self, *keys: str) -> Iterator[str]:
        """Those that apply to this environment's factors."""
        places = ((section, key) for section in (f"testenv:{self._name}", "testenv") for key in keys)
        value = next((self._ini.get(*place) for place in places if self._ini.has_option(*place)), "")
        for _ in range(4):
            value = _TOX_VALUE.sub(self._value, value)[:20_000]
        for line in value.replace("\\\n", " ").splitlines():
            condition = re.match(r"([\w!,{}.-]+):\s+", line)
            if line.strip() and (condition is None or self._has(condition[1])):
                yield line[condition.end() if condition else 0 :].strip().removeprefix("- ")

    def _has(self, condition: str) -> bool:
        factors = self._name.split("-")
        return any(
            all((factor.lstrip("!") in factors) != factor.startswith("!") for factor in choice.split("-"))
            for choice in condition.split(",")
        )

    def _value(self, found: re.Match[str]) -> str:
        name, _, rest = found[1].partition(":")
        if other := re.fullmatch(r"\[(.+)\](\w+)", found[1]):
            return self._ini.get(other[1], other[2], fallback="")
        if name == "env":
            name, _, default = rest.partition(":")
            return self._variables.get(name, default)
        return self._posargs or rest if name == "posargs" else self._known.get(name or ":", UNKNOWN)


def _tox_scripts(
    command: Command, files: Mapping[str, bytes], variables: Mapping[str, str]
) -> Sequence[Script] | None:
    path = command.path("tox.ini")
    if command.program != "tox" or path not in files:
        return None
    if "--notest" in command.words:
        return []
    attached = [word[2:] for word in command.words if re.match(r"-e\w", word)]
    names = ",".join(command.values("-e") or attached or [variables.get("TOXENV", "")]).split(",")
    scripts = []
    for name in names[:8]:
        try:
            tox = _Tox(file_text(files, path), command.folder, name, command, variables)
        except configparser.Error:
            return None
        pairs = (line.partition("=") for line in tox.lines("setenv", "set_env"))
        given = {key.strip(): value.strip() for key, equals, value in pairs if equals}
        folder = next(tox.lines("changedir", "change_dir"), "")
        lines = "\n".join([*tox.lines("commands_pre"), *tox.lines("commands")])
        scripts.append(Script(lines, path, join(command.folder, folder), given))
    return scripts if any(script.text for script in scripts) else None


RULES = Rules(
    tool="python",
    images="python|pypy",
    endings=(".py",),
    manifests=dict.fromkeys(
        ("pyproject.toml", "setup.py", "requirements.txt", "Pipfile", "manage.py"), "python"
    ),
    programs=rf"{_PYTHON}|\S+\.py|django-admin|gunicorn|uvicorn|celery|{_TOOLS}",
    launchers=rf"(uv|poetry|pipenv|pdm|rye|pipx) run( ({_UV_OPTION})| -\S*)*|uvx( ({_UV_OPTION})| -\S+)*",
    purposes={
        r"twine|(uv|poetry|pdm|flit|hatch) publish": Purpose.REMOTE,
        rf"{_PACKAGERS}|playwright|{_PYTHON} setup\.py (?!test)\S+|hatch (env|build)": Purpose.INSTALL,
        rf"{_CHECKERS}|{_DJANGO} (check|showmigrations|makemigrations .*--(check|dry-run))": Purpose.CHECK,
        r"(tox|nox|hatch)\b.*\b(lint|docs?|style|typing|mypy|fmt|format|pre-commit)\b\S*": Purpose.CHECK,
        rf"{_TEST_RUNNERS}|{_DJANGO} test|{_PYTHON} (\S*/)?run_?tests?\.py": Purpose.TEST,
        rf"{_DJANGO} (migrate|collectstatic|compilemessages|loaddata|runserver)|alembic": Purpose.PREPARE,
    },
    plain=_plain,
    expand=_tox_scripts,
    managed_variables=(
        r"(PIP|PIPX|UV|POETRY|PIPENV|PDM|HATCH|TOX|NOX|COVERAGE|PYTEST|RUFF|MYPY|CONDA)_\w+|TOXENV|VIRTUAL_ENV"
        r"|PYTHON(?!PATH|UTF8|IOENCODING)\w*"
    ),
    inputs={
        rf"{_DJANGO} collectstatic": ("*.*", "!*.py", "*settings*.py", "**/settings/*.py"),
        rf"{_DJANGO} compilemessages|pybabel compile": ("*.po",),
    },
)
