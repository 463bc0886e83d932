"""A recipe from fixmill.toml, on top of a detected one or in its place."""

import re
from collections.abc import Sequence
from dataclasses import replace

from env_recipes.custom.provision import commits_to_provision, next_provision_repair
from env_recipes.custom.services import service_for
from env_recipes.custom.settings import ProvisionSettings, RecipeSettings
from env_recipes.custom.steps import custom_system
from env_recipes.errors import BuildFailed
from env_recipes.patterns import matches
from env_recipes.recipe import (
    BuildProblem,
    BuildRequest,
    Environment,
    OnlineJob,
    Resolver,
    RunOnline,
    past_of,
)
from env_recipes.toolchains import package_of

NAME = "own"
_FOR_TESTS_ONLY = re.compile(r"test|dev|(^|[-_./])ci[-_./]", re.IGNORECASE)
_FEWER_TOOLS = "any-service-version"
# Debian's programs that tests often call. From conda-forge, they are there in either sandbox.
_ON_CONDA_FORGE = {
    **{
        name: name for name in ("gettext", "ffmpeg", "graphviz", "imagemagick", "ghostscript", "pandoc", "jq")
    },
    "poppler-utils": "poppler",
    "tesseract-ocr": "tesseract",
    "sqlite3": "sqlite",
    "libmagic1": "libmagic",
}


class CustomRecipe:
    def __init__(self, settings: RecipeSettings, detected: Resolver | None) -> None:
        """`settings.dockerfile` is the file's text by now."""
        self._settings = settings
        self._detected = None if settings.replaces_detection else detected

    @property
    def provision(self) -> ProvisionSettings | None:
        return self._settings.provision

    def resolve(self, subject: BuildRequest, repairs: Sequence[str], ask: RunOnline) -> Environment:
        own = self._settings
        services = self._wanted_tools(loosely=_FEWER_TOOLS in repairs)
        if self._detected is None:
            files = self._environment_files(subject)
            changed = [path for path, text in files.items() if subject.base.files.get(path) != text.encode()]
            return Environment(
                recipe=NAME,
                root=own.root,
                tools=tuple(self._with_own_tools(services)),
                locks=files,
                project_names=own.published_as,
                added_dependencies=tuple(
                    f"what {path} names" for path in changed if not _FOR_TESTS_ONLY.search(path)
                ),
                repairs=tuple(repairs),
                own=own,
                provisioned_from=(
                    commits_to_provision(past_of(subject.base), own.provision.layers, repairs)
                    if own.provision
                    else ()
                ),
            )
        inner = self._detected.resolve(
            subject, self._inner(repairs), lambda question: ask(self._in_own_setting(question))
        )
        return inner.model_copy(
            update={
                "recipe": NAME,
                "tools": tuple(self._with_own_tools([*inner.tools, *services])),
                "locks": {},
                "options": {},
                "project_names": (*inner.project_names, *own.published_as),
                "repairs": tuple(repairs),
                "own": own,
                "parts": (inner,),
            }
        )

    def next_repair(self, subject: BuildRequest, repairs: Sequence[str], trouble: BuildProblem) -> str | None:
        can_loosen = self._wanted_tools(loosely=True) != self._wanted_tools(loosely=False)
        if trouble.step == "toolchain" and can_loosen and _FEWER_TOOLS not in repairs:
            return _FEWER_TOOLS
        if self._detected is None:
            return next_provision_repair(repairs, trouble) if self._settings.provision else None
        tried, skipped = self._inner(repairs), self._settings.skip_repairs
        while repair := self._detected.next_repair(subject, tried, trouble):
            if repair not in skipped and repair.partition(":")[0] not in skipped:
                break
            tried.append(repair)
        return repair

    def _inner(self, repairs: Sequence[str]) -> list[str]:
        return [*self._settings.repairs, *(repair for repair in repairs if repair != _FEWER_TOOLS)]

    def _wanted_tools(self, *, loosely: bool) -> list[str]:
        """An address's version, or a program that CI installs, may not fit beside the commit's toolchain."""
        own = self._settings
        tools = [
            package_of(tool) if loosely and isinstance(service, str) and "://" in service else tool
            for service in own.services
            for tool in service_for(service).tools
        ]
        programs = (_ON_CONDA_FORGE[name] for name in own.optional_packages if name in _ON_CONDA_FORGE)
        return list(dict.fromkeys([*tools, *(() if loosely else programs)]))

    def _in_own_setting(self, question: OnlineJob) -> OnlineJob:
        own = self._settings
        return replace(
            question,
            tools=self._with_own_tools(question.tools),
            variables={**own.variables, **question.variables},
            system=custom_system(own),
            secrets=own.install_secrets,
        )

    def _with_own_tools(self, tools: Sequence[str]) -> list[str]:
        named = set(map(package_of, self._settings.tools))
        return [*self._settings.tools, *(tool for tool in tools if package_of(tool) not in named)]

    def _environment_files(self, subject: BuildRequest) -> dict[str, str]:
        """The fix's versions: its tests may need what it adds."""
        patterns, files = self._settings.environment_files, subject.fix.files
        try:
            found = {path: files[path].decode() for path in files if matches(patterns, path)}
        except UnicodeError as error:
            raise BuildFailed(
                "resolve", "`environment_files` matches a file that is not UTF-8 text."
            ) from error
        if self._settings.environment_files and not found:
            raise BuildFailed("resolve", "No file of this commit matches `environment_files`.")
        return found
