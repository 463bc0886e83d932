"""Read a clone on several cores. pygit2 holds the GIL while it reads, so threads would gain nothing.

The standard library's pools share one pipe, and wait for ever if a process dies while it writes to that.
"""

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, cycle
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Generic, TypeVar

import pygit2

Owner = TypeVar("Owner")
Result = TypeVar("Result")
Item = TypeVar("Item")

# Each holds up to 50 MB, and only about half of mining's work can be shared out.
_MOST_WORKERS = 4
_STOPS = {signal.SIGINT, signal.SIGTERM}
_THREADS = "/proc/self/task"


class Workers(Generic[Owner]):
    """Within `with`, jobs run in forks, each on its copy of `owner` as it was on entering. Jobs only read.

    Elsewhere, and wherever forking is unsafe or fails, they run in this process.
    """

    def __init__(self, owner: Owner) -> None:
        self._owner = owner
        self._forks: dict[Connection, BaseProcess] = {}
        self._awaited = 0

    def __enter__(self) -> None:
        gc.freeze()  # The collector would touch, and so copy, all that the processes share.
        # A fork must not answer Ctrl-C as its parent does.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)
        try:
            with suppress(OSError):  # No more processes are allowed.
                for _ in range(_worker_count()):
                    ours, theirs = multiprocessing.Pipe()
                    given = self._owner, theirs, [ours, *self._forks]
                    fork = multiprocessing.get_context("fork").Process(target=_work, args=given, daemon=True)
                    with theirs:
                        fork.start()
                    self._forks[ours] = fork
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    def __exit__(self, *_: object) -> None:
        forks, self._forks, self._awaited = self._forks, {}, 0
        for fork in forks.values():
            fork.kill()
        for pipe, fork in forks.items():
            fork.join()
            pipe.close()
        gc.unfreeze()

    def map(
        self, job: Callable[[Owner, Item], Result], items: Sequence[Item], batch: int = 1
    ) -> Iterator[Result]:
        """In order. The forks start at once, and go one `batch` further ahead than their pipes hold."""
        if not self._forks or self._awaited:
            return (job(self._owner, item) for item in items)
        batches = [items[start : start + batch] for start in range(0, len(items), batch)]
        pipes, self._awaited = list(self._forks), len(batches)
        for index, pipe in enumerate(pipes):
            with suppress(OSError):  # It was killed.
                pipe.send((job, batches[index :: len(pipes)]))
        return chain.from_iterable(map(partial(self._results, job), cycle(pipes), batches))

    def close(self) -> None:
        """Each fork ends, and frees its memory, once it has done the jobs that it has."""
        for pipe in self._forks:
            with suppress(OSError):
                pipe.send(None)

    def _results(
        self, job: Callable[[Owner, Item], Result], pipe: Connection, batch: Sequence[Item]
    ) -> Iterable[Result]:
        """What a fork failed to do is done here, so that any error is raised as it is with no forks."""
        self._awaited -= 1
        with suppress(EOFError, OSError):
            return list(pipe.recv())
        pipe.close()  # Whatever else came through it would be out of step.
        return (job(self._owner, item) for item in batch)


def _worker_count() -> int:
    """A fork would inherit the locks that other threads hold. Only Linux lists those that libraries start."""
    threads = os.listdir(_THREADS) if sys.platform == "linux" and os.path.isdir(_THREADS) else ()
    if len(threads) != 1 or multiprocessing.current_process().daemon:
        return 0
    cores = len(os.sched_getaffinity(0))
    return min(cores, _MOST_WORKERS) if cores > 1 else 0


def _work(owner: object, pipe: Connection, parents_ends: Sequence[Connection]) -> None:
    """It ends with its parent, when told to, or at the first job that fails."""
    pygit2.settings.enable_caching(False)  # Each fork would fill a cache, and be no quicker for it.
    for end in parents_ends:
        end.close()
    for stop in _STOPS:
        signal.signal(stop, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPS)
    with suppress(Exception):
        for job, batches in iter(pipe.recv, None):
            for batch in batches:
                pipe.send([job(owner, item) for item in batch])
