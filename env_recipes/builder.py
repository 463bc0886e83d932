"""Build each layer of an environment once, and hand out places where a commit's tests can run."""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from env_recipes import activity
from env_recipes.copies import CopyFinder, Likeness
from env_recipes.custom import provision
from env_recipes.errors import BuildFailed, SandboxFault
from env_recipes.keys import digest
from env_recipes.network import Network
from env_recipes.recipe import Checkout, Environment, OnlineJob, Steps, past_of
from env_recipes.registry import steps_for
from env_recipes.sandboxes.base import (
    JOB,
    FinishedJob,
    Job,
    Layer,
    Limits,
    Mask,
    Sandbox,
    System,
    read_outputs,
)
from env_recipes.scratch import Scratch
from env_recipes.toolchains import Toolchains

# Below this, a step that failed might only have run out of room.
_FEWEST_FREE_BYTES = 500_000_000
_UNPACK = f"tar -xf {JOB}/checkout.tar && git update-index -q --refresh >/dev/null"


@dataclass(frozen=True)
class BuiltEnvironment:
    """A built base commit in a sandbox, with every other copy of the project masked."""

    sandbox: Sandbox
    layer: Layer
    steps: Steps
    masks: tuple[Mask, ...]
    likeness: Likeness

    def run(
        self,
        script: str,
        limits: Limits,
        files: Mapping[str, bytes],
        mounts: tuple[Path, ...] = (),
        *,
        services: bool = True,
        **more: Any,
    ) -> AbstractContextManager[FinishedJob]:
        """Run offline, in a fresh copy. `more` are further fields of the job."""
        script = f"{self.steps.start}\n{script}" if services else script
        job = Job(self.layer, script, limits, files, self.steps.variables, mounts=mounts, masks=self.masks)
        return self.sandbox.run(replace(job, hosts=self.steps.hosts, **more))


def _checkout_at(commit: str, base: Checkout) -> Checkout:
    if commit == provision.BASE:
        return base
    if past := past_of(base):
        return past.checkout(commit)
    raise BuildFailed(provision.STEP, f"The commit {commit} is out of reach. Run `fixmill validate --again`.")


class EnvironmentBuilder:
    def __init__(
        self, sandbox: Sandbox, scratch: Scratch, cache: Path, *, conda_channel: str, limits: Limits
    ) -> None:
        self.sandbox = sandbox
        self.toolchains = Toolchains(cache, sandbox.architecture, conda_channel)
        self._scratch = scratch
        self._network = Network()
        self._limits = limits
        self._copies = CopyFinder(sandbox)
        self._answers, self._locks = cache / "answers", cache / "locks"
        for folder in (self._answers, self._locks):
            folder.mkdir(exist_ok=True)
        # Many commits share a step; one that failed is not tried again until the next command.
        self._failures: dict[str, BuildFailed] = {}

    def layers(self, environment: Environment, base: Checkout) -> list[Layer]:
        """Tools, any provisioning, shared dependencies and the project, built or not."""
        steps = steps_for(environment)
        stack = [self._tools(environment.tools, steps.system)]
        for step in steps.provisioning:
            key = digest(stack[-1].key, step.script, step.online, _checkout_at(step.commit, base).key)
            system = replace(steps.system or System(), provisioned=key)
            stack.append(Layer("provision", key, stack[-1], system=system))
        shared = Layer("shared", digest(stack[-1].key, steps.install, steps.install_files), stack[-1])
        key = digest(shared.key, base.key, steps.build_base, steps.build_files, steps.variables)
        return [*stack, shared, Layer("project", key, shared)]

    def is_shared(self) -> bool:
        """Whether another fixmill is using this sandbox's cache now."""
        return self._scratch.has_company()

    def prepare(self, environment: Environment, base: Checkout) -> BuiltEnvironment:
        """Raises BuildFailed."""
        steps = steps_for(environment)
        *stack, shared, project = self.layers(environment, base)
        activity.trying(environment.repairs)
        self._install_tools(environment.tools)
        if not self.sandbox.has(shared):
            variables = {**steps.install_variables, **self._network.secrets(steps.install_secrets)}
            roomy = replace(self._limits, disk_mb=None)  # It installs a whole system.
            for step, (below, layer) in zip(steps.provisioning, pairwise(stack), strict=True):
                given = variables if step.online else {}
                job = Job(below, step.script, roomy, {}, given, online=step.online, may_sudo=True)
                self._build(layer, provision.STEP, job, _checkout_at(step.commit, base))
            install = Job(stack[-1], steps.install, self._limits, steps.install_files, variables, online=True)
            self._build(shared, "install", install)
        build = Job(
            shared, steps.build_base, self._limits, steps.build_files, steps.variables, hosts=steps.hosts
        )
        self._build(project, "build", build, base)
        activity.begin("looking for other copies of the project")
        likeness = Likeness.of(base.files, environment.project_names)
        return BuiltEnvironment(self.sandbox, project, steps, self._copies.masks(shared, likeness), likeness)

    def ask(self, question: OnlineJob) -> Mapping[str, bytes]:
        tools = self._tools(tuple(question.tools), question.system)
        inputs = (question.script, question.files, question.variables, question.checkout_key)
        key = digest(sorted(question.tools), self.sandbox.architecture, self._network.indexes, *inputs)
        answer = self._answers / f"{key}.json"
        with self._turn(key, question.step):
            if not answer.exists():
                self._install_tools(question.tools)
                variables = {**question.variables, **self._network.secrets(question.secrets)}
                job = Job(tools, question.script, self._limits, question.files, variables, online=True)
                outputs = self._run_step(key, question.step, job, question.checkout, None)
                texts = {
                    name: self._network.without_secrets(data.decode(errors="replace"))
                    for name, data in outputs.items()
                }
                answer.with_suffix(".part").write_text(json.dumps(texts))
                os.replace(answer.with_suffix(".part"), answer)
        return {name: text.encode() for name, text in json.loads(answer.read_bytes()).items()}

    def _tools(self, specs: tuple[str, ...], system: System | None = None) -> Layer:
        prefix = self.toolchains.folder(specs)
        described = asdict(system) if system else {}
        if not described.get("optional_packages"):  # Layers from before this field keep their keys.
            described.pop("optional_packages", None)
        key = digest(self.sandbox.identity, prefix.name, *([described] if system else []))
        return Layer("tools", key, source=prefix, system=system)

    def _install_tools(self, specs: Sequence[str]) -> None:
        activity.redact_with(self._network.redact)  # Every job comes after this.
        if not self.toolchains.folder(specs).exists():
            activity.begin(f"tools ({', '.join(specs)})")
        self.toolchains.prefix(specs)

    def _turn(self, key: str, step: str) -> AbstractContextManager[object]:
        lock = FileLock(self._locks / key)
        try:
            return lock.acquire(timeout=0)
        except Timeout:
            activity.begin(f"waiting for another task's {step} step")
            return lock.acquire()

    def _build(self, layer: Layer, step: str, job: Job, checkout: Checkout | None = None) -> None:
        with self._turn(layer.key, step):
            if not self.sandbox.has(layer):
                self._run_step(layer.key, step, job, checkout, layer)

    def _run_step(
        self, key: str, step: str, job: Job, checkout: Checkout | None, layer: Layer | None
    ) -> dict[str, bytes]:
        if key in self._failures:
            raise self._failures[key]
        if (free := shutil.disk_usage(self._answers).free) < _FEWEST_FREE_BYTES:
            raise SandboxFault(
                f"Only {free // 1_000_000} MB are free in {self._answers.parent}. Free some with "
                "`fixmill prune`, or set FIXMILL_CACHE to a folder on a larger disk."
            )
        activity.begin(step)
        files, variables, script = dict(job.files), dict(job.variables), f"set -e\n{job.script}"
        if job.online:
            files |= self._network.files
            variables |= self._network.variables
        with self._scratch.folder() as folder:
            if checkout:
                files["checkout.tar"] = folder / "checkout.tar"
                checkout.write_archive(folder / "checkout.tar")
                script = f"{_UNPACK} || exit\n{script}"
            with self.sandbox.run(replace(job, script=script, files=files, variables=variables)) as finished:
                outcome = finished.outcome
                if not outcome.succeeded:
                    late = (
                        ""
                        if outcome.exit_code
                        else f"\nStopped after {outcome.seconds:.0f} s (limits.build_seconds)."
                    )
                    self._failures[key] = BuildFailed(step, self._network.redact(outcome.log) + late)
                    raise self._failures[key]
                if layer is None:
                    return read_outputs(finished)
                finished.save_as(layer)
                return {}
