"""Files that hold both the project's settings and the test runner's, and are merged by key."""

import configparser
import io
import tomllib
from collections.abc import MutableMapping
from typing import Any

Key = tuple[str, ...]


class TomlKeys:
    holds_settings = True

    def __init__(self, *runner_keys: Key) -> None:
        self._runner_keys = runner_keys

    def parts(self, data: bytes) -> tuple[object, object]:
        document = tomllib.loads(data.decode("utf-8-sig"))
        settings = [_take(document, key) for key in self._runner_keys]
        return document, settings

    def combine(self, code_from: bytes, tests_from: bytes) -> bytes:
        import tomlkit  # Rarely needed; it keeps the file's comments and layout.

        document = tomlkit.parse(code_from.decode("utf-8-sig"))
        own, trusted = (tomllib.loads(data.decode("utf-8-sig")) for data in (code_from, tests_from))
        for key in self._runner_keys:
            wanted = _take(trusted, key)
            if wanted == _take(own, key):
                continue
            _take(document, key)
            if wanted is not None:
                table: Any = document
                for name in key[:-1]:
                    if not isinstance(table.get(name), MutableMapping):
                        table[name] = {}
                    table = table[name]
                table[key[-1]] = wanted
        return tomlkit.dumps(document).encode()


def _take(table: MutableMapping[str, Any], key: Key) -> Any:
    """Remove a nested key, with the tables that this leaves empty."""
    if len(key) == 1:
        return table.pop(key[0], None)
    inner = table.get(key[0])
    if not isinstance(inner, MutableMapping):
        return None
    value = _take(inner, key[1:])
    if not inner:
        table.pop(key[0], None)
    return value


class IniSections:
    holds_settings = True

    def __init__(self, *runner_sections: str) -> None:
        self._runner_sections = runner_sections

    def parts(self, data: bytes) -> tuple[object, object]:
        sections = read_ini(data)
        settings = [sections.pop(name, None) for name in self._runner_sections]
        # configparser and pytest disagree on what an indented or oddly written header is, so any
        # mention of a runner's section outside those sections counts as a setting too.
        strays = [name for name in self._runner_sections if f"[{name}]" in repr(sections)]
        if strays:
            raise ValueError(f"[{strays[0]}] stands inside another section")
        return sections, settings

    def combine(self, code_from: bytes, tests_from: bytes) -> bytes:
        sections = {
            name: body for name, body in read_ini(code_from).items() if name not in self._runner_sections
        }
        sections |= {
            name: body for name, body in read_ini(tests_from).items() if name in self._runner_sections
        }
        parser, text = _parser(), io.StringIO()
        parser.read_dict(sections)
        parser.write(text)
        return text.getvalue().encode()


def _parser() -> configparser.RawConfigParser:
    parser = configparser.RawConfigParser(default_section="\0", strict=False)
    parser.optionxform = str  # type: ignore[assignment,method-assign]
    return parser


def read_ini(data: bytes) -> dict[str, dict[str, str]]:
    """Raises ValueError."""
    parser = _parser()
    try:
        parser.read_string("\n".join(data.decode("utf-8-sig").splitlines()))
    except configparser.Error as error:
        raise ValueError(str(error)) from error
    return {name: dict(parser[name]) for name in parser.sections()}
