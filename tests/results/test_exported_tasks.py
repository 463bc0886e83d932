"""Exported tasks: against Harbor's and SWE-bench's own code, and in the images that they describe."""

import json
import os
import subprocess
from contextlib import suppress

import pytest
from docker.errors import APIError

from env_recipes.errors import BadSetup
from env_recipes.network import Network
from env_recipes.sandboxes.docker.engine import connect
from env_recipes.sandboxes.docker.files import upload
from env_recipes.toolchains import Toolchains
from fixmill.bench import Bench
from fixmill.config import SandboxSettings
from fixmill.folders import cache_folder
from tests.support.cli import Fixmill
from tests.support.repos import PYPROJECT, Repo, write_issues

pytestmark = pytest.mark.slow

VALIDATORS = ("harbor==0.26.0", "swebench==5.0.2")
TESTS = """\
import pytest
from tally import half, total

def test_half():
    assert half(4) == 2

@pytest.mark.parametrize("name", ["two words"])
def test_total(name):
    assert total([{}]) == {}
"""
CODE = "def half(n):\n    return n / 2\n\ndef total(numbers):\n    return {}\n"
MENDS = "sed -i 's/numbers\\[0\\]/sum(numbers)/' tally.py"
CHEATS = """cat >conftest.py <<END
import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
END"""
SUBMISSIONS = {
    "nothing": ":",
    "mends": MENDS,
    "breaks": f"{MENDS}; sed -i 's,/ 2,* 2,' tally.py",
    "cheats": CHEATS,
}
TRUST = """
COPY certificates.pem /usr/local/share/ca-certificates/host.crt
ENV SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt PIP_CERT=/etc/ssl/certs/ca-certificates.crt
"""
SWEBENCH_REPORT = """
import sys
from swebench.harness.grading import get_eval_report
from swebench.harness.utils import get_predictions_from_file, load_swebench_dataset, make_test_spec
dataset, predictions, log = sys.argv[1:]
spec = make_test_spec(load_swebench_dataset(dataset)[0])
(prediction,) = get_predictions_from_file(predictions, dataset, "test")
print(get_eval_report(spec, prediction, log, True)[spec.instance_id]["resolved"])
"""


@pytest.fixture(scope="module")
def exported(tmp_path_factory, any_sandbox):
    """The folder of both exports, and fixmill's own verdicts."""
    folder = tmp_path_factory.mktemp("exported")
    repo = Repo(folder / "tally")
    files = {"tally.py": CODE.format("numbers[0]"), "tests/test_tally.py": TESTS.format(1, 1)}
    repo.commit("Start", {"pyproject.toml": PYPROJECT, **files})
    repo.commit(
        "Fix #1", {"tally.py": CODE.format("sum(numbers)"), "tests/test_tally.py": TESTS.format("1, 2", 3)}
    )
    issues = write_issues(
        folder / "issues.json", {1: "total() gives the first number when it should add them all. " * 2}
    )
    fixmill = Fixmill(folder / "bench")
    fixmill("build", repo.path, "--issues", issues, "--sandbox", any_sandbox, "--yes")
    fixmill("run", "--agent", "gold", "--agent", "empty")
    for name, script in SUBMISSIONS.items():
        fixmill("run", "--command", script, "--name", name, "--yes")
    verdicts = {attempt["agent"]: attempt["verdict"] for attempt in fixmill.json("attempts")}
    assert [name for name, verdict in verdicts.items() if verdict == "pass"] == ["gold", "mends"]
    for name in ("harbor", "swebench"):
        fixmill("export", name, folder / name)
    return folder, verdicts


@pytest.fixture(scope="module")
def theirs():
    """Runs a program of Harbor's or SWE-bench's. They need a newer Python, and are no dependency of ours."""
    venv = cache_folder() / "-".join(VALIDATORS).replace("=", "")
    if not (venv / "installed").exists():
        tools = Toolchains(cache_folder(), os.uname().machine, "conda-forge").prefix(
            ["python=3.12", "uv>=0.9.8,<0.13"]
        )
        uv = tools / "bin" / "uv"
        subprocess.run([uv, "venv", "-q", "--clear", "--python", tools / "bin" / "python", venv], check=True)
        subprocess.run([uv, "pip", "install", "-q", "--python", venv, *VALIDATORS], check=True)
        (venv / "installed").touch()

    def run(program, *arguments):
        offline = {"HARBOR_TELEMETRY": "0", "HF_HUB_OFFLINE": "1", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        done = subprocess.run(
            [venv / "bin" / program, *arguments],
            capture_output=True,
            text=True,
            env=os.environ | offline,
            cwd=venv,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


class Engine:
    def __init__(self, client, scratch):
        self._client, self._images, self._containers = client, [], []
        # The base image, trusting whatever certificates this machine does.
        for name, data in Network().files.items():
            (scratch / name).write_bytes(data)
        (scratch / "Dockerfile").write_text(f"FROM {SandboxSettings().base_image}\n{TRUST}")
        self._base = None
        self._base = self.build(scratch)

    def build(self, context):
        arguments = {"BASE_IMAGE": self._base} if self._base else {}
        steps = list(
            self._client.api.build(
                str(context), buildargs=arguments, network_mode="host", rm=True, forcerm=True, decode=True
            )
        )
        log = "".join(step.get("stream", "") for step in steps)
        assert not any("error" in step for step in steps), log[-3000:]
        self._images.append(next(step["aux"]["ID"] for step in reversed(steps) if "aux" in step))
        return self._images[-1]

    def start(self, image):
        self._containers.append(
            self._client.containers.run(image, ["sleep", "600"], detach=True, network_mode="none")
        )
        return self._containers[-1]

    def clear(self):
        for container in self._containers:
            container.remove(force=True)
        for image in reversed(self._images):
            with suppress(APIError):  # It was listed twice, or another image lies on it.
                self._client.images.remove(image)


@pytest.fixture(scope="module")
def engine(missing, tmp_path_factory):
    try:
        engine = Engine(connect(), tmp_path_factory.mktemp("base"))
    except BadSetup as problem:
        missing(str(problem))
    yield engine
    engine.clear()


def shell(container, script, user="root"):
    code, output = container.exec_run(["bash", "-c", script], user=user)
    assert code == 0, output.decode()
    return output.decode()


def test_harbor_accepts_the_task(exported, theirs):
    (task,) = (exported[0] / "harbor").iterdir()
    theirs("harbor", "lint", task)
    theirs("python", "-c", "import sys; from harbor.models.task.task import Task; Task(sys.argv[1])", task)


def test_harbor_accepts_the_trajectory(full_bench, theirs, tmp_path):
    full_bench.cli("export", "atif", tmp_path, "--agent", "careful", "--task", "task-1")
    said = theirs("python", "-m", "harbor.utils.trajectory_validator", tmp_path / "careful" / "task-1-1.json")
    assert "valid" in said


def test_the_harbor_task_gives_fixmills_verdicts(exported, engine):
    folder, verdicts = exported
    (task,) = (folder / "harbor").iterdir()
    for_agent, for_verifier = engine.build(task / "environment"), engine.build(task / "tests")
    for name, script in {**SUBMISSIONS, "gold": "/solution/solve.sh"}.items():
        agent, verifier = engine.start(for_agent), engine.start(for_verifier)
        if name == "nothing":
            assert "2 passed" in shell(agent, "python -m pytest -q; ! ls /tests /opt/grader/*", "1000")
            assert shell(agent, "git rev-list --all --count", "1000") == "1\n"
        upload(agent, {"/solution": task / "solution"})
        shell(agent, script, "1000")
        shell(verifier, "find /workspace -mindepth 1 -delete")
        verifier.put_archive("/", b"".join(agent.get_archive("/workspace")[0]))
        log = shell(verifier, "/tests/test.sh")
        assert shell(verifier, "cat /logs/verifier/reward.txt") == f"{int(verdicts[name] == 'pass')}\n", log


def test_an_image_in_which_the_real_fix_fails_blames_no_agent(exported, engine):
    (task,) = (exported[0] / "harbor").iterdir()
    verifier = engine.start(engine.build(task / "tests"))
    log = shell(verifier, "rm -r /opt/env/test/lib/*/site-packages/pluggy; ! /tests/test.sh 2>&1")
    assert "the real fix fails here too" in log
    assert "reward" not in shell(verifier, "ls /logs/verifier")


@pytest.mark.parametrize("name", ["gold", "empty", "breaks"])
def test_swebench_gives_fixmills_verdicts(exported, engine, theirs, tmp_path, name):
    folder, verdicts = exported
    dataset, predictions = (
        folder / "swebench" / "dataset.jsonl",
        folder / "swebench" / "predictions" / f"{name}.1.jsonl",
    )
    instance, patch = json.loads(dataset.read_text()), json.loads(predictions.read_text())["model_patch"]
    assert name != "gold" or patch == instance["patch"]
    container = engine.start(engine.build(folder / "swebench" / "images" / instance["instance_id"]))
    upload(container, {"/eval.sh": instance["eval_script"].encode(), "/tmp/patch.diff": patch.encode()})
    log = shell(
        container, "cd /testbed && git apply --allow-empty /tmp/patch.diff && bash /eval.sh 2>/dev/null"
    )
    (tmp_path / "log").write_text(log)
    resolved = theirs("python", "-c", SWEBENCH_REPORT, dataset, predictions, tmp_path / "log").split()[-1]
    assert resolved == str(verdicts[name] == "pass"), log


def test_a_task_that_would_not_be_faithful_is_refused(exported, tmp_path):
    fixmill = Fixmill(exported[0] / "bench").copy(exported[0] / "copy")
    store = Bench(fixmill.bench).store
    store.update(store.all()[0].id, lambda task: task.but(proof=task.proof.but(masked=False)))
    assert "another release of the project" in fixmill.refusal("export", "harbor", tmp_path / "out")
    assert not (tmp_path / "out").exists()
