"""Run the `fixmill` program in a fork of one that has done its imports: they are most of a short command."""

import gc
import multiprocessing
import os
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

from fixmill.cli.main import main

_ROOT = Path(__file__).parents[2]
_PRELOADED = ("mining", "env_recipes", "corpus", "harness", "fixmill/cli", "fixmill/stages", "results/store")
_MODULES = [
    ".".join(path.relative_to(_ROOT).with_suffix("").parts)
    for folder in _PRELOADED
    for path in (_ROOT / folder).rglob("[!_]*.py")
    if "inside" not in path.parts
]
_SERVER = multiprocessing.get_context("forkserver")
_SERVER.set_forkserver_preload([*_MODULES, "fixmill.worker", "sqlite_utils", __name__])


def run_forked(command, variables, input):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "0").write_text(input)
        process = _SERVER.Process(target=_be_the_program, args=(command, variables, os.getcwd(), folder))
        process.start()
        process.join()
        printed = ((folder / name).read_text() for name in ("1", "2"))
        return subprocess.CompletedProcess(command, process.exitcode, *printed)


def _be_the_program(command, variables, working_folder, folder):
    gc.freeze()
    os.environ.clear()
    os.environ.update(variables)
    os.chdir(working_folder)
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        os.dup2(os.open(folder / str(number), os.O_RDWR | os.O_CREAT | os.O_APPEND), number)
        setattr(sys, name, open(number, "w" if number else "r", closefd=False))  # noqa: SIM115
    sys.argv = command
    try:
        main()
    except Exception:
        traceback.print_exc()
        sys.exit(1)
