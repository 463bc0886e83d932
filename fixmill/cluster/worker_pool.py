"""Keep track of a cluster's workers, and share a list of jobs among them."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import Generic

from distributed import Client

from corpus.task import Task
from env_recipes.errors import BadSetup, SandboxFault
from fixmill.cluster.messages import Orders, WorkerLost
from fixmill.cluster.remote_worker import RemoteWorker, holdings
from fixmill.errors import WorkLeftOver
from fixmill.jobs import Item

_WAIT_FOR_A_WORKER_SECONDS = 30
_LOOK_AHEAD = 50
"""How far a worker may reach past the next job, so that a stopped run has still gone in about its order."""


class WorkerPool:
    def __init__(self, client: Client, orders: Orders, note: Callable[[str], None]) -> None:
        self._client, self._orders, self._note = client, orders, note
        self._remotes: dict[str, RemoteWorker] = {}
        self._refused: dict[str, str] = {}
        self._lock = threading.Lock()
        self.site: tuple[str, str] | None = None
        """The first worker's sandbox and architecture. A proof holds for one of each."""
        self.is_closed = False

    def present(self) -> list[RemoteWorker]:
        """Takes in those that have joined. Waits a while if there is none."""
        deadline = time.monotonic() + _WAIT_FOR_A_WORKER_SECONDS
        while not self.is_closed:
            with self._lock:
                self._update()
                if self._remotes:
                    return list(self._remotes.values())
            if self._refused and self.site is None:
                raise BadSetup("\n".join(["No worker can be used.", *self._refused.values()]))
            if time.monotonic() > deadline:
                break
            time.sleep(0.5)
        raise WorkLeftOver("The cluster has no worker. Start one, and give the same command again.")

    def close(self) -> None:
        self.is_closed = True
        for remote in list(self._remotes.values()):
            remote.dismiss()

    def _update(self) -> None:
        try:
            threads = self._client.nthreads()
        except Exception as error:  # Dask raises a bare Exception once its connection has closed.
            raise WorkLeftOver(f"The scheduler is gone ({error}). Start it, and try again.") from error
        for address, remote in list(self._remotes.items()):
            if address not in threads or remote.gone.is_set():
                self._remotes.pop(address).gone.set()
                self._note(f"The worker {address} was lost. Its jobs will run again.")
        for address in sorted(threads.keys() - self._remotes.keys() - self._refused.keys()):
            try:
                self._remotes[address] = self._admitted(address, threads[address])
            except WorkerLost:
                continue
            except (BadSetup, SandboxFault) as problem:
                self._refused[address] = f"The worker {address} is left out. {problem}"
                self._note(self._refused[address])

    def _admitted(self, address: str, threads: int) -> RemoteWorker:
        remote = RemoteWorker(
            self._client, address, min(threads, self._orders.sandbox.jobs or threads), self._orders
        )
        self.site = self.site or (remote.sandbox, remote.architecture)
        if self.site != (remote.sandbox, remote.architecture):
            remote.dismiss()
            raise BadSetup(f"It has {remote.sandbox} on {remote.architecture}, unlike the others.")
        return remote


class Backlog(Generic[Item]):
    def __init__(self, items: Sequence[Item], task_of: Callable[[Item], Task]) -> None:
        self._waiting = [(holdings(task_of(item)), item) for item in items]
        self._lock = threading.Lock()

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def take(self, holds: set[str], others_hold: Sequence[set[str]]) -> list[Item]:
        """None or one: a job whose build the worker holds, then its environment, then one that none holds."""

        def cost(index: int) -> tuple[bool, ...]:
            keys = self._waiting[index][0]
            elsewhere = [any(key in other for other in others_hold) for key in keys if key not in holds]
            return (*(key not in holds for key in keys), *elsewhere)

        with self._lock:
            if not self._waiting:
                return []
            keys, item = self._waiting.pop(min(range(min(len(self._waiting), _LOOK_AHEAD)), key=cost))
            holds.update(keys)
            return [item]
