"""What every sandbox provides.

A sandbox runs one job at a time on a stack of layers, and every process of the job ends with it.
All sandboxes show a job the same folders, so a recipe never needs to know which one it is in.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

TOOLS = "/opt/tools"
"""Interpreters and compilers."""
SHARED = "/opt/env"
"""Third-party dependencies, shared between commits."""
PROJECT = "/opt/project"
"""The project's own build."""
SERVICE_DATA = f"{PROJECT}/services"
WORKSPACE = "/workspace"
DOWNLOADS = "/opt/downloads"
"""Package caches. They can hold anything, so only online jobs see them."""
AGENT_INSTALLS = "/opt/fixmill"
"""Programs that fixmill brings along, such as an agent. They are on no PATH."""
JOB = "/fixmill"
"""This job's input files."""
OUTPUTS = f"{JOB}/out"
HOME = "/home/agent"
USER_ID = 1000
TIMELESS = 946_684_800
"""A file with this modification time may be stored once for all the layers that have its like."""
MEGABYTE = 1 << 20
KILLED = 137
"""The exit code of a job, or of its largest process, that went over a limit on memory, processes or disk."""


@dataclass(frozen=True)
class System:
    """What a recipe wants of the operating system, where the default is not enough."""

    image: str | None = None
    dockerfile: str | None = None
    """Its text. It is built with no context, so that nothing from the host can get in."""
    packages: tuple[str, ...] = ()
    """Debian packages."""
    has_sudo: bool = False
    """For the jobs that may use it. To all others it is of no use."""
    provisioned: str = ""
    """The key of the layer that last changed it."""
    optional_packages: tuple[str, ...] = ()
    """Debian packages that tests may need. Docker installs those that exist; bubblewrap shows the host's."""

    @property
    def needs_docker(self) -> bool:
        return replace(self, optional_packages=()) != System()

    def __or__(self, other: "System") -> "System":
        """This one, with the other's packages too."""
        return replace(
            self if self.needs_docker else other,
            packages=tuple(dict.fromkeys((*self.packages, *other.packages))),
            optional_packages=tuple(sorted({*self.optional_packages, *other.optional_packages})),
        )


@dataclass(frozen=True)
class Layer:
    """Tools, then any provisioning, then shared dependencies, then one commit's workspace and build."""

    kind: Literal["tools", "provision", "shared", "project"]
    key: str
    parent: "Layer | None" = None
    source: Path | None = None
    """For tools: the folder on the host that holds them."""
    system: System | None = None
    """For tools: what they lie on. For provisioning: what it makes of that."""


class Mask(NamedTuple):
    """A path that the job sees as empty."""

    path: str
    is_folder: bool


def outermost(masks: Collection[Mask]) -> list[Mask]:
    """Each once, less those that lie in a masked folder."""
    folders = {Path(mask.path) for mask in masks if mask.is_folder}
    return [mask for mask in dict.fromkeys(masks) if folders.isdisjoint(Path(mask.path).parents)]


@dataclass(frozen=True)
class Limits:
    seconds: float
    quiet_seconds: float | None = None
    """End the job when it has printed nothing for this long."""
    memory_mb: int | None = None
    processes: int | None = None
    log_bytes: int = 1_000_000
    disk_mb: int | None = None
    """What the job may add, in all the folders that it can write to."""


@dataclass(frozen=True)
class WaitingLimits(Limits):
    """For a job that may be kept waiting by something outside. That time is not its own."""

    waited: Callable[[], float] = float
    most_waited: float = 0.0


class Channel(Protocol):
    """A stream of bytes between the host and a job, which reads descriptor 3 and writes to descriptor 4."""

    def opened(self, send: Callable[[bytes], object]) -> None:
        """`send` blocks while the job does not read, and raises OSError once it has ended."""

    def received(self, data: bytes) -> None:
        """Must neither block nor raise, whatever the job wrote."""

    def closed(self) -> None:
        """The job's processes have ended. After this returns, `send` is not called again."""


@dataclass(frozen=True)
class Job:
    layer: Layer
    script: str
    """Run by `sh` in the workspace."""
    limits: Limits
    files: Mapping[str, bytes | Path] = field(default_factory=dict)
    """Put in the JOB folder, by name."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """`PATH` goes in front of the system's."""
    online: bool = False
    may_sudo: bool = False
    """Only for provisioning, which runs a commit of the project and nothing of an agent's."""
    mounts: tuple[Path, ...] = ()
    """Host files and folders, shown at the same path. No write reaches the host."""
    masks: tuple[Mask, ...] = ()
    agent_installs: Mapping[str, Path] = field(default_factory=dict)
    """Host folders that never change, shown read-only in the AGENT_INSTALLS folder, by name."""
    channel: Channel | None = None
    hosts: tuple[str, ...] = ()
    """Further names for the loopback address, by which an offline job finds its services."""
    is_disposable: bool = False
    """Only its OUTPUTS are read afterwards. It may then get an overlay of its layer, and not a copy."""


class Ending(StrEnum):
    EXITED = "exited"
    TIMED_OUT = "timed_out"
    STALLED = "stalled"


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    exit_code: int | None
    log: str
    seconds: float
    """Not counting `paused_seconds`."""
    paused_seconds: float = 0.0
    """For how long fixmill itself stood still meanwhile, as after Ctrl-Z."""
    breaches: tuple[str, ...] = ()
    """The limits on memory, processes or disk that it went over, in words."""

    @property
    def succeeded(self) -> bool:
        return self.exit_code == 0


class FoundFile(NamedTuple):
    """A regular file or a symlink, with git's mode. `read` is good until the next one is yielded."""

    path: str
    mode: int
    size: int
    read: Callable[[], bytes]


class FinishedJob(Protocol):
    @property
    def outcome(self) -> Outcome: ...

    def files(self, folder: str, most_bytes: int) -> Iterator[FoundFile]:
        """What is in the WORKSPACE or OUTPUTS, never following a link. Raises TooMuchOutput."""

    def save_as(self, layer: Layer) -> None:
        """Keep what the job built as a child of its layer, all at once or not at all."""


class Capacity(NamedTuple):
    cores: int
    memory_bytes: int


class Sandbox(Protocol):
    name: str
    architecture: str
    """As `uname -m` names it on Linux."""
    identity: str
    """Layers are reused only under the same identity."""
    capacity: Capacity | None
    """Of the machine that runs the jobs, where that need not be this one."""

    @property
    def enforces(self) -> frozenset[str]:
        """The fields of Limits that hold here."""

    def run(self, job: Job) -> AbstractContextManager[FinishedJob]:
        """Run the job to its end. Raises SandboxFault if it could not be started."""

    def has(self, layer: Layer) -> bool: ...

    def stored(self) -> Mapping[str, int]:
        """The key of each layer that is kept, with its own bytes. Children come before their parents."""

    def discard(self, key: str) -> None:
        """A layer that is in use, or that others lie on, may stay."""

    def discard_downloads(self) -> None:
        """Empty what online jobs see as DOWNLOADS, and all else that is only fetched or sent again."""

    def cancel(self) -> None:
        """End the jobs of every thread, now and from now on."""


def read_outputs(finished: FinishedJob, most_bytes: int = 200_000_000) -> dict[str, bytes]:
    return {found.path: found.read() for found in finished.files(OUTPUTS, most_bytes)}
