"""On any small history, the verdicts are those of the project's own whole test command."""

from textwrap import dedent

import pytest

from tests.ecosystems.conformance import write
from tests.support.repos import Repo
from tests.support.tally import bench_of
from tests.verdicts.histories import history

IN_CI = (2, 3, 9, 16, 17)  # They take in every runner.
SEEDS = [pytest.param(seed, marks=() if seed in IN_CI else pytest.mark.matrix) for seed in range(20)]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_verdicts_agree_with_the_projects_own_command(tmp_path, any_sandbox, seed):
    drawn, repo = history(seed), Repo(tmp_path / "project")
    repo.commit("Start", drawn.start)
    repo.commit("Mend it\n\nFixes #1", drawn.fix)
    fixmill = bench_of(repo, any_sandbox)
    assert fixmill.tasks()[1]["status"] == "validated", drawn.description
    for name, files in drawn.submissions.items():
        edits = "".join(write(path, dedent(text)) for path, text in files.items())
        attempt = fixmill.attempt(edits + drawn.command)
        own = "fail" if "agent_exit_code" in attempt["flags"] else "pass"
        assert attempt["verdict"] == own, (drawn.description, name, fixmill.evidence(attempt, "agent.log"))
        assert own == "pass" or name != "right"
