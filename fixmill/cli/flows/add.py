"""List a corpus, ask before taking on a stranger's settings, and say what was added."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

import click

from corpus.errors import BadBench
from corpus.intake import task_id
from corpus.manifests.choice import Choice
from corpus.manifests.manifest import Manifest
from fixmill.bench import Bench
from fixmill.cli import options
from fixmill.cli.output import ShownProgress, command_line, counted, print_json, print_table, say
from fixmill.config_file import as_toml
from fixmill.folders import CONFIG_FILE
from fixmill.stages.transfer.add import BUNDLED, add, described_missing, load_manifest, write_statements
from fixmill.stages.transfer.add_settings import kept_settings, needs_consent, new_settings, written_settings
from mining.remote import is_url


def _load(source: str) -> Manifest:
    manifest = load_manifest(source)
    for note in manifest.notes:
        ShownProgress().note(f"{'Note' if source.lower() in BUNDLED else 'The manifest says'}: {note}")
    return manifest


def list_corpus(source: str, choice: Choice, *, as_json: bool) -> None:
    manifest = _load(source)
    rows = [
        {
            "id": task_id(manifest.name, entry.fix_commit),
            "issue": next(iter(entry.issues), None),
            "common_set": "common-set" in entry.tags,
            **entry.model_dump(mode="json"),
        }
        for entry in choice.apply(manifest)
    ]
    if as_json:
        print_json(rows)
        return
    columns = ("id", "issue", "date", "language")
    print_table((*columns, "tags"), ([*map(row.get, columns), ", ".join(row["tags"])] for row in rows))


def add_corpus(source: str, choice: Choice, repo: str | None, *, yes: bool, as_json: bool) -> None:
    manifest, progress = _load(source), ShownProgress()
    entries, folder, given = choice.apply(manifest), options.bench_folder(), options.given_settings()
    own = _own_repository(folder)
    location = repo or own or manifest.repository
    if location is None:
        raise BadBench(f"{source} names no repository. Give your clone of {manifest.name} with --repo PATH.")
    written = written_settings(folder)
    settings, clones = new_settings(manifest, written, given), not (repo or own)
    if source.lower() not in BUNDLED and (clones or needs_consent(settings)):
        _ask(manifest, settings, clones=clones, yes=yes)

    added = add(folder, manifest, entries, location, settings, given, progress)
    if taken := [f"[{name}]" for name in settings]:
        progress.note(f"{CONFIG_FILE} has taken on settings under {', '.join(taken)}.")
    if added.missing:
        progress.note(f"Warning: {described_missing(location, added.missing)}")
    if kept := ", ".join(kept_settings(manifest, added.bench.config)):
        progress.note(
            f"{CONFIG_FILE} keeps its own {kept}. To get those of {source}, remove them and add it again."
        )
    tasks = write_statements(added, progress)

    rejected = {task.id: task.mining_rejection.code for task in tasks if task.mining_rejection}
    unstated = [task.id for task in tasks if task.statement is None and task.id not in rejected]
    if as_json:
        counts = {"added": added.new, "known": len(tasks) - added.new, "missing": added.missing}
        print_json(counts | {"rejected": rejected, "no_statement": unstated, "notes": manifest.notes})
        return
    known = f"; {len(tasks) - added.new:,} were here already" if added.new < len(tasks) else ""
    say(f"Added {counted(added.new, 'task')} of {manifest.name} to {added.bench.folder}{known}.")
    for code, count in Counter(rejected.values()).items():
        say(f"Rejected as {code}: {counted(count, 'task')}.")
    if unstated:
        say(
            f"There is no issue text for {counted(len(unstated), 'task')}. Add them again with --issues PATH."
        )
    say(f"Next: {command_line('validate --plan')}, then {command_line('validate')}")


def _own_repository(folder: Path) -> str | None:
    location = Bench(folder).config.repository if (folder / CONFIG_FILE).exists() else None
    return location if location is None or is_url(location) else str(folder / Path(location).expanduser())


def _ask(manifest: Manifest, settings: dict[str, Any], *, clones: bool, yes: bool) -> None:
    recipes = manifest.settings.recipes if "recipes" in settings else ()
    secrets = ", ".join(sorted({name for recipe in recipes for name in recipe.install_secrets}))
    tracker = settings.get("tracker", {})
    effects = {
        f"clone {manifest.repository}, with your git credentials": clones,
        "run its commands on your code in a sandbox, some of them with the network": recipes,
        "run some of them as root in a container": any(recipe.needs_docker for recipe in recipes),
        f"hand those with the network the values of {secrets}": secrets,
        "run tests and agents in an image that it chose": "base_image" in settings.get("sandbox", {}),
        f"send your tracker's token to {tracker.get('url') or tracker.get('kind')}": tracker.keys()
        & {"url", "kind"},
    }
    lines = [f"It adds these settings to {CONFIG_FILE}:\n\n{as_toml(settings)}"] if settings else []
    lines += [
        "With this manifest, fixmill will:",
        *(f"  - {what}" for what, applies in effects.items() if applies),
    ]
    ShownProgress().note("\n".join(lines))
    if yes:
        return
    if not sys.stdin.isatty():
        raise BadBench("Nothing was added. If you trust all of that, run the same command with --yes.")
    if not click.confirm("Go on?", err=True):
        raise BadBench("Nothing was added.")
