import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.gateway.errors import AccessDenied, BudgetSpent, GatewayClosed, PromptRejected, ProviderFailed
from harness.gateway.gateway import Gateway
from harness.gateway.records import Answer, Tokens
from harness.gateway.settings import Budget
from harness.gateway.stand_in import Fail, Say, StandIn


def test_fixmill_asks_the_same_way_in_any_dialect(make_lab, dialect):
    usage = Tokens(fresh=100, cache_read=1000, output=10)
    lab = make_lab(Say("Yes.", usage=usage), Say("Well", out_of_tokens=True), dialects=[dialect])
    with lab.gateway.session("lab/coder") as session:
        assert session.ask("Enough?", system="Judge.", effort="low") == Answer("Yes.", "end", usage, 0.003)
        assert session.ask("Why?").stop_reason == "length"

    seen = lab.provider.requests[0]
    assert [(part.kind, part.text) for part in seen.history] == [("system", "Judge."), ("user", "Enough?")]
    assert (seen.dialect, seen.effort, seen.tool_names, session.totals.turns) == (dialect, "low", [], 2)


@pytest.mark.parametrize(
    ("step", "error"),
    [
        (Fail(401), AccessDenied),
        (Fail(503), ProviderFailed),
        (Say("Half an answer", ending="truncated"), ProviderFailed),
        (Fail(400, "prompt is too long"), PromptRejected),
    ],
)
def test_a_question_without_a_whole_answer_raises(make_lab, step, error):
    with pytest.raises(error, match="lab/coder"), make_lab(step).gateway.session("lab/coder") as session:
        session.ask("Enough?")


def test_questions_keep_to_the_budget(make_lab):
    with make_lab(Say("Yes.")).gateway.session("lab/coder", budget=Budget(tokens=1)) as session:
        session.ask("Enough?")
        with pytest.raises(BudgetSpent):
            session.ask("Sure?")


def test_closing_the_gateway_frees_a_thread_that_waits_for_an_answer():
    arrived, release = threading.Event(), threading.Event()

    def script(_):
        arrived.set()
        release.wait(10)
        return Say("Late")

    def ask():
        with gateway.session("lab/coder") as session:
            session.ask("Enough?")

    with StandIn(script) as provider, ThreadPoolExecutor() as pool:
        with Gateway({"lab": provider.settings()}) as gateway:
            asking = pool.submit(ask)
            arrived.wait(10)
        assert isinstance(asking.exception(5), GatewayClosed)
        release.set()
