"""Use fixmill as its users do."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.forked import run_forked

PROGRAM = Path(sys.executable).with_name("fixmill")


class Fixmill:
    def __init__(self, bench, **variables):
        self.bench, self.variables = Path(bench), variables

    def command(self, *arguments):
        return [str(PROGRAM), "-C", str(self.bench), *map(str, arguments)]

    def __call__(self, *arguments, code=0, input=""):
        command, variables = self.command(*arguments), os.environ | self.variables
        if "PYTHONPATH" in variables:  # It brings plug-ins, which must be there from the start.
            done = subprocess.run(command, capture_output=True, text=True, input=input, env=variables)
        else:
            done = run_forked(command, variables, input)
        assert done.returncode == code, f"exit code {done.returncode}\n{done.stdout}\n{done.stderr}"
        assert code == 3 or "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *arguments, code=0):
        return json.loads(self(*arguments, "--json", code=code).stdout)

    def refusal(self, *arguments):
        """What it says of bad input."""
        return self(*arguments, code=2).stderr

    def tasks(self):
        """By issue."""
        return {task["issues"][0]: task for task in self.json("tasks")}

    def attempt(self, script, *options, code=0):
        """Run a shell script as an agent on a bench of one task, and give that attempt."""
        run = self.json("run", "--command", script, "--name", "probe", *options, code=code)
        (attempt,) = self.json("attempts", "--run", run["id"])
        return attempt

    def evidence(self, attempt, name):
        return (self.bench / attempt["evidence"] / name).read_text()

    def copy(self, destination):
        """A bench that a test may change."""
        shutil.copytree(self.bench, destination)
        return Fixmill(destination, **self.variables)
