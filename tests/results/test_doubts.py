"""Tasks that their attempts cast doubt on."""

import httpx


def doubts(bench):
    listed = bench.cli.json("review", "--doubted")
    return {task["id"]: [(each["code"], each["detail"]) for each in task["doubts"]] for task in listed}


def add_tasks(bench, count):
    for number in range(len(bench.bench.store.all()) + 1, count + 1):
        bench.add_task(number)


def test_a_task_that_all_fail_on_one_assertion_is_listed_and_still_counts(bench, serving):
    add_tasks(bench, 2)
    bench.run({"ann": "FP", "empty": "FF"}, text="'No <b>key</b>' not found in '<p>one page'")
    assert doubts(bench) == {}
    bench.run({"bob": "FP"}, text="'No <b>key</b>' not found in '<p>another page'")
    ((code, detail),) = doubts(bench)["task-1"]
    assert code == "same_failure" and detail.endswith("test_total in the same way: 'No <b>key</b>'")
    assert "review --doubted" in bench.cli("report").stdout
    assert bench.report()["ann"]["rate"] == 0.5
    with serving(bench) as (address, _):
        for page in ("corpus", "task/task-1"):
            assert "No &lt;b&gt;key" in httpx.get(f"{address}/-/fixmill/{page}", trust_env=False).text


def test_failures_that_differ_cast_no_doubt(bench):
    add_tasks(bench, 1)
    bench.run({"ann": "F"}, text="assert 1 == 2")
    bench.run({"bob": "F"}, text="assert 3 == 2")
    assert doubts(bench) == {}


def test_a_task_that_only_the_weaker_agent_passes_is_listed(bench):
    add_tasks(bench, 7)
    bench.run({"weak": "PFFFFPP", "strong": "FPPPPPP"})
    ((code, detail),) = doubts(bench).pop("task-1")
    assert (code, list(doubts(bench))) == ("weak_agents_pass", ["task-1"])
    assert detail.startswith("it is passed by weak (33%), and failed by strong (100%)")
