"""Looking after a machine and its cache."""

import pytest

from tests.support.cli import Fixmill
from tests.support.tally import FIXED, bench_of, tally_repo


def test_doctor_names_what_works_and_the_remedy_for_what_does_not(tmp_path, any_sandbox):
    fixmill = Fixmill(
        tmp_path, **({"DOCKER_HOST": f"unix://{tmp_path}/none"} if any_sandbox != "docker" else {})
    )
    checks = {check["name"]: check for check in fixmill.json("doctor")}
    assert "works on" in checks[any_sandbox]["detail"]
    assert checks["toolchains"]["state"] == "ok"
    assert any_sandbox == "docker" or "Start Docker" in checks["docker"]["detail"]


def test_a_shell_opens_on_a_task_that_was_not_proved(tmp_path, any_sandbox):
    fixmill = bench_of(tally_repo(tmp_path, fix={"tally.py": FIXED.replace("+", "*")}), any_sandbox)
    task = fixmill.tasks()[1]
    assert task["reason"] == "fails_with_fix"
    assert (
        "return a * b"
        in fixmill("shell", task["id"], "--gold", input="cat tally.py; exit 7\n", code=7).stdout
    )


def test_prune_frees_only_what_no_task_needs(tmp_path, any_sandbox, monkeypatch):
    if any_sandbox == "docker":
        pytest.skip("An engine's images are shared with the tests that run beside this one.")
    monkeypatch.setenv("FIXMILL_CACHE", str(tmp_path / "cache"))
    kept = bench_of(tally_repo(tmp_path / "one"), any_sandbox)
    dropped = bench_of(tally_repo(tmp_path / "two", {"other.txt": "Another tree."}), any_sandbox)
    assert kept.json("prune")["layers"] == 0
    assert Fixmill(tmp_path).json("prune", "--sandbox", any_sandbox)["kept_layers"] == 3  # From no bench.
    settings = dropped.bench / "fixmill.toml"
    sound = settings.read_text()
    settings.write_text(sound + "[[recipes]]\nsince = 'no-such-branch'\n")
    assert "no-such-branch" in dropped.refusal("validate")
    assert kept.json("prune")["layers"] == 0
    settings.write_text(sound)
    dropped("review", dropped.tasks()[1]["id"], "--reject")
    pruned = kept.json("prune")
    assert (pruned["layers"], pruned["kept_layers"]) == (1, 2)
    assert kept.json("prune", "--all")["layers"] == 2
    assert kept.json("run", "--agent", "gold")["agents"]["gold"]["pass"] == 1
