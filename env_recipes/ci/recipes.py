"""The recipes that a commit's own files give for some of its tests, and where each choice came from."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from env_recipes.ci.compose import development_job
from env_recipes.ci.coverage import Coverage
from env_recipes.ci.documents import MOST_BYTES, is_unreadable
from env_recipes.ci.github import github_jobs
from env_recipes.ci.gitlab import gitlab_jobs
from env_recipes.ci.jobs import UNKNOWN, Job
from env_recipes.ci.preparations import preparation, shell_line
from env_recipes.ci.rules import Purpose, Rules, all_rules
from env_recipes.ci.servers import port_in, service_address, stand_in_note
from env_recipes.ci.steps import Reading, Step
from env_recipes.ci.variables import is_for_tests
from env_recipes.commands import Command
from env_recipes.custom.addresses import Address
from env_recipes.custom.settings import PACKAGE_NAME, RecipeSettings
from env_recipes.ecosystems.files import folders_above, join
from env_recipes.preparation import Preparation, Server

_MOST_JOBS = 3
_LONGEST_CHOICE = 200
_CI_FILE = re.compile(r"^(\.\w+/workflows/[^/]+|\.gitlab-ci|(docker-)?compose)\.ya?ml$")


@dataclass(frozen=True)
class ReadRecipe:
    settings: RecipeSettings
    origins: Mapping[str, str]
    """By each choice, in words: the file that it came from."""
    is_last_resort: bool = False
    """It adds only an example's values, which are as likely to be wrong as to be needed."""


@dataclass(frozen=True)
class _Run:
    """One variant of a job, read."""

    job: Job
    reading: Reading
    tests: tuple[int, ...] = ()
    """The positions of the steps that run the changed tests."""

    def variables_at(self, position: int) -> Mapping[str, str]:
        return self.reading.steps[position].statement.variables

    @property
    def ports(self) -> set[int]:
        addresses = filter(None, map(service_address, self.reading.containers))
        return {Address.parse(address).port for address in addresses}


def recipes_from_ci(files: Mapping[str, bytes], tests: Mapping[str, bytes]) -> list[ReadRecipe]:
    """Best first: CI's job for these tests, its variant with other services, and the developers' set-up."""
    jobs = [*github_jobs(files), *gitlab_jobs(files)]
    runs = [_Run(job, Reading.of(job, files)) for job in jobs]
    chosen = _runs_for(runs, Coverage(files, tests), list(tests))
    choices = [chosen] if chosen else []
    if chosen:
        first, *others = chosen
        variants = (run for run in runs if run.job.origin == first.job.origin and run.ports - first.ports)
        for variant in variants:
            if again := _runs_for([variant], Coverage(files, tests), list(tests)):
                choices.append([*again, *others])
                break
    found = [_Draft(files).of(choice, jobs) for choice in choices]
    if job := development_job(files, _project_folder(files, tests)):
        developers = _Run(job, Reading.of(job, files))
        adds_service = developers.ports - {port for each in choices for run in each for port in run.ports}
        read = _Draft(files).of([*chosen, developers], jobs)
        given = (value for run in chosen for at in run.tests for value in run.variables_at(at).values())
        may_lack_values = not chosen or UNKNOWN in "".join(given)
        if adds_service or (may_lack_values and read.origins):
            found.append(replace(read, is_last_resort=not adds_service))
    unread = {
        f"not read: {path} is not valid YAML, or is over {MOST_BYTES // 1000} kB": path
        for path in files
        if _CI_FILE.search(path) and is_unreadable(files, path)
    }
    if unread and all(each.is_last_resort for each in found):
        found.insert(0, ReadRecipe(RecipeSettings(), {}))
    return [replace(each, origins={**each.origins, **unread}) for each in found]


def _project_folder(files: Mapping[str, bytes], tests: Iterable[str]) -> str:
    manifests = [name for rules in all_rules() for name in rules.manifests]
    folders = folders_above(next(iter(tests), ""))
    return next((folder for folder in folders if any(join(folder, name) in files for name in manifests)), "")


def _runs_for(runs: Sequence[_Run], coverage: Coverage, tests: Sequence[str]) -> list[_Run]:
    """For each file, the job that runs it. Of two that could, that with more services skips fewer tests."""
    firsts: dict[str, _Run] = {}
    for run in runs:
        if any(step.purpose is Purpose.TEST for step in run.reading.steps):
            firsts.setdefault(run.job.origin, run)
    found: dict[str, list[int]] = {}
    for path in tests:
        ranked = [
            ((*rank, run.job.checks_changes, len(run.ports), "cov" not in origin), origin, at)
            for origin, run in firsts.items()
            for at, step in enumerate(run.reading.steps)
            if (rank := coverage.rank(step, path))
        ]
        if ranked:
            _, origin, at = max(ranked, key=lambda each: each[0])
            found.setdefault(origin, []).append(at)
    return [
        _Run(firsts[origin].job, firsts[origin].reading, tuple(sorted(set(positions))))
        for origin, positions in list(found.items())[:_MOST_JOBS]
    ]


@dataclass
class _Draft:
    """Where two jobs differ, the first decides."""

    files: Mapping[str, bytes]
    origins: dict[str, str] = field(default_factory=dict)
    versions: dict[str, tuple[str, ...]] = field(default_factory=dict)
    services: dict[int, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    packages: list[str] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    companions: list[str] = field(default_factory=list)
    preparations: list[Preparation] = field(default_factory=list)
    servers: list[Server] = field(default_factory=list)
    tested: list[Rules | None] = field(default_factory=list)

    def of(self, runs: Sequence[_Run], jobs: Sequence[Job]) -> ReadRecipe:
        for run in runs:
            self._add_versions([job for job in jobs if job.origin == run.job.origin] or [run.job])
            self._add_services(run)
            self._add_variables(run)
        self.tested = [run.reading.steps[at].rules for run in runs for at in run.tests]
        for run in runs:
            self._add_steps(run)
        settings = RecipeSettings(
            versions=self.versions,
            commands=tuple(dict.fromkeys(self.commands)),
            companions=tuple(dict.fromkeys(self.companions)),
            optional_packages=tuple(dict.fromkeys(self.packages)),
            services=tuple(self.services.values()),
            test_variables=self.variables,
            prepare=tuple(dict.fromkeys(self.preparations)),
            servers=tuple(dict.fromkeys(self.servers)),
        )
        return ReadRecipe(settings, self.origins)

    def _note(self, choice: str, origin: str) -> None:
        self.origins.setdefault(" ".join(choice.replace(UNKNOWN, "?").split())[:_LONGEST_CHOICE], origin)

    def _add_versions(self, variants: Sequence[Job]) -> None:
        for tool in dict.fromkeys(
            tool for job in variants for tool in job.versions if tool not in self.versions
        ):
            self.versions[tool] = tuple(
                dict.fromkeys(job.versions[tool] for job in variants if tool in job.versions)
            )
            self._note(f"{tool} {', '.join(self.versions[tool])}", variants[0].origin)

    def _add_services(self, run: _Run) -> None:
        for container in run.reading.containers:
            if (address := service_address(container)) is None:
                self._note(f"not started: {container.image}", container.origin)
            elif self.services.setdefault(Address.parse(address).port, address) == address:
                self._note(f"service {address}{stand_in_note(container)}", container.origin)

    def _add_variables(self, run: _Run) -> None:
        given = [(run.variables_at(at), run.reading.steps[at].origin) for at in run.tests]
        for variables, origin in given or [(run.job.variables, run.job.origin)]:
            for name, value in variables.items():
                if is_for_tests(name, value) and name not in self.variables:
                    self.variables[name] = value
                    is_the_jobs = name in run.job.variables or any(
                        name in each.variables for each in run.job.scripts
                    )
                    self._note(f"{name}={value}", run.job.origin if is_the_jobs else origin)

    def _add_steps(self, run: _Run) -> None:
        steps = run.reading.steps[: max(run.tests) + 1] if run.tests else run.reading.steps
        tests = [steps[at] for at in run.tests]
        has_server = any(step.statement.in_background for step in steps)
        built = [
            step.rules
            for step in tests
            if step.rules and step.rules.builds_for(step.command) and not has_server
        ]
        for at, step in enumerate(steps):
            if step.purpose is Purpose.INSTALL or at in run.tests:
                self._add_command(step)
            elif step.purpose is Purpose.PREPARE or (
                step.purpose is Purpose.BUILD and step.rules not in built
            ):
                waits = (later.statement.text for later in steps[at:] if later.purpose is Purpose.WAIT)
                self._add_preparation(step, chain(waits, [step.statement.text], self.variables.values()))
            elif step.purpose is Purpose.REMOTE:
                self._note(f"passed over: {step.statement.text}", step.origin)

    def _add_command(self, step: Step) -> None:
        words = [word for word in step.command.words if UNKNOWN not in word and "$(" not in word]
        if step.command.program in ("apt", "apt-get", "aptitude") and "install" in words:
            for name in filter(PACKAGE_NAME.fullmatch, words[words.index("install") + 1 :]):
                self.packages.append(name)
                self._note(f"system package {name}", step.origin)
        elif (
            (step.rules or step.purpose is Purpose.TEST)
            and words
            and not step.command.folder.startswith("..")
        ):
            line = str(
                Command(
                    tuple(word for word in words if word not in ("&&", "||", ";", "|")), step.command.folder
                )
            )
            self.commands.append(line)
            self._note(f"{'tests' if step.purpose is Purpose.TEST else 'reads'}: {line}", step.origin)
            self._add_companion(step)

    def _add_preparation(self, step: Step, mentions: Iterator[str]) -> None:
        if (line := shell_line(step, self.variables)) is None:
            self._note(f"passed over: {step.statement.text}", step.origin)
            return
        if step.statement.in_background:
            self.servers.append(Server(command=line, port=port_in(mentions)))
        else:
            self.preparations.append(preparation(step, line, self.files, has_services=bool(self.services)))
        self._note(
            f"{'starts' if step.statement.in_background else 'prepares'}: {step.statement.text}", step.origin
        )
        for each in (step, *step.inner):
            self._add_companion(each)

    def _add_companion(self, step: Step) -> None:
        """The manifest of any other ecosystem that the job uses."""
        command = step.command
        is_global = re.search(r" (-g|--global|global)( |$)", str(command))
        if step.rules and step.rules not in self.tested and not is_global:
            named = (
                command.path(word) for word in command.words if word.endswith(tuple(step.rules.manifests))
            )
            above = (
                join(folder, name)
                for folder in folders_above(command.path("x"))
                for name in step.rules.manifests
            )
            self.companions += [path for path in (*named, *above) if path in self.files][:1]
