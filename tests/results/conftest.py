import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from corpus.task import Origin, Statement
from mining.change import Size
from tests.results.benches import Agent, MadeUpBench, transcript


@pytest.fixture
def bench(tmp_path):
    """Eight validated tasks, and no results."""
    return MadeUpBench(tmp_path / "bench", tasks=8)


@pytest.fixture(scope="session")
def markup():
    """Text that would act, were it ever taken for anything but text."""
    return '=PRIVATE("</pre></title><script>document.title=1</script><img src=x onerror=alert(1)> | [a](b)'


@pytest.fixture(scope="session")
def full_bench(tmp_path_factory, markup):
    """One of everything. Task 1 and the attempts of run 1 hold `markup`. No test may change it."""
    bench = MadeUpBench(tmp_path_factory.mktemp("full"))
    bench.add_task(1, gold=markup, statement=Statement(text=markup, origin="commit"), tags=(markup,))
    for number in range(2, 11):
        size = Size(files=1, added=8 * number, removed=0)
        bench.add_task(number, size=size, code_files=(f"PRIVATE{number % 2}/total.py",))
    bench.add_task(11, statement=None)
    bench.add_task(12, proof=None)
    (bench.folder / "mining.json").write_text('{"passed_over": {"no_issue_link": 40, "no_tests": 5}}')
    results = {
        Agent(
            "careful", "loop", model="model-1", settings={"command": "PRIVATE"}
        ): "FP PP PP PP PP PP PF PP PP ePP",
        "hasty": "FF FP PP FF PF FF FF PP FF FE",
        "<i>unpriced</i>": "FF FF FF FF FF FF FF FF FF FF",
        "late": "P S",
        "gold": "P" * 11,
        "empty": "F" * 11,
    }
    costs = {"careful": 1.2, "hasty": 0.15, "<i>unpriced</i>": None}
    bench.run(results, costs, text=markup, transcript=transcript(markup))
    bench.exclude(3, reason=markup)
    bench.run({"late": "-P---"}, finished=False)
    return bench


@pytest.fixture(scope="session")
def kinds_bench(tmp_path_factory, markup):
    """Three kinds, a judge, and two tasks from a public set. No test may change it."""
    bench = MadeUpBench(tmp_path_factory.mktemp("kinds"), tasks=6)
    for number in (7, 8):
        bench.add_task(number, origin=Origin(format="humaneval", name=f"HumanEval/{number}"))
        bench.change_proof(number, flags=("exit_code_only",))
    bench.run({"careful": "PPFFFFFF", "hasty": "PFFFFFFF"})
    bench.run({"careful": "PPPPPPPP"}, kind="closed-book")
    bench.run({"careful": "PPPPFFSS", "hasty": "PFFFFFSS", "gold": "PPPPPPSS"}, kind="write-test")
    bench.judge({1: 1, 2: 4, 3: 3, 4: 0, 9: 4, "gold": 4, "empty": 2}, markup)
    return bench


@pytest.fixture(scope="session")
def serving(tmp_path_factory):
    @contextmanager
    def serve(bench):
        """Gives the address, and the warning that came with it."""
        command, log = bench.cli.command("serve", "--port", "0"), tmp_path_factory.mktemp("serve") / "stderr"
        with (
            log.open("w") as stderr,
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr) as server,
        ):
            try:
                found = re.search(r"http://\S+(?=/)", server.stdout.readline().decode())
                assert found, log.read_text()
                yield found[0], log.read_text()
            finally:
                server.terminate()
        assert "Traceback" not in log.read_text()

    return serve


@pytest.fixture(scope="session")
def missing():
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="module")
def browser(missing):
    program = (
        shutil.which("chromium") or shutil.which("google-chrome") or missing("Chromium is not installed.")
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    page = browser.new_page()
    yield page
    page.close()
