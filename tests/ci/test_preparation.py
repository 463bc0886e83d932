"""A preparation step that runs again finds the checkout as it was the first time."""

import subprocess

from env_recipes.preparation import Preparation, prepare_base, prepare_submission
from env_recipes.sandboxes.base import PROJECT, WORKSPACE
from tests.support.repos import Repo


def test_the_folders_that_a_step_made_are_gone_but_not_a_submissions_files(tmp_path):
    repo = Repo(tmp_path / "checkout")
    repo.commit("Start", {".gitignore": "/static\n", "site.css": ""})

    def run(script):
        script = script.replace("/tmp/", f"{tmp_path}/").replace(WORKSPACE, str(repo.path))
        subprocess.run(["sh", "-ec", script.replace(PROJECT, str(tmp_path))], check=True)

    step = Preparation(command="mkdir -p static/css out/css data && touch static/css/a out/css/a data/a")
    run(prepare_base([step]))
    repo.write({"static/css/collected_by_the_agent": "", "data/rows.json": ""})
    run(prepare_submission([step], ["site.css"])[0])
    left = {str(path.relative_to(repo.path)) for path in repo.path.glob("[!.]*/**/*")}
    assert left == {"data/rows.json"} and not (repo.path / "out").exists()
