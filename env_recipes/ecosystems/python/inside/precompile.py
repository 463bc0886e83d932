"""Runs inside the sandbox: compile the base's files once, where each run of the tests would do it again.

None of them is run. A file that a submission changes has another time, so its bytecode is not used.
"""

from __future__ import annotations

import os
import py_compile
import re
import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

_MOST_SECONDS = 20
_REWRITTEN = re.compile(r"(test_.*|.*_test|conftest)\.py")
_NOT_IMPORTED = re.compile(r"\..*|docs?|examples?|build|node_modules|__pycache__")
_SETTINGS = ("pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini")


def rewriter(shared: str) -> Any:
    """pytest's, unless it is the project itself or is set to rewrite assertions in another way."""
    if any(b"assertion_pass_hook" in Path(name).read_bytes() for name in filter(os.path.isfile, _SETTINGS)):
        return None
    if not any(Path(shared).glob("lib/*/site-packages/_pytest")) or any(Path().glob("**/_pytest")):
        return None
    return __import__("_pytest.assertion.rewrite", fromlist=["rewrite"])


def compile_file(path: Path, rewrite: Any) -> None:
    if rewrite and _REWRITTEN.fullmatch(path.name):
        status, code = rewrite._rewrite_test(path, None)
        compiled = path.parent / "__pycache__" / (path.stem + rewrite.PYC_TAIL)
        compiled.parent.mkdir(exist_ok=True)
        rewrite._write_pyc(SimpleNamespace(trace=print), code, status, compiled)
    else:
        py_compile.compile(str(path), doraise=True)


def main(shared: str, framework: str) -> None:
    deadline = time.monotonic() + _MOST_SECONDS
    rewrite = rewriter(shared) if framework == "pytest" else None
    # A file that warns is left alone: the project's settings may make that warning an error.
    warnings.simplefilter("error")
    for folder, subfolders, names in os.walk(os.getcwd()):
        subfolders[:] = sorted(name for name in subfolders if not _NOT_IMPORTED.fullmatch(name))
        for path in (Path(folder, name) for name in names if name.endswith(".py")):
            if time.monotonic() > deadline:
                return
            # A broken fixture, or a pytest whose insides differ: only time is lost.
            with suppress(Exception):
                if not path.is_symlink():
                    compile_file(path, rewrite)


if __name__ == "__main__":
    main(*sys.argv[1:])
