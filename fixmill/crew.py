"""Who does a command's jobs: this machine, or a cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from corpus.grading.grader import Grade
from corpus.proving.examiner import Examiner
from corpus.proving.sources import Sources
from corpus.task import Failure, Proof, Strength, Task
from env_recipes.errors import BadSetup
from fixmill.bench import Bench
from fixmill.jobs import Item, for_each
from fixmill.progress import Progress
from fixmill.station import Station
from harness.agent import Agent, Work
from harness.agents.setup import SetUpAgent
from harness.kinds.base import Kind
from mining.split import Split

if TYPE_CHECKING:
    from harness.metering import OpenSession


class Crew(Protocol):
    """The four jobs are a `Station`'s, and are called from inside `for_each`."""

    sources: Sources
    sandbox: str
    architecture: str

    def for_each(
        self, items: Sequence[Item], task_of: Callable[[Item], Task], do: Callable[[Item], object]
    ) -> None: ...

    def outfit(self, agent: SetUpAgent, kind: Kind) -> None:
        """Before anything is spent, so that an agent that cannot be installed stops the run."""

    def prove(self, task: Task, split: Split) -> Proof | Failure: ...

    def strength(self, task: Task, split: Split) -> Strength: ...

    def attempt(
        self, task: Task, agent: Agent, kind: Kind, evidence: Path, open_session: "OpenSession | None"
    ) -> Work: ...

    def mark(self, task: Task, split: Split, evidence: Path) -> Grade: ...


def is_proved_for(crew: Crew, task: Task) -> bool:
    return crew.sources.is_proved_in(task, crew.sandbox, crew.architecture)


class LocalCrew(Station):
    def __init__(self, bench: Bench, examiner: Examiner, progress: Progress) -> None:
        super().__init__(examiner, bench.cache, progress.note)
        sandbox = examiner.workshop.sandbox
        self.sources, self.sandbox, self.architecture = examiner.sources, sandbox.name, sandbox.architecture
        self._jobs = bench.config.sandbox.jobs

    def for_each(
        self, items: Sequence[Item], task_of: Callable[[Item], Task], do: Callable[[Item], object]
    ) -> None:
        for_each(items, do, self._jobs, self.examiner.workshop.sandbox)

    def outfit(self, agent: SetUpAgent, kind: Kind) -> None:
        self.kits(agent, kind)


@contextmanager
def open_crew(bench: Bench, progress: Progress) -> Iterator[Crew]:
    if not bench.config.sandbox.scheduler:
        with bench.examiner() as examiner:
            yield LocalCrew(bench, examiner, progress)
        return
    if find_spec("distributed") is None:
        raise BadSetup("--scheduler needs Dask. Install fixmill with its extra: `fixmill[cluster]`.")
    from fixmill.cluster.crew import open_cluster

    with open_cluster(bench, progress) as crew:
        yield crew
