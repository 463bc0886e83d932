"""From a file's bytes to its text, whatever saved it."""

from pathlib import Path

from mining.errors import BadSource

MAX_MEGABYTES = 200
MAX_BYTES = MAX_MEGABYTES * 1024 * 1024

# Among all the code pages there are, a short file is too often taken for the wrong one.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an Excel workbook. Unpack it, or save the sheet as CSV UTF-8",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save the sheet as CSV UTF-8",
    b"\x1f\x8b": "compressed. Unpack it; in a GitLab project export, take tree/project/issues.ndjson",
    b"%PDF-": "a PDF document. Export the issues as JSON or CSV",
}


def too_large(path: Path) -> BadSource:
    return BadSource(
        f"{path} is larger than the limit of {MAX_MEGABYTES} MB. Export fewer issues or fewer fields."
    )


def read_text(path: Path) -> str:
    """The file's text, with Unix line ends."""
    data = _read_bytes(path)
    for start, what in _NOT_TEXT.items():
        if data.startswith(start):
            raise BadSource(f"{path} is {what}.")
    # Files joined with `cat` have a byte-order mark at each seam; DOS tools end a file with Ctrl-Z.
    text = _decode(data, path).replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff").replace("\n\ufeff", "\n").rstrip("\x1a\0")


def _read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise too_large(path)
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)  # A pipe has no size to check beforehand.
    except FileNotFoundError:
        raise BadSource(
            f"{path} does not exist. Give an issue export or a folder of Markdown files."
        ) from None
    except OSError as error:
        raise BadSource(f"{path} cannot be read: {error.strerror}. Check its path and permissions.") from None
    if len(data) > MAX_BYTES:
        raise too_large(path)
    return data


def _decode(data: bytes, path: Path) -> str:
    from charset_normalizer import from_bytes

    if (found := from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()) is None:
        raise BadSource(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save the file again as UTF-8.")
    return str(found)
