"""Find a project among a repository's files, and hand its manifests to a job that may not see its code."""

import io
import tarfile
from collections.abc import Mapping

from env_recipes.ecosystems.files import folders_above, join
from env_recipes.recipe import BuildRequest, Fit
from env_recipes.sandboxes.base import JOB

SKELETON = "/tmp/skeleton"
UNPACK_SKELETON = f"rm -rf {SKELETON} && mkdir {SKELETON} && tar -xmf {JOB}/skeleton.tar -C {SKELETON}"
C_COMPILERS = ("gcc=13", "gxx=13")
"""Later ones reject much old C."""


def nearest(files: Mapping[str, bytes], path: str, manifest: str) -> str | None:
    """The innermost folder above `path` that has this manifest."""
    return next((folder for folder in folders_above(path) if join(folder, manifest) in files), None)


def owners(subject: BuildRequest, ending: str, manifest: str) -> list[str]:
    """The folders whose manifests govern the changed files: those of the tests first."""
    changed = [*subject.tests, *subject.code]
    sources = [path for path in changed if path.endswith(ending) and "/testdata/" not in f"/{path}"]
    found = (nearest(subject.fix.files, path, manifest) for path in sources or changed)
    return list(dict.fromkeys(folder for folder in found if folder is not None))


def fit(subject: BuildRequest, ending: str, manifest: str) -> Fit:
    for level, paths in ((Fit.TESTS, subject.tests), (Fit.CODE, subject.code)):
        sources = (path for path in paths if path.endswith(ending))
        if any(nearest(subject.fix.files, path, manifest) is not None for path in sources):
            return level
    return Fit.PROJECT if manifest in subject.fix.files else Fit.NONE


def text(files: Mapping[str, bytes], folder: str, name: str) -> str:
    return files.get(join(folder, name), b"").decode("utf-8-sig", errors="replace")


def sides(base: Mapping[str, str], fix: Mapping[str, str]) -> dict[str, str]:
    """Both sides' manifests, under `fix/` and `base/`. Where they are equal, one is enough."""
    both = {"fix": fix, "base": base if base != fix else {}}
    return {f"{side}/{path}": content for side, files in both.items() for path, content in files.items()}


def skeleton(locks: Mapping[str, str]) -> dict[str, bytes]:
    """The job file that UNPACK_SKELETON reads. Equal locks give equal bytes."""
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        for path, content in sorted(locks.items()):
            member = tarfile.TarInfo(path)
            member.size = len(content.encode())
            archive.addfile(member, io.BytesIO(content.encode()))
    return {"skeleton.tar": stream.getvalue()}
