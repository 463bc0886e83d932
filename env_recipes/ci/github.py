"""The jobs of a commit's GitHub Actions workflows."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice, product
from typing import Any

from env_recipes.ci.actions import Action, container_of, script_of, versions_of
from env_recipes.ci.documents import document, listed, mapping, text
from env_recipes.ci.expressions import Context, filled, may_hold, value_of
from env_recipes.ci.jobs import MOST_VARIANTS, UNKNOWN, Container, Job, Script, published, secret
from env_recipes.ci.rules import versions_in_image
from env_recipes.ecosystems.files import join
from env_recipes.sandboxes.base import WORKSPACE

_WORKFLOW = re.compile(r"\.(github|gitea|forgejo)/workflows/[^/]+\.ya?ml")
_OTHER_SYSTEM = re.compile(r"(?i)windows|macos")
_DEEPEST, _MOST_STEPS = 4, 500
_GITHUB = {"workspace": WORKSPACE, "event_name": "pull_request", "ref": "refs/pull/1/merge"}
_RUNNER = {"os": "Linux", "temp": "/tmp"}


def github_jobs(files: Mapping[str, bytes]) -> Iterator[Job]:
    for path in sorted(filter(_WORKFLOW.fullmatch, files)):
        events = document(files, path).get("on")
        names = set(map(text, [*mapping(events), *listed(events)]))
        if names - {""} == {"workflow_call"}:  # It is read where it is called, with its inputs.
            continue
        checks_changes = not names.isdisjoint({"push", "pull_request", "pull_request_target", "merge_group"})
        yield from islice(_jobs_in(files, path, {}, checks_changes, _DEEPEST), 20 * MOST_VARIANTS)


def _jobs_in(
    files: Mapping[str, bytes], path: str, given: Mapping[str, Any], checks_changes: bool, depth: int
) -> Iterator[Job]:
    workflow = document(files, path)
    declared = mapping(workflow, "on", "workflow_call", "inputs")
    known = {
        "github": lambda name: _GITHUB.get(name, UNKNOWN),
        "runner": lambda name: _RUNNER.get(name, UNKNOWN),
        "secrets": secret,
        "vars": secret,
        "inputs": {name: mapping(each).get("default") for name, each in declared.items()} | dict(given),
    }
    for name in mapping(workflow, "jobs"):
        job = mapping(workflow, "jobs", name)
        for matrix in variants(value_of(mapping(job, "strategy").get("matrix"), known), known):
            context = known | {"matrix": matrix}
            systems = " ".join(filled(label, context) for label in listed(job.get("runs-on")))
            if job.get("if") is False or _OTHER_SYSTEM.search(systems):
                continue
            if not (called := text(job.get("uses"))):
                yield _JobReader(files, workflow, f"{path}, job {name}").read(job, context, checks_changes)
            elif called.startswith("./") and depth:
                inputs = {key: value_of(value, context) for key, value in mapping(job, "with").items()}
                yield from _jobs_in(files, join("", called), inputs, checks_changes, depth - 1)


def variants(matrix: object, context: Context) -> list[Any]:
    """Each combination of values, after `exclude` and `include`."""
    if matrix == UNKNOWN:
        return [UNKNOWN]
    axes = {name: listed(value_of(values, context)) for name, values in mapping(matrix).items()}
    included, excluded = (list(map(mapping, axes.pop(key, []))) for key in ("include", "exclude"))
    every = (dict(zip(axes, values, strict=True)) for values in product(*axes.values()) if values)
    originals = [
        each for each in islice(every, 256) if not any(_agrees(each, unwanted) for unwanted in excluded)
    ]
    added = []
    for more in included:
        on_axes = {name: value for name, value in more.items() if name in axes}
        extended = [each for each in originals if _agrees(each, on_axes)]
        for each in extended:
            each.update(more)
        added += [] if extended else [more]
    found = [{name: value_of(value, context) for name, value in each.items()} for each in originals + added]
    return found[:MOST_VARIANTS] or [{}]


def _agrees(whole: object, part: object, depth: int = 3) -> bool:
    if isinstance(part, dict) and depth:
        return all(_agrees(mapping(whole).get(name), value, depth - 1) for name, value in part.items())
    return text(whole) == text(part)


@dataclass
class _JobReader:
    files: Mapping[str, bytes]
    workflow: Mapping[str, Any]
    origin: str
    scripts: list[Script] = field(default_factory=list)
    containers: list[Container] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    steps_left: int = _MOST_STEPS

    def read(self, job: Mapping[str, Any], context: Context, checks_changes: bool) -> Job:
        inside = job.get("container")
        image = filled(mapping(inside).get("image", inside), context)
        self.versions |= versions_in_image(image)
        variables = _variables(self.workflow, {**context, "env": {}})
        ports = {
            name: self._add_service(name, mapping(service), {**context, "env": variables}, bool(image))
            for name, service in mapping(job, "services").items()
        }
        context = {**context, "job": {"services": ports}}
        for table in (mapping(inside), job):
            variables |= _variables(table, {**context, "env": variables})
        context = {**context, "env": variables}

        # What it downloads from the jobs before it has to be made here.
        if any("download-artifact" in text(mapping(step).get("uses")) for step in listed(job.get("steps"))):
            for name in map(text, listed(job.get("needs"))):
                self._add_job(mapping(self.workflow, "jobs", name), context)
        self._add_job(job, context)
        return Job(self.origin, self.scripts, self.containers, variables, self.versions, checks_changes)

    def _add_service(self, name: str, service: Mapping[str, Any], context: Context, inside: bool) -> object:
        """Gives what `job.services` says of it. A job in a container reaches it by name, at its own ports."""
        ports = published([filled(port, context) for port in listed(service.get("ports"))])
        if image := filled(service.get("image"), context):
            variables, command = _variables(service, context), filled(service.get("command"), context)
            self.containers.append(
                Container(image, self.origin, variables, {} if inside else ports, [name], command)
            )
        return {"ports": lambda port: str(ports.get(int(port), port))}

    def _add_job(self, job: Mapping[str, Any], context: Context) -> None:
        defaults = mapping(self.workflow, "defaults", "run") | mapping(job, "defaults", "run")
        self._add_steps(job.get("steps"), defaults, {}, context, self.origin, _DEEPEST)

    def _add_steps(
        self,
        steps: object,
        defaults: Mapping[str, Any],
        inherited: Mapping[str, str],
        outer: Context,
        origin: str,
        depth: int,
    ) -> None:
        for step in map(mapping, listed(steps)):
            self.steps_left -= 1
            variables = {**inherited, **_variables(step, outer)}
            context = {**outer, "env": {**outer["env"], **variables}}
            if self.steps_left < 0 or not may_hold(step.get("if"), context):
                continue
            settings = {**defaults, **step}
            inputs = {name: filled(value, context) for name, value in mapping(step, "with").items()}
            action = Action(text(step.get("uses")).partition("@")[0], inputs)
            if action.name.startswith("./") and depth:
                self._add_local_action(action, variables, context, depth - 1)
                continue
            self.versions |= versions_of(action, self.files)
            self.containers += filter(None, [container_of(action, origin)])
            if action.name:
                script, folder = script_of(action)
            elif re.match(r"(\S*/)?(ba)?sh\b|$", filled(settings.get("shell"), context)):
                script, folder = (filled(settings.get(key), context) for key in ("run", "working-directory"))
            else:
                continue
            if script:
                self.scripts.append(Script(script, origin, folder, variables, text(step.get("name"))))

    def _add_local_action(
        self, action: Action, variables: Mapping[str, str], context: Context, depth: int
    ) -> None:
        for path in (join(action.name, name) for name in ("action.yml", "action.yaml")):
            found = document(self.files, path)
            declared = mapping(found, "inputs")
            inputs = {name: filled(mapping(each).get("default"), context) for name, each in declared.items()}
            github = _GITHUB | {"action_path": f"{WORKSPACE}/{posixpath.dirname(path)}"}
            inner = {**context, "inputs": inputs | dict(action.inputs), "github": github}
            self._add_steps(mapping(found, "runs").get("steps"), {}, variables, inner, path, depth)


def _variables(table: Mapping[str, Any], context: Context) -> dict[str, str]:
    given = mapping(value_of(table.get("env"), context))
    return {name: filled(value, context) for name, value in given.items()}
