"""What to set, when a log or a repository shows what its tests need."""

import re
from collections.abc import Mapping

from env_recipes.browser import NO_CHROMIUM
from env_recipes.custom.services import services_named_in

_SERVICE_FILES = re.compile(
    r"(^|/)((docker-)?compose[\w.-]*|\.gitlab-ci|\.travis|\.circleci/config|workflows/[^/]+)\.ya?ml$"
)
_REMEDIES = {
    r"testcontainers|docker\.sock|DockerException|connect to the Docker daemon|valid Docker environment": (
        "Its tests start containers, which no sandbox allows. Name what they start under `services` in a "
        "[[recipes]] table, and point the tests at it with `variables`."
    ),
    r"(?i)(refused|could not connect)[^\n]*\b5432\b|\b5432\b[^\n]*(refused|failed)": (
        'Its tests need PostgreSQL. Add services = ["postgresql"] to a [[recipes]] table.'
    ),
    r"(?i)refused[^\n]*\b3306\b|\b3306\b[^\n]*refused|Can't connect to (local )?(MySQL )?server": (
        'Its tests need MySQL. Add services = ["mysql"] to a [[recipes]] table.'
    ),
    r"(?i)refused[^\n]*\b6379\b|\b6379\b[^\n]*refused": (
        'Its tests need Redis. Add services = ["redis"] to a [[recipes]] table.'
    ),
    re.escape(NO_CHROMIUM): (
        "Its tests need Chromium. Install your distribution's `chromium` package (a snap will not do), "
        "or use --sandbox docker."
    ),
    r"Executable doesn't exist at \S*/(firefox|webkit)": (
        "Its tests launch Firefox or WebKit, and Playwright has only Chromium in a sandbox."
    ),
    r"(?i)\b40[13]\b[^\n]*(unauthorized|forbidden)|certificate verify failed|invalid peer certificate": (
        "A package index refused the download. Set its credentials, or SSL_CERT_FILE, in the environment."
    ),
    r"Missing parentheses in call to 'print'|(?s:python3\.7/.*/workspace/.*\bSyntaxError)": (
        "Code for a Python before 3.7 needs a recipe of your own. `validate --since DATE` leaves it out."
    ),
    r"No space left on device": "The disk is full. `fixmill prune` frees what no task needs.",
}
ADD_A_RECIPE = "Say what is needed in a [[recipes]] table of fixmill.toml; BRING_YOUR_OWN.md shows how."


def known_remedy(log: str) -> str | None:
    return next((remedy for sign, remedy in _REMEDIES.items() if re.search(sign, log)), None)


def remedy_for(log: str) -> str:
    return known_remedy(log) or ADD_A_RECIPE


def suggested_services(files: Mapping[str, bytes]) -> dict[str, str]:
    """Each service that a Compose or CI file starts, with that file."""
    paths = filter(_SERVICE_FILES.search, files)
    return {name: path for path in paths for name in services_named_in(files[path].decode(errors="replace"))}
