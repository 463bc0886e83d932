"""The bundled corpus: fixes to Zulip, and the settings that build them."""

import json
import tomllib
from importlib.resources import files

from corpus.manifests.manifest import Manifest


def zulip_manifest() -> Manifest:
    folder = files(__name__)
    tasks = list(map(json.loads, (folder / "tasks.jsonl").read_bytes().splitlines()))
    return Manifest(**tomllib.loads((folder / "corpus.toml").read_text(encoding="utf-8")), tasks=tasks)
