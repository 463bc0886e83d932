"""Read a clone on several cores. pygit2 holds the GIL while it reads, so threads would gain nothing."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from itertools import islice
from typing import Any, Generic, TypeVar

Owner = TypeVar("Owner")
Result = TypeVar("Result")
Item = TypeVar("Item")

# Each holds about 35 MB, and under half of mining's work can be shared out.
_MOST_WORKERS = 4
_MOST_AHEAD = 16
_STOPS = {signal.SIGINT, signal.SIGTERM}
_THREADS = "/proc/self/task"
_owner: Any = None


class Workers(Generic[Owner]):
    """Within `with`, jobs run in forks, each on its copy of `owner` as it was on entering. Jobs only read.

    Elsewhere, and wherever forking is unsafe or fails, they run in this process.
    """

    def __init__(self, owner: Owner) -> None:
        self._owner = owner
        self._pool: ProcessPoolExecutor | None = None

    def __enter__(self) -> None:
        if (count := _worker_count()) < 2:
            return
        others = set(multiprocessing.active_children())
        # Ctrl-C must not reach a fork before it has left this process group.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)
        try:
            fork = multiprocessing.get_context("fork")
            pool = ProcessPoolExecutor(count, fork, _become_worker, (self._owner,))
            pool.submit(int)  # The first job forks them all, and no thread may be started before that.
            self._pool = pool
        except (OSError, RuntimeError):  # There are no semaphores, or no more processes are allowed.
            for started in set(multiprocessing.active_children()) - others:
                started.kill()
                started.join()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    def __exit__(self, *_: object) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.shutdown(cancel_futures=True)

    def map(self, job: Callable[[Owner, Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """In order. The forks start at once, and stay only a few items ahead, to bound the memory."""
        submitted = ((item, self._submit(job, item)) for item in items)
        ahead = deque(islice(submitted, _MOST_AHEAD))

        def results() -> Iterator[Result]:
            while ahead:
                item, future = ahead.popleft()
                ahead.extend(islice(submitted, 1))
                # A job that failed is run again here, so that its error is raised as with no forks.
                yield future.result() if future and future.exception() is None else job(self._owner, item)

        return results()

    def _submit(self, job: Callable[[Owner, Item], Result], item: Item) -> Future[Result] | None:
        try:
            return self._pool.submit(_run, job, item) if self._pool else None
        except BrokenExecutor:  # A worker was killed.
            return None


def _worker_count() -> int:
    """A fork would inherit the locks that other threads hold. Only Linux lists those that libraries start."""
    threads = os.listdir(_THREADS) if sys.platform == "linux" and os.path.isdir(_THREADS) else ()
    if len(threads) != 1 or multiprocessing.current_process().daemon:
        return 0
    return min(len(os.sched_getaffinity(0)), _MOST_WORKERS)


def _become_worker(owner: object) -> None:
    global _owner
    _owner = owner
    gc.freeze()  # The collector would touch, and so copy, all that it shares with its parent.
    # Only the parent stops it: it would wait for ever for the rest of a result that was cut short.
    os.setpgid(0, 0)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPS)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """After `kill -9`, a worker would wait for jobs for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(job: Callable[[Any, Item], Result], item: Item) -> Result:
    return job(_owner, item)
