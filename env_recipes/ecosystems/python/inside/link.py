"""Runs inside the sandbox: make a virtual environment that imports the project from the workspace.

Editable installs differ by backend, and old backends have none. A plain wheel says all that is needed:
where the packages come from, what the build generates, and the project's metadata and scripts.
"""

from __future__ import annotations

import configparser
import re
import shutil
import sys
import venv
import zipfile
from collections import Counter
from pathlib import Path

_SCRIPT = """\
#!{python}
import sys
from {module} import {first}
if __name__ == "__main__":
    sys.exit({function}())
"""


def site_packages(environment: Path) -> Path:
    return environment / "lib" / "python{}.{}".format(*sys.version_info) / "site-packages"


def write_script(path: Path, text: bytes) -> None:
    path.write_bytes(text)
    path.chmod(0o755)


def borrow_dependencies(shared: Path, own: Path) -> None:
    (site_packages(own) / "_shared.pth").write_text(
        f"import site; site.addsitedir({str(site_packages(shared))!r})\n"
    )
    for script in (shared / "bin").iterdir():
        target = own / "bin" / script.name
        if not target.exists():
            with script.open("rb") as stream:
                is_script = stream.read(2) == b"#!"
            if is_script:
                write_script(target, script.read_bytes().replace(bytes(shared), bytes(own), 1))
            else:
                target.symlink_to(script)


def find_source(
    wheel: zipfile.ZipFile, top: str, members: list[str], sources: dict[str, list[Path]]
) -> Path | None:
    """The file or folder in the workspace that `top` in the wheel was made from."""
    votes: Counter[Path] = Counter()
    for member in members:
        inner = Path(member).parts[1:]
        for source in sources.get(Path(member).name, []):
            if not inner or source.parts[-len(inner) :] == inner:
                origin = Path(*source.parts[: len(source.parts) - len(inner)])
                same_bytes = source.read_bytes() == wheel.read(member)
                votes[origin] += 2 * same_bytes + (origin.name == top)
    best = max(votes, key=lambda origin: (votes[origin], -len(origin.parts)), default=None)
    return best if best and votes[best] else None


def link_code(wheel: zipfile.ZipFile, folder: Path, site: Path) -> list[Path]:
    """Returns the folders to import from."""
    sources: dict[str, list[Path]] = {}
    for path in folder.rglob("*"):
        if path.is_file() and ".git" not in path.parts:
            sources.setdefault(path.name, []).append(path)
    tops: dict[str, list[str]] = {}
    for member in wheel.namelist():
        if not member.endswith("/"):
            tops.setdefault(member.split("/")[0], []).append(member)

    roots = []
    for top, members in tops.items():
        is_code = not top.endswith((".dist-info", ".data", ".pth"))
        origin = find_source(wheel, top, members, sources) if is_code else None
        if origin is None:
            wheel.extractall(str(site), members)
            continue
        if origin.name == top:
            roots.append(origin.parent)
        else:
            (site / top).symlink_to(origin)
        for member in members:
            generated = origin.joinpath(*Path(member).parts[1:])
            if not generated.exists() or member.endswith(".so"):
                generated.parent.mkdir(parents=True, exist_ok=True)
                generated.write_bytes(wheel.read(member))
    return roots


def write_scripts(site: Path, own: Path) -> None:
    python = own / "bin" / "python"
    for script in site.glob("*.data/scripts/*"):
        write_script(
            own / "bin" / script.name, re.sub(rb"^#!python\w*", b"#!" + bytes(python), script.read_bytes())
        )
    entry_points = configparser.RawConfigParser(delimiters=("=",))
    entry_points.optionxform = str  # type: ignore[assignment,method-assign]
    entry_points.read(site.glob("*.dist-info/entry_points.txt"), encoding="utf-8")
    for name, target in entry_points.items("console_scripts") if "console_scripts" in entry_points else []:
        module, _, function = target.split("[")[0].replace(" ", "").partition(":")
        text = _SCRIPT.format(python=python, module=module, first=function.split(".")[0], function=function)
        write_script(own / "bin" / name, text.encode())


def pytest_plugins(site: Path) -> dict[Path, str]:
    section = re.compile(r"^\[\s*pytest11\s*\][^\[]*", re.MULTILINE)
    return {
        path: "".join(section.findall(path.read_text())) for path in site.glob("*.dist-info/entry_points.txt")
    }


def project_of(entry_points: Path) -> str:
    return entry_points.parent.name.partition("-")[0]


def import_roots(wheels: Path, folder: Path, site: Path) -> list[Path]:
    """A project with no wheel is imported as it lies."""
    roots = []
    for path in wheels.glob("*.whl"):
        with zipfile.ZipFile(path) as wheel:
            roots = link_code(wheel, folder, site)
    return roots or [root for root in (folder / "src", folder) if root.is_dir()]


def main(wheels: Path, shared: Path, own: Path, *folders: Path) -> None:
    """`wheels` has a numbered folder for each project."""
    site = site_packages(own)
    is_rebuild = own.exists()
    trusted_plugins = {project_of(path): plugins for path, plugins in pytest_plugins(site).items()}
    shutil.rmtree(own, ignore_errors=True)
    venv.create(own, symlinks=True)
    borrow_dependencies(shared, own)
    roots = [
        root
        for number, folder in enumerate(folders)
        for root in import_roots(wheels / str(number), folder, site)
    ]
    # Named to sort after `_shared.pth`, so that a new file in the workspace cannot stand in for pytest.
    (site / "_workspace.pth").write_text("".join(f"{root}\n" for root in dict.fromkeys(roots)))
    write_scripts(site, own)
    if is_rebuild:  # A submission may not register plug-ins with the runner that grades it.
        for path, plugins in pytest_plugins(site).items():
            trusted = trusted_plugins.get(project_of(path), "")
            path.write_text(path.read_text().replace(plugins, "") + "\n" + trusted)
    # The installed metadata stands for the project now; a second copy could be edited or go stale.
    for root in roots:
        for leftover in root.glob("*.egg-info"):
            shutil.rmtree(leftover, ignore_errors=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
