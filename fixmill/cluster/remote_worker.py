"""One worker, as the bench's machine sees it."""

import itertools
import secrets
import threading
import warnings
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from distributed import Client, KilledWorker

from corpus.proving.sources import Sources
from corpus.task import Task
from env_recipes.errors import BadSetup
from env_recipes.keys import digest
from fixmill.cluster import worker_session
from fixmill.cluster.excerpt import Excerpt, objects_of
from fixmill.cluster.messages import Orders, WorkerLost, packed, unpacked

_RENEWALS_A_LEASE = 10
_PARCEL_BYTES = 20_000_000
warnings.filterwarnings("ignore", "Sending large graph")


def holdings(task: Task) -> tuple[str, str]:
    """Names for a task's own build, and for the environment that it is likely to share."""
    shared: object = (task.language, task.fix_date.year, task.fix_date.month > 6)
    if task.proof:
        shared = task.proof.environment.model_dump(mode="json", include={"tools", "locks", "parts"})
    return digest(task.base_tree), digest(shared)


class RemoteWorker:
    def __init__(self, client: Client, address: str, seats: int, orders: Orders) -> None:
        """Raises BadSetup and WorkerLost."""
        self.address, self.seats = address, seats
        self.gone = threading.Event()
        self._client, self._name = client, secrets.token_hex(8)
        self._sending = threading.Lock()
        self._objects: set[str] = set()
        self._tasks: set[str] = set()
        self._calls = itertools.count()
        self._check_installed()
        self.call("open", orders)
        threading.Thread(target=self._renew, daemon=True).start()
        self.sandbox, self.architecture, self.holds = self.call("describe")

    def call(self, method: str, *arguments: object) -> Any:
        """Pinned to this worker, so that Dask runs nothing a second time behind our back."""
        try:
            future = self._client.submit(
                worker_session.carry_out,
                self._name,
                packed((method, arguments)),
                key=f"{method}-{self._name}-{next(self._calls)}",
                workers=[self.address],
            )
            answer = self._wait_for(future)
        except (OSError, CancelledError, KilledWorker) as error:
            self.gone.set()
            raise WorkerLost from error
        result, failure = unpacked(answer)
        if isinstance(failure, WorkerLost):
            self.gone.set()
        if failure:
            raise failure
        return result

    def send(self, task: Task, sources: Sources) -> None:
        """Each git object travels to a worker once."""
        with self._sending:
            self.holds.update(holdings(task))
            if task.id in self._tasks:
                return
            excerpt, batch, size = Excerpt.of(task, sources), [], 0
            for commit in excerpt.trees:
                for each in objects_of(sources.checkout(task, commit).files, self._objects):
                    batch.append(each)
                    if (size := size + len(each[1])) > _PARCEL_BYTES:
                        self.call("receive", batch)
                        batch, size = [], 0
            self.call("receive", batch)
            self.call("expect", task.id, excerpt, holdings(task))
            self._tasks.add(task.id)

    def dismiss(self) -> None:
        """Its sandboxes end."""
        was_there = not self.gone.is_set()
        self.gone.set()
        if was_there:
            self._ask(worker_session.renew, self._name, is_over=True)

    def _wait_for(self, future: Any) -> bytes:
        done = threading.Event()
        future.add_done_callback(lambda _: done.set())
        while not done.wait(0.2):
            if self.gone.is_set():
                future.release()
                raise WorkerLost
        return bytes(future.result(timeout=10 * worker_session.LEASE_SECONDS))

    def _check_installed(self) -> None:
        def has_fixmill() -> bool:  # Travels whole, as the worker may lack this module.
            from importlib.util import find_spec

            return find_spec("fixmill") is not None

        if self._ask(has_fixmill) is False:
            raise BadSetup("It has no fixmill. Start it from an installation of `fixmill[cluster]`.")

    def _renew(self) -> None:
        while not self.gone.wait(worker_session.LEASE_SECONDS / _RENEWALS_A_LEASE):
            if not self._ask(worker_session.renew, self._name):
                self.gone.set()

    def _ask(self, function: Any, *arguments: object, **keywords: Any) -> Any:
        """At once, however busy its threads are. None if it does not answer."""
        with suppress(Exception):  # Dask raises all sorts for a worker that is going or gone.
            return self._client.run(function, *arguments, workers=[self.address], **keywords)[self.address]
        return None
