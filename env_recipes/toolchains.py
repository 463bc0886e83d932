"""Install interpreters and compilers from conda-forge into folders that fixmill owns."""

import asyncio
import os
import re
import shutil
import struct
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from env_recipes.errors import BuildFailed, SandboxFault
from env_recipes.keys import digest
from env_recipes.sandboxes.base import TOOLS

_PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64", "ppc64le": "linux-ppc64le"}
# The oldest C library among the distributions still supported, so that one toolchain suits every sandbox.
_SYSTEM = {"__glibc": "2.28", "__linux": "4.18", "__unix": "0"}
_TRIPLE_END = "-conda-linux-gnu-"


def package_of(spec: str) -> str:
    return re.split(r"[ =<>!~\[]", spec, maxsplit=1)[0]


def _restore_source_times(prefix: Path) -> None:
    """Python distrusts bytecode whose source has another time, and cannot rewrite it in a sandbox."""
    for compiled in prefix.glob("lib/python3.*/**/__pycache__/*.pyc"):
        source = compiled.parent.with_name(f"{compiled.name.partition('.')[0]}.py")
        with compiled.open("rb") as stream, suppress(OSError, struct.error):
            flags, modified, size = struct.unpack("<4xIII", stream.read(16))
            if flags == 0 and size == source.stat().st_size:
                os.utime(source, (modified, modified))


def _give_plain_names(prefix: Path) -> None:
    """conda-forge's compilers bring `ar` and `ld` only under long names, which no Makefile knows."""
    for program in list(prefix.glob(f"bin/*{_TRIPLE_END}*")):
        plain = program.with_name(program.name.partition(_TRIPLE_END)[2])
        if not os.path.lexists(plain):
            plain.symlink_to(program.name)


class Toolchains:
    def __init__(self, cache: Path, architecture: str, channel: str) -> None:
        self._root = cache / "toolchains"
        self._root.mkdir(parents=True, exist_ok=True)
        self._platform = _PLATFORMS.get(architecture, f"linux-{architecture}")
        self._channel = channel

    def folder(self, specs: Sequence[str]) -> Path:
        return self._root / digest(sorted(specs), self._platform, self._channel)

    def reach(self) -> None:
        """Install one small package, and throw it away."""
        with tempfile.TemporaryDirectory(dir=self._root) as folder:
            asyncio.run(self._install(["tzdata"], Path(folder)))

    def prefix(self, specs: Sequence[str]) -> Path:
        """A folder that holds these conda packages, ready to be shown at TOOLS."""
        prefix = self.folder(specs)
        if not prefix.exists():
            with FileLock(self._root / "install.lock"):
                if not prefix.exists():
                    unfinished = self._root / "unfinished"
                    shutil.rmtree(unfinished, ignore_errors=True)
                    (unfinished / "bin").mkdir(parents=True)
                    if specs:
                        asyncio.run(self._install(specs, unfinished))
                    _restore_source_times(unfinished)
                    _give_plain_names(unfinished)
                    unfinished.rename(prefix)
        return prefix

    def versions(self, specs: Sequence[str]) -> dict[str, str]:
        """From the records' names, which are NAME-VERSION-BUILD: the records themselves are large."""
        names = (path.stem.rsplit("-", 2) for path in (self.prefix(specs) / "conda-meta").glob("*.json"))
        return {name: version for name, version, _ in names}

    async def _install(self, specs: Sequence[str], prefix: Path) -> None:
        import rattler  # Slow to import, and rarely needed.
        from rattler.exceptions import SolverError

        system = [
            rattler.GenericVirtualPackage(
                rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
            )
            for name, version in _SYSTEM.items()
        ]
        try:
            records = await rattler.solve(
                [self._channel],
                specs,
                gateway=rattler.Gateway(cache_dir=self._root / "index"),
                platforms=[rattler.Subdir(self._platform), rattler.Subdir("noarch")],
                virtual_packages=system,
            )
            await rattler.install(
                records,
                prefix,
                cache_dir=self._root / "packages",
                platform=rattler.Subdir(self._platform),
                alternative_target_prefix=TOOLS,
                execute_link_scripts=False,
                show_progress=False,
            )
        except SolverError as error:
            raise BuildFailed(
                "toolchain", f"{self._channel} cannot supply {', '.join(specs)}: {error}"
            ) from error
        except Exception as error:  # rattler's errors share no narrower base.
            raise SandboxFault(
                f"Could not download {', '.join(specs)} ({error}). Check the network, or set "
                "`conda_channel` under [sandbox] in fixmill.toml to a mirror of conda-forge."
            ) from error
