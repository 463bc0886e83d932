import pytest

from harness.gateway.records import CallOutcome, Tokens
from harness.gateway.stand_in import Fail, Say, Use
from harness.gateway.transcript import read_transcript

LIST = Say("Looking.", (Use("bash", {"command": "ls"}),))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "attempt" / "transcript.jsonl"


def turns(*texts):
    return [{"role": ("user", "assistant")[number % 2], "content": text} for number, text in enumerate(texts)]


def test_every_dialect_gives_the_same_transcript_without_repeating_the_history(
    make_lab, dialect, stream, path
):
    with make_lab(LIST, LIST, Say("Done.")).agent(transcript=path) as agent:
        agent.work(dialect, stream)
        entries = list(read_transcript(path))

    assert [(entry.kind, entry.text) for entry in entries] == [
        ("system", "Be brief."),
        ("user", "Fix it."),
        *[("assistant", "Looking."), ("tool_result", "ran ls")] * 2,
        ("assistant", "Done."),
    ]
    [call] = entries[2].tool_calls
    assert (call.name, call.arguments, call.id) == ("bash", {"command": "ls"}, entries[3].call_id)
    assert (entries[2].usage, entries[2].cost_usd) == (Tokens(fresh=100, output=20), pytest.approx(0.003))
    assert {entry.conversation for entry in entries} == {1}


def test_a_retry_adds_its_failure_but_not_the_prompt_again(make_lab, path):
    with make_lab(Fail(503), Say("Done.")).agent(transcript=path) as agent:
        agent.post("chat")
        agent.post("chat")
        agent.post("chat", model="another")

    assert [(entry.kind, entry.outcome) for entry in read_transcript(path)] == [
        ("user", None),
        ("failure", CallOutcome.PROVIDER_FAILED),
        ("assistant", CallOutcome.ANSWERED),
        ("failure", CallOutcome.REFUSED),
    ]


def test_a_subagent_gets_its_own_conversation_and_words_said_twice_are_kept_twice(make_lab, path):
    with make_lab(Say("OK")).agent(transcript=path) as agent:
        agent.post("messages", messages=turns("Fix it."))
        agent.post("messages", messages=turns("Search."))
        agent.post("messages", messages=turns("Fix it.", "OK", "Go on."))
        agent.post("messages", messages=turns("Fix it.", "OK", "Go on.", "OK", "Go on."))

    said = [(entry.conversation, entry.text) for entry in read_transcript(path) if entry.kind == "user"]
    assert said == [(1, "Fix it."), (2, "Search."), (1, "Go on."), (1, "Go on.")]


def test_a_history_that_the_provider_stores_stays_one_conversation(make_lab, path):
    with make_lab(Say(tools=(Use("exec", "run('ls')"),))).agent(transcript=path) as agent:
        first = agent.post("responses").json()
        result = {
            "type": "custom_tool_call_output",
            "call_id": first["output"][0]["call_id"],
            "output": "a.py",
        }
        agent.post("responses", input=[result], previous_response_id=first["id"], stream=True)

    entries = list(read_transcript(path))
    assert [entry.kind for entry in entries] == ["user", "assistant", "tool_result", "assistant"]
    assert {entry.conversation for entry in entries} == {1}
    assert entries[3].tool_calls[0].arguments == {"input": "run('ls')"}


def test_a_line_that_was_cut_short_is_left_out(make_lab, path):
    with make_lab(Say("Done.")).agent(transcript=path) as agent:
        agent.post("chat", "one\u2028two\nthree")
    path.write_bytes(path.read_bytes()[:-10])

    assert [entry.text for entry in read_transcript(path)] == ["one\u2028two\nthree"]


def test_an_agent_cannot_fill_the_disk_with_it(make_lab, path, monkeypatch):
    monkeypatch.setattr("harness.gateway.transcript.MOST_CHARACTERS", 5000)
    with make_lab(Say("Done.")).agent(transcript=path) as agent:
        statuses = [agent.post("chat", letter * 2000).status_code for letter in "abcdef"]

    assert statuses == [200] * 6
    assert path.stat().st_size < 5200
    assert list(read_transcript(path))[-1].text == "The transcript is full."
