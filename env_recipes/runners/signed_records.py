"""Read the records that a recorder in the sandbox writes as tests run. Every ecosystem signs them this way.

A record is one line of fields between tabs: signature, stream, position, and then the record's own text. The
signature is the SHA-256 of the rest of the line, a tab and the run's key, so that a recorder needs no
library. Each process that writes has a stream of its own, whose positions count up from 0. So the code under
test, which lacks the key, cannot add, repeat or move a record, nor leave one out from the middle.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator


def signed_records(data: bytes, key: str) -> Iterator[tuple[str, str]]:
    """The stream and the text of each record. All other lines are passed over."""
    positions: Counter[str] = Counter()
    for line in data.split(b"\n"):
        signature, _, signed = line.partition(b"\t")
        if hashlib.sha256(signed + b"\t" + key.encode()).hexdigest().encode() == signature:
            stream, position, text = signed.decode(errors="replace").split("\t", 2)
            if int(position) == positions[stream]:
                positions[stream] += 1
                yield stream, text
