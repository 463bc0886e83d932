"""Keep a local mirror of a repository that was given by URL."""

import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock

from mining.errors import BadSource, SourceUnavailable

_URL = re.compile(r"(?:https?|ssh|git|file)://|[\w.-]+@[\w.-]+:")
_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]+@")
_HEAD = re.compile(r"^ref: (refs/heads/\S+)\tHEAD$", re.MULTILINE)
_WRONG_ADDRESS = re.compile(
    r"not found|does not appear to be|Authentication|denied|could not read User", re.I
)


def is_url(location: str) -> bool:
    return _URL.match(location) is not None


def has_credentials(url: str) -> bool:
    return url.startswith("http") and _CREDENTIALS.search(url) is not None


def project_path(url: str) -> str:
    """`group/name`, from any form of git URL."""
    path = re.sub(r"^\w+://[^/]*|^[^/]*:", "", url)
    return path.strip("/").removesuffix(".git").rstrip("/")


def mirror(url: str, cache: Path, *, refresh: bool) -> Path:
    """Clone with the git program, so that the user's keys and credential helpers apply."""
    clone = cache / hashlib.sha256(url.encode()).hexdigest()[:16]
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(clone.with_suffix(".lock")):
        if not clone.exists():
            for leftover in cache.glob(f"{clone.name}.*.part"):
                shutil.rmtree(leftover, ignore_errors=True)
            # A name of its own: the git of a killed fixmill may still be writing to the last one.
            unfinished = clone.with_suffix(f".{os.getpid()}.part")
            _git(url, "clone", "--bare", "--quiet", "--", url, str(unfinished))
            unfinished.rename(clone)
        elif refresh:
            _fetch(url, clone)
    return clone


def _fetch(url: str, clone: Path) -> None:
    """Make its branches, tags and HEAD the remote's. It keeps every commit: a task may rest on any."""
    for lock in [*clone.glob("*.lock"), *clone.glob("refs/**/*.lock")]:
        lock.unlink(missing_ok=True)  # A git that was killed left it, and no fetch would work again.
    git_dir = f"--git-dir={clone}"  # Unlike -C, it wins over the GIT_DIR that a hook runs with.
    references = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
    _git(url, git_dir, "fetch", "--quiet", "--prune", "--no-auto-gc", "--", url, *references)
    if head := _HEAD.search(_git(url, git_dir, "ls-remote", "--symref", "--", url, "HEAD")):
        _git(url, git_dir, "symbolic-ref", "HEAD", head[1])


def _git(url: str, *arguments: str) -> str:
    if shutil.which("git") is None:
        raise BadSource("A git URL needs the git program. Install git, or give the path of a clone.")
    variables = {**os.environ, "GIT_TERMINAL_PROMPT": "0"}
    done = subprocess.run(
        ["git", *arguments], capture_output=True, text=True, errors="replace", env=variables
    )
    if done.returncode:
        cause = _CREDENTIALS.sub("", done.stderr.strip())
        kind = BadSource if _WRONG_ADDRESS.search(cause) else SourceUnavailable
        raise kind(f"Could not fetch {url}:\n{cause}\nCheck that `git ls-remote` works on that URL.")
    return done.stdout
