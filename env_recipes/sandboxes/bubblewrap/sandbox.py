"""The sandbox that needs no daemon: Linux namespaces over the host's read-only `/usr`."""

import os
import platform
import shutil
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from env_recipes.errors import BadSetup, SandboxFault
from env_recipes.sandboxes import base, host_files
from env_recipes.sandboxes.base import FinishedJob, FoundFile, Job, Layer, Mask, Outcome, outermost
from env_recipes.sandboxes.bubblewrap.process import is_watchable, run_job
from env_recipes.sandboxes.bubblewrap.remedies import install_command, remedy
from env_recipes.sandboxes.bubblewrap.shared_files import SharedFiles, share_of_bytes
from env_recipes.sandboxes.bubblewrap.system_notes import SystemNotes
from env_recipes.sandboxes.bubblewrap.watcher import DiskWatcher, folder_bytes
from env_recipes.sandboxes.free_space import FreeSpaceGuard
from env_recipes.sandboxes.supervision import SCRIPT_NAME, Guard, input_bytes, script_text
from env_recipes.scratch import Scratch, remove_tree

_SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32")
# Where people keep source code and settings under /usr.
_NEVER_SHOWN = ("/usr/src", "/usr/local/src", "/usr/local/etc")
_BORROWED_SETTINGS = (
    *("alternatives", "ld.so.cache", "ld.so.conf", "ld.so.conf.d", "os-release", "protocols", "services"),
    *("mime.types", "terminfo", "ssl/certs"),
)
_OWN_SETTINGS = {
    "passwd": f"root:x:0:0::/root:/bin/sh\nagent:x:{base.USER_ID}:{base.USER_ID}::{base.HOME}:/bin/sh\n",
    "group": f"root:x:0:\nagent:x:{base.USER_ID}:\n",
    "hosts": "127.0.0.1 localhost\n::1 localhost\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
}
_OWNED_BY = {"shared": (base.SHARED,), "project": (base.WORKSPACE, base.PROJECT)}
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--uid", str(base.USER_ID), "--gid", str(base.USER_ID)),
    *("--cap-drop", "ALL", "--hostname", "localhost", "--die-with-parent", "--new-session", "--as-pid-1"),
)


def _name(folder: str) -> str:
    return folder.rsplit("/", 1)[1]


@dataclass
class _Finished:
    outcome: Outcome
    _folder: Path
    _layers: Path
    _shared_files: SharedFiles

    def files(self, folder: str, most_bytes: int) -> Iterator[FoundFile]:
        return host_files.walk(self._folder / _name(folder), most_bytes)

    def save_as(self, layer: Layer) -> None:
        staged = self._folder / "layer"
        staged.mkdir()
        for folder in _OWNED_BY[layer.kind]:
            (self._folder / _name(folder)).rename(staged / _name(folder))
        self._shared_files.link(staged)
        staged.rename(self._layers / layer.key)


class Bubblewrap:
    name = "bubblewrap"
    capacity: base.Capacity | None = None

    def __init__(self, cache: Path, scratch: Scratch, private: Sequence[Path]) -> None:
        """`private` folders are hidden even where they lie inside the borrowed system."""
        self._program = _working_program()
        self.architecture = platform.machine()
        self.identity = f"{self.name} {self.architecture}"
        self._layers, self._downloads = cache / "layers", cache / "downloads"
        self._layers.mkdir(parents=True, exist_ok=True)
        self._downloads.mkdir(exist_ok=True)
        self._shared_files = SharedFiles(cache / "shared-files")
        self._scratch = scratch
        self._cancelled = threading.Event()
        hidden = {path.resolve() for path in (*private, cache, Path.home(), *map(Path, _NEVER_SHOWN))}
        self._hidden = [
            Mask(str(path), path.is_dir())
            for path in sorted(hidden)
            if path.exists() and any(Path(folder) in path.parents for folder in _SYSTEM_FOLDERS)
        ]
        self.system_notes = SystemNotes(
            cache / "system", _SYSTEM_FOLDERS, [mask.path for mask in self._hidden]
        )

    @cached_property
    def enforces(self) -> frozenset[str]:
        watched = is_watchable([self._program, *_ISOLATION, *_system_arguments()])
        always = {"seconds", "quiet_seconds", "log_bytes", "disk_mb"}
        return frozenset(always | {"memory_mb", "processes"} if watched else always)

    @cached_property
    def _has_overlays(self) -> bool:
        """They need bubblewrap 0.11 and Linux 5.11, and a cache that is not itself on an overlay."""
        with self._scratch.folder() as folder:
            (folder / "lower/folder/inner").mkdir(parents=True)
            (folder / "lower/file").touch()
            overlay = _overlay_arguments(folder / "lower", folder / "upper", base.WORKSPACE)
            # Some file systems take the mount, and then cannot hide what lies below.
            script = f"cd {base.WORKSPACE} && mv file moved && rm -r folder && mkdir folder folder/inner"
            return _trial(self._program, *overlay, script=script).returncode == 0

    def _is_overlaid(self, job: Job) -> bool:
        return job.is_disposable and job.layer.kind == "project" and self._has_overlays

    def has(self, layer: Layer) -> bool:
        return (self._layers / layer.key).is_dir()

    def stored(self) -> Mapping[str, int]:
        layers = sorted(self._layers.iterdir(), key=lambda layer: (layer / _name(base.SHARED)).exists())
        return {layer.name: share_of_bytes(layer) for layer in layers}

    def discard(self, key: str) -> None:
        # Moved away first, so that no one finds half a layer.
        with self._scratch.folder() as folder, suppress(FileNotFoundError):
            (self._layers / key).rename(folder / "discarded")

    def discard_downloads(self) -> None:
        remove_tree(self._downloads)
        self._shared_files.discard_unused()

    def cancel(self) -> None:
        self._cancelled.set()

    @contextmanager
    def run(self, job: Job) -> Iterator[FinishedJob]:
        with self._scratch.folder() as folder:
            try:
                arguments, guards = self._arguments(job, folder), self._guards(job, folder)
                room = FreeSpaceGuard(folder, partial(folder_bytes, folder))
                outcome = run_job(self._program, arguments, job, folder, [*guards, room], self._cancelled)
                room()  # A job whose write has failed may end before it is looked at.
            except OSError as error:
                raise SandboxFault(f"The sandbox could not be set up: {error}") from error
            yield _Finished(outcome, folder, self._layers, self._shared_files)

    def _arguments(self, job: Job, folder: Path) -> list[str]:
        arguments = [*_ISOLATION, *_system_arguments(), *_settings_arguments(folder, job)]
        arguments += self._layer_arguments(job, folder)
        for target in ("/tmp", "/var/tmp", base.HOME, base.JOB, base.OUTPUTS):
            source = folder / ("var-tmp" if target == "/var/tmp" else _name(target))
            source.mkdir()
            arguments += ["--bind", str(source), target]
        for name, content in {**job.files, SCRIPT_NAME: script_text(job)}.items():
            staged = folder / _name(base.JOB) / name
            if isinstance(content, Path):
                shutil.copyfile(content, staged)
            else:
                staged.write_bytes(content)
        if job.online:
            arguments += ["--share-net", "--bind", str(self._downloads), base.DOWNLOADS]
        for mount in job.mounts:
            arguments += ["--ro-bind", str(mount), str(mount)]
        for name, agent_install in job.agent_installs.items():
            arguments += ["--ro-bind", str(agent_install), f"{base.AGENT_INSTALLS}/{name}"]
        for mask in outermost([*self._hidden, *job.masks]):
            # Read-only, as files in such a folder would take memory that the watcher does not see.
            empty_folder = ["--tmpfs", mask.path, "--remount-ro", mask.path]
            arguments += empty_folder if mask.is_folder else ["--ro-bind", "/dev/null", mask.path]
        return [*arguments, "--remount-ro", "/"]

    def _layer_arguments(self, job: Job, folder: Path) -> list[str]:
        stack: dict[str, Layer] = {}
        below: Layer | None = job.layer
        while below:
            stack[below.kind], below = below, below.parent
        if (system := stack["tools"].system) and system.needs_docker:
            raise BadSetup(
                "A recipe with an image, a Dockerfile, Debian packages or memcached needs Docker. "
                "Use --sandbox docker, or name conda-forge packages in its `tools` instead."
            )
        arguments = ["--ro-bind", str(stack["tools"].source), base.TOOLS]
        for kind, targets in _OWNED_BY.items():
            for target in targets:
                own = folder / _name(target)
                saved = self._layers / stack[kind].key / _name(target) if kind in stack else None
                if saved and kind == "shared":
                    arguments += ["--ro-bind", str(saved), target]
                    continue
                if saved and self._is_overlaid(job):
                    arguments += _overlay_arguments(saved, own, target)
                    continue
                if saved:
                    _copy(saved, own)
                else:
                    own.mkdir()
                arguments += ["--bind", str(own), target]
        return arguments

    def _guards(self, job: Job, folder: Path) -> list[Guard]:
        if not job.limits.disk_mb:
            return []
        is_copied = job.layer.kind == "project" and not self._is_overlaid(job)
        copied = [self._layers / job.layer.key] if is_copied else []
        return [DiskWatcher(folder, copied, input_bytes(job), job.limits.disk_mb)]


def _copy(source: Path, destination: Path) -> None:
    # Two files that are alike may be stored as one, and a write to either must not reach the other.
    command = ["cp", "-a", "--no-preserve=links", "--reflink=auto", str(source), str(destination)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SandboxFault(f"The workspace could not be copied: {done.stderr.strip()[-300:]}")


def _overlay_arguments(lower: Path, upper: Path, target: str) -> list[str]:
    work = upper.with_suffix(".work")
    upper.mkdir()
    work.mkdir()
    return ["--overlay-src", str(lower), "--overlay", str(upper), str(work), target]


def _system_arguments() -> list[str]:
    arguments = ["--proc", "/proc", "--dev", "/dev"]
    for name in ("online", "possible"):  # Some allocators, such as MongoDB's, abort without them.
        arguments += ["--ro-bind-try", *[f"/sys/devices/system/cpu/{name}"] * 2]
    for folder in map(Path, _SYSTEM_FOLDERS):
        if folder.is_symlink():
            arguments += ["--symlink", os.readlink(folder), str(folder)]
        elif folder.is_dir():
            arguments += ["--ro-bind", str(folder), str(folder)]
    return arguments


def _settings_arguments(folder: Path, job: Job) -> list[str]:
    borrowed = (*_BORROWED_SETTINGS, "resolv.conf", "hosts") if job.online else _BORROWED_SETTINGS
    arguments = [word for name in borrowed for word in ("--ro-bind-try", f"/etc/{name}", f"/etc/{name}")]
    hosts = _OWN_SETTINGS["hosts"] + "".join(f"127.0.0.1 {host}\n" for host in job.hosts)
    for name, text in (_OWN_SETTINGS | {"hosts": hosts}).items():
        if name not in borrowed:
            (folder / name).write_text(text)
            arguments += ["--ro-bind", str(folder / name), f"/etc/{name}"]
    return arguments


def _trial(program: str, *arguments: str, script: str = ":") -> subprocess.CompletedProcess[str]:
    command = [program, *_ISOLATION, *_system_arguments(), *arguments, "/bin/sh", "-c", script]
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)


def _working_program() -> str:
    if platform.system() != "Linux":
        raise BadSetup("bubblewrap runs only on Linux. Start Docker, and use --sandbox docker.")
    program = shutil.which("bwrap")
    if program is None:
        raise BadSetup(f"bubblewrap is not installed. Install it: {install_command()}")
    if (done := _trial(program)).returncode:
        complaint = done.stderr.strip()
        raise BadSetup(
            f"bubblewrap cannot make a sandbox here ({complaint}). {remedy(complaint)} "
            "Or start Docker, and use --sandbox docker."
        )
    return program
