"""Runs inside the sandbox: call the project's build backend, in the project's folder."""

from __future__ import annotations

import email
import glob
import importlib
import json
import os
import shutil
import sys
import tempfile
import zipfile
from typing import Any


def load_backend(build_system: str) -> Any:
    name, folders = json.loads(build_system)
    sys.path[:1] = [os.path.abspath(folder) for folder in folders]
    module, _, attribute = name.partition(":")
    backend = importlib.import_module(module)
    if attribute == "__legacy__" and not hasattr(backend, attribute):  # Before setuptools 40.8.
        sys.path.insert(0, os.getcwd())
        return backend
    return getattr(backend, attribute) if attribute else backend


def describe(backend: Any, destination: str) -> None:
    folder = tempfile.mkdtemp()
    build_requires: list[object] = getattr(backend, "get_requires_for_build_wheel", list)()
    if hasattr(backend, "prepare_metadata_for_build_wheel"):
        backend.prepare_metadata_for_build_wheel(folder)
    else:
        zipfile.ZipFile(os.path.join(folder, backend.build_wheel(folder))).extractall(folder)
    with open(glob.glob(os.path.join(folder, "*.dist-info", "METADATA"))[0], encoding="utf-8") as stream:
        metadata = email.message_from_file(stream)
    if metadata["Name"] == "UNKNOWN":
        sys.exit("The build backend found no project name.")
    described = {
        "name": metadata["Name"],
        "requires": metadata.get_all("Requires-Dist", []),
        "build_requires": [str(requirement) for requirement in build_requires],
    }
    with open(destination, "w") as stream:
        json.dump(described, stream)


def build(backend: Any, destination: str) -> None:
    """Leave no second copy of the source behind: an agent could edit that one by mistake."""
    had_build_folder = os.path.lexists("build")
    os.makedirs(destination)
    backend.build_wheel(destination)
    for leftover in glob.glob("build/lib*") + glob.glob("build/bdist*") if had_build_folder else ["build"]:
        shutil.rmtree(leftover, ignore_errors=True)


if __name__ == "__main__":
    build_system, task, destination = sys.argv[1:]
    del sys.argv[1:]  # Some backends read it.
    {"describe": describe, "build": build}[task](load_backend(build_system), destination)
