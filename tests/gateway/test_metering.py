import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from harness.gateway.errors import BadProvider, BudgetSpent
from harness.gateway.gateway import Gateway
from harness.gateway.records import CallOutcome, Fault, Tokens
from harness.gateway.settings import Budget
from harness.gateway.stand_in import Fail, Say, Use

USAGE = Tokens(fresh=1000, cache_read=20_000, cache_write=500, output=100)
COST = 0.05


def test_equal_usage_is_counted_equally_in_every_dialect(make_lab, dialect, stream):
    lab = make_lab(Say("Looking.", (Use("bash", {"command": "ls"}),), USAGE), Say("Done, café.", usage=USAGE))
    heard = []
    with lab.agent(on_call=heard.append) as agent:
        assert agent.work(dialect, stream) == "Done, café."

    totals = agent.session.totals
    assert totals.usage == lab.provider.billed == USAGE + USAGE
    assert (totals.turns, totals.estimated, totals.served_models) == (2, False, ("coder",))
    assert totals.cost_usd == pytest.approx(2 * COST)
    assert [call.stop_reason for call in heard] == ["tool_calls", "end"]
    assert all(0 < call.first_byte_seconds <= call.seconds for call in heard)
    assert lab.provider.requests[1].tool_results == ["ran ls"]
    assert agent.session.ruling.fault is Fault.NONE


def test_a_chat_stream_is_metered_without_a_chunk_that_the_agent_did_not_ask_for(make_lab):
    with make_lab(Say("Hi", usage=USAGE)).agent() as agent:
        unasked = agent.post("chat", stream=True).text
        asked = agent.post("chat", stream=True, stream_options={"include_usage": True}).text

    assert "prompt_tokens" not in unasked and "prompt_tokens" in asked
    assert [call.usage for call in agent.session.calls] == [USAGE, USAGE]


@pytest.mark.parametrize(
    ("dialect", "fields", "effort"),
    [
        ("messages", {"output_config": {"effort": "high"}}, "high"),
        ("messages", {"thinking": {"type": "enabled", "budget_tokens": 2048}}, "2048 tokens"),
        (
            "messages",
            {
                "output_config": {"effort": "low"},
                "messages": [{"role": "system", "output_config": {"effort": "high"}}],
            },
            "high",
        ),
        ("responses", {"reasoning": {"effort": "xhigh"}}, "xhigh"),
        ("chat", {"reasoning_effort": "low"}, "low"),
        ("chat", {}, None),
    ],
)
def test_the_model_and_effort_that_were_really_sent_are_recorded(make_lab, dialect, fields, effort):
    lab = make_lab(Say("Hi"), aliases={"coder": "org/coder-v2"})
    with lab.agent() as agent:
        agent.post(dialect, **fields)

    [call] = agent.session.calls
    assert (call.model, call.effort) == ("org/coder-v2", effort)
    assert lab.provider.requests[0].body["model"] == "org/coder-v2"


def test_a_cut_call_is_paid_for_and_marked_as_estimated(make_lab, dialect):
    with make_lab(Say("word " * 200, usage=USAGE, ending="cut")).agent() as agent, suppress(httpx.HTTPError):
        agent.post(dialect, "word " * 800, stream=True)

    totals = agent.session.totals
    assert totals.estimated and totals.usage.input >= 1000 and totals.usage.output >= 100
    assert totals.cost_usd > 0.02


def test_a_call_that_was_turned_down_costs_nothing(make_lab):
    with make_lab(Fail(429)).agent() as agent:
        agent.post("chat")

    assert (agent.session.totals.usage, agent.session.totals.cost_usd) == (Tokens(), 0)


def test_the_cost_of_an_unpriced_model_is_unknown(make_lab):
    with make_lab(Say("Hi", usage=USAGE)).agent("lab/claude-opus-5") as agent:
        assert agent.session.totals.cost_usd is None
        agent.post("chat")

    assert (agent.session.totals.usage, agent.session.totals.cost_usd) == (USAGE, None)


def test_a_provider_that_reports_no_usage_has_an_unknown_cost_but_still_spends_the_budget(
    make_lab, dialect, stream
):
    with make_lab(Say("word " * 100, usage=None)).agent(budget=Budget(tokens=50)) as agent:
        statuses = [agent.post(dialect, stream=stream).status_code for _ in range(2)]

    assert statuses == [200, 400]
    assert agent.session.totals.cost_usd is None and agent.session.totals.estimated


@pytest.mark.parametrize("model", ["anthropic/claude-opus-5", "openai/gpt-5.6-sol"])
def test_listed_prices_charge_each_kind_of_token_at_its_own_rate(model):
    kinds = ("cache_read", "fresh", "cache_write", "output")
    costs = [Gateway().cost(model, Tokens(**{kind: 1000})) for kind in kinds]

    assert 0 < costs[0] < costs[1] < costs[2] < costs[3]
    assert Gateway().cost(model, Tokens(1000, 1000, 1000, 1000)) == pytest.approx(sum(costs))


@pytest.mark.parametrize("budget", [Budget(dollars=2 * COST), Budget(tokens=USAGE.total + 1)])
def test_an_attempt_that_spends_its_own_budget_is_stopped_and_graded(make_lab, dialect, budget):
    lab = make_lab(Say("Hi", usage=USAGE))
    with lab.agent(budget=budget) as agent:
        answers = [agent.post(dialect) for _ in range(3)]

    assert [answer.status_code for answer in answers] == [200, 200, 400]
    assert answers[2].headers["x-should-retry"] == "false" and len(lab.provider.requests) == 2
    ruling = agent.session.ruling
    assert (ruling.reason, ruling.gradable) == (CallOutcome.OVER_BUDGET, True)


def test_an_attempt_that_is_cut_by_the_runs_budget_is_not_graded(make_lab):
    lab = make_lab(Say("Hi", usage=USAGE), run_budget=Budget(dollars=COST))
    with lab.agent() as finished, lab.agent() as cut:
        finished.post("chat")
        cut.post("chat")

    assert finished.session.ruling.gradable
    assert cut.session.ruling.fault is Fault.RUN_BUDGET and not cut.session.ruling.gradable
    with pytest.raises(BudgetSpent), lab.agent():
        pass


def test_a_resumed_run_counts_what_it_spent_before():
    assert Gateway({}, Budget(dollars=5), spent_dollars=5).is_spent
    assert not Gateway({}, Budget(dollars=5), spent_dollars=4).is_spent


@pytest.mark.parametrize("whose", ["run", "attempt"])
def test_a_dollar_budget_on_an_unpriced_model_is_refused_before_any_call(make_lab, whose):
    budgets = {whose: Budget(dollars=1)}
    lab = make_lab(Say("Hi"), run_budget=budgets.get("run"))
    with (
        pytest.raises(BadProvider, match="No price is known"),
        lab.agent("lab/new", budget=budgets.get("attempt")),
    ):
        pass

    assert lab.provider.requests == []


def test_attempts_on_many_threads_are_metered_apart_within_the_providers_concurrency(make_lab):
    lab = make_lab(Say("Hi", usage=USAGE), concurrency=2)
    inside, crowds, pair = set(), [], threading.Barrier(2, timeout=10)

    def attempt(number):
        with lab.gateway.session("lab/coder") as session:
            inside.add(number)
            pair.wait()
            for _ in range(number):
                session.ask("Hello")
            crowds.append(len(inside))
            inside.remove(number)
        return session.totals.turns

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(attempt, range(6))) == list(range(6))
    assert max(crowds) == 2


def test_an_error_in_the_callers_hook_is_raised_to_the_caller_not_the_agent(make_lab):
    with pytest.raises(ZeroDivisionError), make_lab(Say("Hi")).agent(on_call=lambda _: 1 / 0) as agent:
        assert agent.post("chat").status_code == 200
