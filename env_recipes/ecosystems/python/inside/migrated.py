"""Runs inside the sandbox, on the task's Python (3.7 or later): Django's test databases start as the base's.

The warm-up keeps a copy of each once it is migrated. Later runs restore the copy, and `migrate` then applies
only what is new. They start from nothing if a file that the copy was made from has changed.
"""

from __future__ import annotations

import os
import sys
from importlib import import_module
from typing import Any

_CREATION = "django.db.backends.base.creation"
_SUFFIX = "migrated"
_BEAT_SECONDS = 5
# Taken now, as the descriptor that it names is not open in this process's children.
_HEARTBEAT = os.environ.pop("FIXMILL_HEARTBEAT", "")


def install(folder: str, workspace: str) -> None:
    """Every Python of the environment calls this as it starts, so it imports nothing yet."""

    class Finder:
        @classmethod
        def find_spec(cls, name: str, path: Any = None, target: Any = None) -> Any:
            if name != _CREATION:
                return None
            spec = import_module("importlib.machinery").PathFinder.find_spec(name, path)
            execute = spec.loader.exec_module

            def execute_and_patch(module: Any) -> None:
                execute(module)
                _patch(module.BaseDatabaseCreation, folder, workspace)

            spec.loader.exec_module = execute_and_patch
            return spec

    sys.meta_path.insert(0, Finder)


def _patch(creation_class: Any, folder: str, workspace: str) -> None:
    create = creation_class.create_test_db

    def create_test_db(creation: Any, *arguments: Any, **options: Any) -> Any:
        import gc
        import threading

        done, thresholds = threading.Event(), gc.get_threshold()

        def beat() -> None:  # Migrating is silent, and a silent run of the tests is taken to hang.
            while _HEARTBEAT and not done.wait(_BEAT_SECONDS):
                os.write(int(_HEARTBEAT), b".")

        management: Any = import_module("django.core.management")
        call, copy = management.call_command, Copy(creation, folder, workspace)

        def call_command(name: str, *arguments: Any, **options: Any) -> Any:
            if name != "migrate":
                return call(name, *arguments, **options)
            management.call_command = call
            return copy.around(lambda: call(name, *arguments, **options))

        beating = threading.Thread(target=beat)
        beating.start()
        management.call_command = call_command
        # Each migration makes every model's class anew. Lowering the threshold would start a collection.
        if 0 < thresholds[0] < 100_000:  # At 0 the collector is off.
            gc.set_threshold(100_000, *thresholds[1:])
        try:
            return create(creation, *arguments, **options)
        finally:
            gc.set_threshold(*thresholds)
            management.call_command = call
            done.set()
            beating.join()

    creation_class.create_test_db = create_test_db


class Copy:
    """Of one database."""

    def __init__(self, creation: Any, folder: str, workspace: str) -> None:
        self.creation, self.connection, self.workspace = creation, creation.connection, workspace
        self.path = os.path.join(folder, f"{self.connection.vendor}-{self.connection.alias}")

    def around(self, migrate: Any) -> None:
        import json

        if self.connection.vendor not in ("postgresql", "sqlite"):
            migrate()
        elif os.environ.get("FIXMILL_WARM_UP"):
            migrate()
            os.makedirs(os.path.dirname(self.path), exist_ok=True)
            kept: Any = {"place": self.save(), "setting": self.setting(), "facts": self.facts()}
            kept["files"] = {path: _digest(path) for path in self.files()}
            with open(f"{self.path}.json", "w", encoding="utf-8") as stream:
                json.dump(kept, stream)
        else:
            if os.path.exists(f"{self.path}.json") and not self.connection.introspection.table_names():
                with open(f"{self.path}.json", encoding="utf-8") as stream:
                    kept = json.load(stream)
                if kept["setting"] == self.setting() and self.is_made_from(kept):
                    self.restore(kept["place"])
            migrate()

    def save(self) -> str:
        if self.connection.vendor == "sqlite":
            self.connection.connection.backup(import_module("sqlite3").connect(self.path))
            return self.path
        self.creation.clone_test_db(suffix=_SUFFIX, verbosity=0, autoclobber=True)
        return str(self.creation.get_test_db_clone_settings(_SUFFIX)["NAME"])

    def restore(self, place: str) -> None:
        if self.connection.vendor == "sqlite":
            import_module("sqlite3").connect(place).backup(self.connection.connection)
            return
        settings = self.connection.settings_dict
        self.connection.close()
        getattr(self.connection, "close_pool", lambda: None)()
        self.creation._destroy_test_db(settings["NAME"], 0)
        given = settings["TEST"]
        settings["TEST"] = {**given, "NAME": settings["NAME"], "TEMPLATE": place, "CHARSET": None}
        try:
            self.creation._create_test_db(0, True)
        finally:
            settings["TEST"] = given

    def setting(self) -> list[str]:
        """What else decides the tables."""
        settings, database = import_module("django.conf").settings, self.connection.settings_dict
        chosen = (settings.AUTH_USER_MODEL, getattr(settings, "DEFAULT_AUTO_FIELD", ""), settings.USE_TZ)
        return list(map(str, (*chosen, len(settings.DATABASE_ROUTERS), database["HOST"], database["PORT"])))

    def is_made_from(self, kept: dict[str, Any]) -> bool:
        are_same = all(os.path.isfile(path) and _digest(path) == old for path, old in kept["files"].items())
        return are_same and set(kept["facts"]) <= set(self.facts())

    def facts(self) -> list[str]:
        """Which migrations there are, and what the project's code makes of its tables without them."""
        loader = _loader()
        found = [f"migration {key}" for key in loader.disk_migrations] + self.model_files(loader)
        for model in _models():
            for field in model._meta.local_fields:
                if self.own_files([getattr(field.db_type, "__module__", "")]):
                    found.append(f"type {type(field).__name__} of {field}: {field.db_type(self.connection)}")
        return found

    def files(self) -> set[str]:
        """Those that the tables and their first rows come from."""
        from pathlib import Path

        loader = _loader()
        files = self.own_files({type(migration).__module__ for migration in loader.disk_migrations.values()})
        beside = {each for folder in {Path(file).parent for file in files} for each in folder.rglob("*")}
        imported = self.own_files({name for file in files for name in _imported_from(file)})
        paths = {*beside, *map(Path, imported + self.model_files(loader))}
        return {str(path) for path in paths if path.is_file() and path.parent.name != "__pycache__"}

    def model_files(self, loader: Any) -> list[str]:
        """Of the models that have no migrations."""
        models = (each for each in _models() if each._meta.app_label in loader.unmigrated_apps)
        return self.own_files(
            {base.__module__ for each in models if each._meta.managed for base in each.__mro__}
        )

    def own_files(self, modules: Any) -> list[str]:
        files = (getattr(sys.modules.get(name), "__file__", None) or "" for name in modules)
        return [file for file in map(os.path.abspath, filter(None, files)) if file.startswith(self.workspace)]


def _loader() -> Any:
    loader = import_module("django.db.migrations.loader").MigrationLoader(
        None, load=False, ignore_no_migrations=True
    )
    loader.load_disk()
    return loader


def _models() -> Any:
    return import_module("django.apps").apps.get_models(include_auto_created=True)


def _digest(path: str) -> str:
    with open(path, "rb") as stream:
        return str(import_module("hashlib").sha256(stream.read()).hexdigest())


def _imported_from(file: str) -> set[str]:
    """Django writes `import a.b` for fields. `from a import b` is how people bring in their own code."""
    import ast
    from contextlib import suppress
    from pathlib import Path

    names = set()
    for node in ast.walk(ast.parse(Path(file).read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names |= {node.module, *(f"{node.module}.{each.name}" for each in node.names)}
    for name in sorted(names - sys.modules.keys()):  # An import inside a function may not have run.
        with suppress(Exception):
            import_module(name)
    return names
