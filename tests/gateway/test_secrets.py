import sys

import pytest

from harness.gateway.errors import BadProvider
from harness.gateway.records import Fault
from harness.gateway.redaction import Secrets
from harness.gateway.stand_in import Fail, Say, Use


def printing(source):
    return {"key_env": None, "token_command": [sys.executable, "-Sc", source]}


@pytest.mark.parametrize("status", [200, 400, 401, 500])
def test_a_key_that_the_provider_echoes_goes_no_further(make_lab, dialect, stream, status, key, tmp_path):
    echo = f"{key} is your key, and these words keep it in the first half of the answer."
    lab = make_lab(Say(echo) if status == 200 else Fail(status, echo, {"request-id": key, "x-echo": key}))
    transcript = tmp_path / "transcript.jsonl"
    with lab.agent(transcript=transcript) as agent:
        answer = agent.post(dialect, f"My token is {agent.session.token}", stream=stream)

    session = agent.session
    kept = f"{session.calls} {session.ruling} {transcript.read_text()}"
    assert "[secret] is your key" in kept
    assert key not in f"{answer.text} {answer.headers} {kept}" and session.token not in kept


def test_a_key_that_is_spread_over_a_streams_events_cannot_be_put_together(make_lab, dialect, key):
    lab = make_lab(
        Say(tools=(Use("bash", {"command": f"{key} and so on"}),)), Say(f"<{key}>"), Say("risks, sk-")
    )
    with lab.agent() as agent:
        assert agent.work(dialect, stream=True) == "<[secret]>"
        assert agent.work(dialect, stream=True) == "risks, sk-"

    assert lab.provider.requests[1].tool_results == ["ran [secret] and so on"]


def test_a_secret_header_is_sent_and_kept_secret(make_lab, monkeypatch):
    monkeypatch.setenv("PROXY_PASS", "pass-4f6071829")
    lab = make_lab(lambda seen: Say(seen.headers["x-pass"]), header_envs={"X-Pass": "PROXY_PASS"})
    with lab.gateway.session("lab/coder") as session:
        assert session.ask("Hello").text == "[secret]"

    assert lab.provider.requests[0].headers["x-pass"] == "pass-4f6071829"


def test_a_secret_is_found_however_it_was_escaped():
    secrets = Secrets()
    secrets.add("sk/1234+abcd")

    assert secrets.scrub(r"sk\/1234+abcd sk%2F1234%2Babcd c2svMTIzNCthYmNk") == "[secret] [secret] [secret]"


def test_a_common_word_used_as_a_key_is_not_masked_in_the_models_code():
    secrets = Secrets()
    secrets.add("dummy")

    assert secrets.scrub("dummy = 1") == "dummy = 1"
    assert secrets.scrub_error("bad key dummy") == "bad key [secret]"


def test_a_token_that_has_gone_stale_is_renewed_without_the_agent_noticing(make_lab, key, tmp_path):
    (tmp_path / "token").write_text(f"{key}\n")
    lab = make_lab(Say("Hi"), **printing(f"print(open({str(tmp_path / 'token')!r}).read())"))
    with lab.agent() as agent:
        agent.post("chat")
        lab.provider.key = "renewed-0123456789"
        (tmp_path / "token").write_text(lab.provider.key)
        assert agent.post("chat").status_code == 200

    assert [call.status for call in agent.session.calls] == [200, 401, 200]
    assert agent.session.ruling.fault is Fault.NONE and key not in str(agent.session.calls)


@pytest.mark.parametrize("source", ["print('token-123456'); raise SystemExit(1)", "print('token-123456 x')"])
def test_a_failing_token_command_is_reported_without_what_it_printed(make_lab, source):
    with pytest.raises(BadProvider, match="token_command") as raised:
        make_lab(Say("Hi"), **printing(source)).gateway.check("lab/coder")

    assert "token-123456" not in str(raised.value)


@pytest.mark.parametrize("value", ["", "sk-first\nsk-second"])
def test_an_unusable_key_is_reported_by_the_name_of_its_variable(make_lab, monkeypatch, value):
    monkeypatch.setenv("LAB_KEY", value)
    with pytest.raises(BadProvider, match="LAB_KEY") as raised:
        make_lab(Say("Hi")).gateway.check("lab/coder")

    assert "sk-" not in str(raised.value)
