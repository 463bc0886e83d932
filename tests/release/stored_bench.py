"""Write a small bench with one of each thing that a bench can hold. Do it once, for a new format.

python -m tests.release.stored_bench format-N
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.agents.puppet import Puppet
from harness.gateway.stand_in import Say, StandIn
from tests.agents.lab import FIX, KEY, MODEL, Lab, build_bench
from tests.support.cli import Fixmill

HERE = Path(__file__).parent
LISTINGS = ("tasks", "attempts", "runs", "report")
_SCORES = dict.fromkeys(("correctness", "fit", "scope", "verification", "overall"), 3)
_WRITTEN = "statement: Make a file.\ncommand: test -f made\nunchanged: [kept]\nsolution: {made: ''}\n"


def opened(stored, folder):
    """A copy, beside a clone of its repository."""
    shutil.copytree(stored / "bench", folder / "bench")
    subprocess.run(
        ["git", "clone", "-q", "-b", "main", stored / "project.bundle", folder / "project"], check=True
    )
    return Fixmill(folder / "bench")


def _fill(lab, folder):
    (folder / "written.yaml").write_text(_WRITTEN)
    lab("import", "yaml", folder / "written.yaml")
    lab("validate", "--strength")
    lab("review", "written", "--accept", "--add-tag", "own", "--by", "tester")
    lab("run", "--agent", "gold", "--agent", "empty")
    lab("run", "--agent", "gold", "--kind", "write-test", "--source", "mined", "--limit", 1)
    lab.run("loop", "--source", "mined")
    lab("run", "--agent", "gold", "--kind", "test-driven", "--source", "mined", "--limit", 1)
    lab.configure('[agents.unguided]\nharness = "loop"\nrepository_instructions = "none"')
    lab("experiment", "loop", "unguided", "--model", MODEL, "--source", "mined", "--yes")
    lab("new", "--app", folder / "guest-book")
    lab("import", "app", folder / "guest-book")
    lab("regrade", 1)
    lab("exclude", 2, "--reason", "To have an exclusion.", "--by", "tester")
    lab.answers(lambda seen: Say(json.dumps({**_SCORES, "confidence": 0.5, "concerns": ["None."]})))
    lab("judge", "--model", MODEL, "--checks", 1, "--yes")


def write(stored):
    with tempfile.TemporaryDirectory() as scratch, StandIn(Puppet([FIX]), key=KEY) as provider:
        folder = Path(scratch)
        lab = Lab(build_bench(folder, "bubblewrap"), provider)
        _fill(lab, folder)
        settings = lab.bench / "fixmill.toml"
        settings.write_text(re.sub(r"(?m)^issues = .*", "", settings.read_text()).replace(scratch, ".."))
        shutil.copytree(lab.bench, stored / "bench", ignore=shutil.ignore_patterns("*.schema.json"))
        bundle = [
            "git",
            "-C",
            folder / "project",
            "bundle",
            "create",
            "-q",
            stored / "project.bundle",
            "main",
        ]
        subprocess.run(bundle, check=True)
        (stored / "listings.json").write_text(
            json.dumps({name: lab.json(name) for name in LISTINGS}, indent=1)
        )


if __name__ == "__main__":
    write(HERE / sys.argv[1])
