"""The jobs of a commit's GitLab CI pipeline."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatch
from itertools import islice, product
from typing import Any

from env_recipes.ci.documents import Reference, document, listed, mapping, text
from env_recipes.ci.jobs import MOST_VARIANTS, Container, Job, Script, secret
from env_recipes.ci.rules import versions_in_image
from env_recipes.ci.variables import substituted
from env_recipes.sandboxes.base import WORKSPACE

_FILE = ".gitlab-ci.yml"
_INHERITED = ("image", "services", "before_script")
_DEEPEST, _MOST_FILES, _MOST_LINES = 6, 150, 2000


def gitlab_jobs(files: Mapping[str, bytes]) -> Iterator[Job]:
    pipeline = _Pipeline(files)
    for name, path in pipeline.origins.items():
        job = pipeline.job(name)
        if name.startswith(".") or "script" not in job:
            continue
        for variant in islice(_variants(job), MOST_VARIANTS):
            yield _job(pipeline, job, variant, f"{path}, job {name}")


def _merged(under: Mapping[str, Any], over: Mapping[str, Any], depth: int = 3) -> dict[str, Any]:
    merged = {**under, **over}
    for key in under.keys() & over.keys() if depth else ():
        if isinstance(under[key], dict) and isinstance(over[key], dict):
            merged[key] = _merged(under[key], over[key], depth - 1)
    return merged


class _Pipeline:
    """Its own file and the local ones that it includes. Those of other projects are out of reach."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files
        self._read: set[str] = set()
        self._extended: dict[str, dict[str, Any]] = {}
        self.tables: dict[str, Any] = {}
        self.origins: dict[str, str] = {}
        self._include(_FILE)

    def _include(self, path: str) -> None:
        if path in self._read or len(self._read) > _MOST_FILES:
            return
        self._read.add(path)
        tables = document(self._files, path)
        for each in listed(tables.get("include")):
            pattern = text(mapping(each).get("local", each)).removeprefix("./").lstrip("/")
            for included in sorted(other for other in self._files if fnmatch(other, pattern)):
                self._include(included)
        self.tables = _merged(self.tables, tables)
        self.origins |= dict.fromkeys(tables, path)

    def _with_parents(self, name: str) -> dict[str, Any]:
        if name not in self._extended:
            self._extended[name] = {}  # It ends a circle of `extends`.
            inherited: dict[str, Any] = {}
            own = mapping(self.tables, name)
            for parent in listed(own.get("extends")):
                inherited = _merged(inherited, self._with_parents(text(parent)))
            self._extended[name] = _merged(inherited, own)
        return self._extended[name]

    def job(self, name: str) -> dict[str, Any]:
        defaults = self.tables | mapping(self.tables, "default")
        return {key: defaults[key] for key in _INHERITED if key in defaults} | self._with_parents(name)

    def opened(self, value: object, depth: int = _DEEPEST) -> Iterator[Any]:
        """The items of a list, with what each `!reference` stands for in its place."""
        for item in listed(value):
            if isinstance(item, Reference) and len(item) > 1 and depth:
                found = mapping(self._with_parents(item[0]), *item[1:-1]).get(item[-1])
                yield from self.opened(found, depth - 1)
            else:
                yield item

    def variables(self, table: object) -> dict[str, str]:
        given = mapping(next(self.opened(mapping(table).get("variables")), None))
        values = {name: next(self.opened(value), None) for name, value in given.items()}
        return {name: text(mapping(value).get("value", value)) for name, value in values.items()}


def _variants(job: Mapping[str, Any]) -> Iterator[dict[str, str]]:
    for axes in map(mapping, listed(mapping(job, "parallel").get("matrix")) or [{}]):
        for values in product(*map(listed, axes.values())):
            yield dict(zip(axes, map(text, values), strict=True))


def _job(pipeline: _Pipeline, job: Mapping[str, Any], variant: Mapping[str, str], origin: str) -> Job:
    given = pipeline.variables(pipeline.tables) | pipeline.variables(job) | dict(variant)

    def filled(value: object, depth: int = 3) -> str:
        """Any other variable is one of the project's settings, and so perhaps a secret."""

        def lookup(name: str) -> str:
            if name in given and depth:
                return filled(given[name], depth - 1)
            return WORKSPACE if name == "CI_PROJECT_DIR" else secret(name)

        return substituted(text(value), lookup)

    variables = {name: filled(value) for name, value in given.items()}
    containers = []
    for service in islice(pipeline.opened(job.get("services")), 20):
        table = mapping(service) or {"name": service}
        image, command = filled(table.get("name")), " ".join(map(filled, listed(table.get("command"))))
        plain = image.partition("@")[0].rsplit(":", 1)[0]
        aliases = filled(table.get("alias")).replace(",", " ").split()
        hosts = [*aliases, plain.replace("/", "-"), plain.replace("/", "__")]
        own = {name: filled(value) for name, value in pipeline.variables(table).items()}
        containers.append(Container(image, origin, variables | own, {}, hosts, command))
    lines = islice(pipeline.opened([job.get("before_script"), job["script"]]), _MOST_LINES)
    image = filled(mapping(job, "image").get("name", job.get("image")))
    script = Script("\n".join(map(text, lines)), origin)
    return Job(origin, [script], containers, variables, versions_in_image(image), job.get("when") != "manual")
