"""results.db survives a kill at any statement of a migration."""

import subprocess
import sys
from contextlib import closing

from filelock import FileLock

from results.store.database import ResultsDatabase

DIE_AT_EACH_STATEMENT = """
import itertools, os, sqlite3, sys
from pathlib import Path
from sqlite_utils import Database
from results.store.schema import migrate

for last in itertools.count(0, 3):
    if os.fork() == 0:
        path, seen = Path(sys.argv[1], f"{last}.db"), itertools.count()
        connection = sqlite3.connect(path)
        connection.set_trace_callback(lambda statement: next(seen) == last and os._exit(9))
        migrate(Database(connection, execute_plugins=False), path)
        os._exit(0)
    if os.wait()[1] == 0:
        break
"""


def test_a_migration_that_is_killed_is_finished_by_the_next_command(tmp_path):
    subprocess.run([sys.executable, "-c", DIE_AT_EACH_STATEMENT, tmp_path], check=True, timeout=300)
    schemas = []
    for path in tmp_path.glob("*.db"):
        with closing(ResultsDatabase(path, FileLock(tmp_path / "lock"))) as database:
            schemas.append(database.tuples("select sql from sqlite_master order by name"))
    assert len(schemas) > 10 and all(schema == schemas[0] for schema in schemas)
