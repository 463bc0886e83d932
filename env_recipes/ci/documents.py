"""Read YAML from any point in a history, where a key can hold anything."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

import yaml

MOST_BYTES = 500_000
_MOST_ITEMS = 2000


class Reference(tuple[str, ...]):
    """GitLab's `!reference [job, key]`."""


class _Loader(yaml.SafeLoader):
    """Numbers and dates stay as typed, or Python 3.10 would be 3.1."""

    yaml_implicit_resolvers = {}  # noqa: RUF012 - PyYAML declares it so.


def _tagged(loader: _Loader, tag: str, node: yaml.Node) -> object:
    if not isinstance(node, yaml.SequenceNode):
        return loader.construct_mapping(node) if isinstance(node, yaml.MappingNode) else node.value
    items = loader.construct_sequence(node)
    return Reference(map(text, items)) if tag == "reference" else items


for _tag, _pattern in {"bool": "true|True|false|False", "null": "~|null|", "merge": "<<"}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"^(?:{_pattern})$"), None)
_Loader.add_multi_constructor("!", _tagged)


def file_text(files: Mapping[str, bytes], path: str) -> str:
    """Empty for a file that is missing or too large."""
    data = files.get(path, b"")
    return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n") if len(data) <= MOST_BYTES else ""


@lru_cache(maxsize=256)
def _parsed(content: str) -> dict[str, Any] | None:
    try:
        return mapping([None, *yaml.load_all(content, _Loader)][-1])  # GitLab puts a header first.
    except (yaml.YAMLError, RecursionError, ValueError):
        return None


def is_unreadable(files: Mapping[str, bytes], path: str) -> bool:
    return len(files[path]) > MOST_BYTES or _parsed(file_text(files, path)) is None


def document(files: Mapping[str, bytes], path: str) -> dict[str, Any]:
    """Empty for a file that its CI could not have run either. It is shared, so never change it."""
    return _parsed(file_text(files, path)) or {}


def mapping(value: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return {text(key): inner for key, inner in value.items()} if isinstance(value, dict) else {}


def _flattened(value: object, depth: int) -> Iterator[Any]:
    if isinstance(value, list) and value and depth:
        for inner in value:
            yield from _flattened(inner, depth - 1)
    else:
        yield None if isinstance(value, list) else value


def listed(value: object) -> list[Any]:
    """One value stands for a list of one, and lists within lists are opened."""
    return [item for item in islice(_flattened(value, 10), _MOST_ITEMS) if item is not None]


def text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else value if isinstance(value, str) else ""
