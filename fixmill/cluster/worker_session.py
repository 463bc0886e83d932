"""A worker's side of one command: its sandbox, and the trees that it has been sent."""

import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pygit2
from distributed import get_client

from corpus.grading.grader import Grade
from corpus.proof import Failure, Proof, Strength
from corpus.proving.sources import Sources
from corpus.proving.task_validator import TaskValidator
from corpus.task import Task
from env_recipes.errors import BadSetup
from fixmill.bench import open_builder
from fixmill.cluster.excerpt import Excerpt, SentHistory
from fixmill.cluster.messages import Orders, WorkerLost, packed, read_folder, unpacked, write_folder
from fixmill.cluster.wire import Wire
from fixmill.folders import cache_folder
from fixmill.worker import Worker
from harness.agent import Agent, AgentResult, EarlierSteps
from harness.agents.setup import SetUpAgent
from harness.errors import BadAgent
from harness.kinds.base import Kind
from harness.mounts import Mount, open_mount
from mining.split import Split

if TYPE_CHECKING:
    from harness.metering import OpenSession

LEASE_SECONDS = 20.0
"""A post that hears nothing for so long takes its command for killed, and ends its sandboxes."""
_WORKER_SESSIONS: dict[str, "WorkerSession"] = {}


class WorkerSession:
    def __init__(self, orders: Orders, stack: ExitStack) -> None:
        if version("fixmill") != orders.version:
            raise BadSetup(f"It has fixmill {version('fixmill')}. Install {orders.version} there.")
        cache = cache_folder()
        builder, scratch = stack.enter_context(open_builder(orders.sandbox, orders.limits, [cache]))
        self.sandbox = builder.sandbox
        self._folder, self._held = stack.enter_context(scratch.folder()), cache / "held"
        self._objects = self._folder / "objects.git"
        pygit2.init_repository(self._objects, bare=True)
        self._held.mkdir(exist_ok=True)
        self._histories: dict[str, SentHistory] = {}
        self._mount_problems: dict[str, str | None] = {}
        self._wires: set[Wire] = set()
        self.heard, self.jobs = time.monotonic(), set[threading.Thread]()
        sources = Sources(lambda task: self._histories[task.id], orders.recipes, orders.hide)
        self._worker = Worker(TaskValidator(sources, builder, orders.limits), cache, print, orders.quality)

    def prove(self, task: Task, split: Split, wire: tuple[str, str] | None) -> Proof | Failure:
        with self._borrowing(wire) as open_session:
            return self._worker.prove(task, split, open_session)

    def strength(self, task: Task, split: Split, wire: tuple[str, str] | None) -> Strength:
        with self._borrowing(wire) as open_session:
            return self._worker.strength(task, split, open_session)

    def describe(self) -> tuple[str, str, set[str]]:
        return self.sandbox.name, self.sandbox.architecture, {note.name for note in self._held.iterdir()}

    def receive(self, objects: Sequence[tuple[int, bytes]]) -> None:
        git = pygit2.Repository(self._objects)
        for kind, data in objects:
            git.odb.write(kind, data)

    def expect(self, task_id: str, excerpt: Excerpt, keys: Sequence[str]) -> None:
        self._histories[task_id] = SentHistory(excerpt, self._objects)
        for key in keys:
            (self._held / key).touch()

    def attempt(
        self, task: Task, agent: Agent, kind: Kind, earlier: EarlierSteps | None, wire: tuple[str, str] | None
    ) -> tuple[AgentResult, dict[str, bytes]]:
        for mount in agent.setup.mounts if isinstance(agent, SetUpAgent) else ():
            if problem := self._mount_problem(mount):
                return AgentResult().as_error("cannot_start", problem), {}
        with tempfile.TemporaryDirectory(dir=self._folder) as folder, self._borrowing(wire) as open_session:
            work = self._worker.attempt(task, agent, kind, Path(folder), open_session, earlier)
            return work, read_folder(Path(folder))

    def grade_attempt(
        self, task: Task, split: Split, evidence: Mapping[str, bytes], wire: tuple[str, str] | None
    ) -> Grade:
        with tempfile.TemporaryDirectory(dir=self._folder) as folder, self._borrowing(wire) as open_session:
            write_folder(Path(folder), evidence)
            return self._worker.grade_attempt(task, split, Path(folder), open_session)

    def end_jobs(self) -> None:
        self.sandbox.cancel()
        for wire in list(self._wires):
            wire.stop()
        while self.jobs:
            time.sleep(0.1)

    def _mount_problem(self, mount: Mount) -> str | None:
        key = f"{mount.path} {mount.digest}"
        if key not in self._mount_problems:
            try:
                is_same = open_mount(mount.path, {cache_folder(): "the cache"}).digest == mount.digest
            except BadAgent:
                is_same = False
            problem = f"a worker lacks {mount.path}, or has other files there. Copy it to every worker."
            self._mount_problems[key] = None if is_same else problem
        return self._mount_problems[key]

    @contextmanager
    def _borrowing(self, names: tuple[str, str] | None) -> Iterator["OpenSession | None"]:
        if names is None:
            yield None
            return
        from fixmill.cluster.lent_session import BorrowedSession

        self._wires.add(wire := Wire(get_client(), *names))
        session = BorrowedSession(wire)
        (listener := threading.Thread(target=session.listen, daemon=True)).start()
        try:
            yield session.opened
        finally:
            self._wires.discard(wire)
            wire.stop()
            listener.join()
            wire.close()


def _open(name: str, orders: Orders) -> None:
    with ExitStack() as stack:
        _WORKER_SESSIONS[name] = WorkerSession(orders, stack)
        threading.Thread(target=_keep, args=(name, stack.pop_all()), daemon=True).start()


def _keep(name: str, stack: ExitStack) -> None:
    with stack:
        while time.monotonic() - _WORKER_SESSIONS[name].heard < LEASE_SECONDS:
            time.sleep(0.2)
        _WORKER_SESSIONS.pop(name).end_jobs()


def renew(name: str, *, is_over: bool = False) -> bool:
    """Whether the post is still there."""
    if worker_session := _WORKER_SESSIONS.get(name):
        worker_session.heard = time.monotonic() - (LEASE_SECONDS if is_over else 0)
    return worker_session is not None


def carry_out(name: str, message: bytes) -> bytes:
    """Dask sees only bytes, so that it neither walks through the arguments nor logs them."""
    worker_session, this = _WORKER_SESSIONS.get(name), threading.current_thread()
    outcome: tuple[object, Exception | None]
    try:
        method, arguments = _opened(message)
        job: Callable[..., object] = partial(_open, name)
        if worker_session:
            worker_session.jobs.add(this)
            job = getattr(worker_session, method)
        elif method != "open":
            raise WorkerLost
        outcome = job(*arguments), None
    except Exception as error:
        if not type(error).__module__.endswith(".errors"):  # Pickling drops a traceback, but keeps notes.
            error.add_note(f"On the worker:\n{traceback.format_exc()}")
        outcome = None, error
    finally:
        if worker_session:
            worker_session.jobs.discard(this)
    # What was cut short by the end of the lease must not pass for a result.
    return packed(outcome if worker_session is None or name in _WORKER_SESSIONS else (None, WorkerLost()))


def _opened(message: bytes) -> Any:
    try:
        return unpacked(message)
    except (ImportError, AttributeError) as error:
        raise BadSetup(f"A worker cannot load the job ({error}). Install your plug-ins there too.") from error
