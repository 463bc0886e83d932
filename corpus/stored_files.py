"""Keep whole files in a folder, under names that are safe on any file system and in any git checkout."""

import json
import os
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from corpus.errors import BadBench
from env_recipes.keys import digest
from mining.files import Changes, Entry, File, is_safe_path

_MANIFEST = "files.json"
MOST_TYPED_BYTES = 1_000_000
_UNFINISHED = re.compile(r"\..+\.(\d{1,8})-\d+\.part")


def write_atomically(path: Path | str, data: bytes | Iterator[bytes], *, sync: bool = True) -> None:
    """With `sync`, it is on the disk when this returns, and so outlasts a power cut."""
    folder, name = os.path.split(path)
    unfinished = os.path.join(folder, f".{name}.{os.getpid()}-{threading.get_ident()}.part")
    try:
        _write(unfinished, data, "wb", sync)
        os.replace(unfinished, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(unfinished)
        raise
    if sync:
        _sync_folder(folder or ".")


def _sync_folder(folder: str) -> None:
    with suppress(OSError):  # Not every file system can.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _write(path: str, data: bytes | Iterator[bytes], mode: str, sync: bool) -> None:
    try:
        with open(path, mode) as stream:
            stream.writelines(data if isinstance(data, Iterator) else [data])
            if sync:
                stream.flush()
                os.fsync(stream.fileno())
    except OSError as error:
        error.filename = error.filename or os.path.dirname(path)  # A failed write names no place itself.
        raise


def read_text(path: Path, most_bytes: int = MOST_TYPED_BYTES) -> str:
    """A file as any editor saves it."""
    with path.open("rb") as stream:
        data = stream.read(most_bytes + 1)
    if len(data) > most_bytes:
        raise BadBench(f"{path} is larger than {most_bytes:,} bytes. Is it the right file?")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeError as error:
        raise BadBench(f"{path} is not UTF-8 text ({error}). Save it as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def uncommitted_folder(folder: Path) -> Path:
    """Makes one that git leaves out of a bench that is committed."""
    with suppress(FileExistsError):
        folder.mkdir()
        (folder / ".gitignore").write_text("*\n")
    return folder


def remove_leftovers(folder: Path) -> None:
    """What `write_atomically` left there in processes that were killed."""
    for name in os.listdir(folder) if folder.is_dir() else ():
        if match := _UNFINISHED.fullmatch(name):
            try:
                os.kill(int(match[1]), 0)
            except ProcessLookupError:
                (folder / name).unlink(missing_ok=True)
            except PermissionError:
                continue  # Another user's, and alive.


def _manifest(entries: Mapping[str, Entry | None]) -> dict[str, dict[str, str] | None]:
    return {
        path: {"mode": f"{entry.mode:o}", "blob": entry.blob} if entry else None
        for path, entry in sorted(entries.items())
    }


def _entries(changes: Changes) -> dict[str, Entry | None]:
    return {path: file.entry if file else None for path, file in changes.items()}


def entries_digest(entries: Mapping[str, Entry | None]) -> str:
    return digest(_manifest(entries))


def changes_digest(changes: Changes) -> str:
    return entries_digest(_entries(changes))


def holds_changes(folder: Path) -> bool:
    return (folder / _MANIFEST).exists()


def write_changes(folder: Path, changes: Changes, *, sync: bool = True) -> None:
    """Each file is named by its git blob id. The manifest comes last, and makes the folder count."""
    folder.mkdir(parents=True, exist_ok=True)
    for file in filter(None, changes.values()):
        try:
            _write(os.path.join(folder, file.entry.blob), file.data, "xb", sync)
        except FileExistsError:  # A manifest may list it already, so it is never cut short.
            if (folder / file.entry.blob).read_bytes() != file.data:
                write_atomically(folder / file.entry.blob, file.data, sync=sync)
    manifest = json.dumps(_manifest(_entries(changes)), indent=1)
    write_atomically(folder / _MANIFEST, manifest.encode(), sync=sync)


def read_changes(folder: Path) -> dict[str, File | None]:
    changes: dict[str, File | None] = {}
    try:
        for path, entry in json.loads((folder / _MANIFEST).read_bytes()).items():
            file = entry and File((folder / Path(entry["blob"]).name).read_bytes(), int(entry["mode"], 8))
            if not is_safe_path(path) or (file and file.entry.blob != entry["blob"]):
                raise ValueError(f"{path} is not as it was stored")
            changes[path] = file
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise BadBench(
            f"The files in {folder} are damaged ({error}). Restore them from version control, "
            "or delete the task's folder under tasks/ and run `fixmill build` again."
        ) from error
    return changes
