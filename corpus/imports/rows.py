"""Read the rows of a published set: JSON Lines or a JSON array, gzipped or not, or Parquet."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from corpus.errors import BadBench

MOST_MEGABYTES = 500
_MOST_BYTES = MOST_MEGABYTES * 1_000_000
_ENDINGS = (".jsonl", ".ndjson", ".json", ".gz", ".parquet")

Row = TypeVar("Row", bound=BaseModel)


def read_rows(path: Path, shape: type[Row], set_name: str) -> Iterator[Row]:
    """A folder stands for the files in it, as a set is often published in parts."""
    files = sorted(each for each in path.rglob("*") if each.suffix in _ENDINGS) if path.is_dir() else [path]
    for file in files:
        for where, row in _rows(file):
            try:
                yield shape.model_validate(row)
            except ValidationError as error:
                first = error.errors()[0]
                field = f"`{first['loc'][0]}`" if first["loc"] else "the row"
                problem = "is missing" if first["type"] == "missing" else f"is wrong ({first['msg']})"
                raise BadBench(
                    f"{file}, {where}: {field} {problem}. Is this {set_name}? "
                    "`fixmill import --list` says where each set is published."
                ) from error


def _rows(path: Path) -> Iterator[tuple[str, Any]]:
    data = _limited(path)
    if data.startswith(b"PAR1"):
        rows = _parquet(path, data)
    elif data.startswith(b"version https://git-lfs"):
        raise BadBench(f"{path} only points to a file in Git LFS. Run `git lfs pull` beside it.")
    else:
        try:
            text = data.decode(json.detect_encoding(data))
            if not text.lstrip().startswith("["):
                yield from _lines(path, text)
                return
            rows = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise BadBench(
                f"{path} is not JSON Lines, JSON or Parquet: {error}. Download it again."
            ) from error
    yield from ((f"row {number}", row) for number, row in enumerate(rows, 1))


def _lines(path: Path, text: str) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if line := line.strip("\ufeff\x1a \t\n"):
            try:
                yield f"line {number}", json.loads(line)
            except ValueError as error:
                raise BadBench(
                    f"{path}, line {number}: this is not one whole JSON object. "
                    "Was the file cut short? Download it again."
                ) from error


def _limited(path: Path) -> bytes:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise _too_large(path)
        with path.open("rb") as stream:
            is_packed = stream.peek(2)[:2] == b"\x1f\x8b"
            data = (gzip.GzipFile(fileobj=stream) if is_packed else stream).read(_MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise BadBench(f"{path} cannot be read ({error}). Check its path, or download it again.") from error
    if len(data) > _MOST_BYTES:
        raise _too_large(path)
    return data


def _parquet(path: Path, data: bytes) -> list[Any]:
    from arro3.io import read_parquet

    rows: list[Any] = []
    size = 0
    try:
        if not data.endswith(b"PAR1"):
            raise ValueError("its end is missing")
        for batch in read_parquet(io.BytesIO(data), batch_size=64):
            if (size := size + batch.nbytes) > _MOST_BYTES:
                break
            rows += batch.to_struct_array().to_pylist()
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # The library is in Rust, and its panics are no `Exception`.
        raise BadBench(f"{path} is not a whole Parquet file ({error}). Download it again.") from error
    if size > _MOST_BYTES:
        raise _too_large(path)
    return rows


def _too_large(path: Path) -> BadBench:
    return BadBench(f"{path} holds over {MOST_MEGABYTES} MB. Import it in parts.")
