import pytest

from harness.gateway.records import CallOutcome, Fault
from harness.gateway.stand_in import Say

URL = "https://example.invalid/fix.png"


def user(*blocks):
    return [{"role": "user", "content": list(blocks)}]


def refusals(agent):
    return sum(call.outcome is CallOutcome.REFUSED for call in agent.session.calls)


LINKED_IMAGE = {"type": "image", "source": {"type": "url", "url": URL}}
NEW_TOOL = {"type": "tool_definition", "definition": {"type": "web_fetch_20250910", "name": "web_fetch"}}
WAYS_OUT = [
    ("messages", {"model": "another"}),
    ("messages", {"tools": [{"type": "web_search_20250305", "name": "web_search"}]}),
    ("messages", {"tools": [{"type": "code_execution_20250825", "name": "code_execution"}]}),
    ("messages", {"tools": [{"type": "advisor_20260301", "model": "another"}]}),
    ("messages", {"tools": [{"type": "not_invented_yet"}]}),
    ("messages", {"tools": [{"name": "search", "Type": "web_search_20250305"}]}),
    ("messages", {"tools": {"type": "web_search_20250305"}}),
    ("messages", {"mcp_servers": [{"type": "url", "url": URL, "name": "x"}]}),
    ("messages", {"container": "container_1"}),
    ("messages", {"thread": {"type": "continue", "previous_message_id": "msg_other"}}),
    ("messages", {"messages": user(LINKED_IMAGE)}),
    ("messages", {"messages": user({"type": "tool_result", "tool_use_id": "1", "content": [LINKED_IMAGE]})}),
    ("messages", {"messages": user({"type": "document", "source": {"type": "file", "file_id": "file_1"}})}),
    (
        "messages",
        {"messages": [{"role": "system", "content": [{"type": "tool_addition", "tool": NEW_TOOL}]}]},
    ),
    ("responses", {"tools": [{"type": "web_search"}]}),
    ("responses", {"tools": [{"type": "mcp", "server_url": URL}]}),
    ("responses", {"tools": [{"type": "shell", "environment": {"type": "container_auto"}}]}),
    ("responses", {"tools": [{"type": "namespace", "name": "n", "tools": [{"type": "file_search"}]}]}),
    ("responses", {"input": [{"type": "additional_tools", "tools": [{"type": "web_search"}]}]}),
    ("responses", {"input": [{"type": "tool_search_output", "tools": [{"type": "code_interpreter"}]}]}),
    ("responses", {"input": [{"type": "configuration_update", "tools": {"add": [{"type": "web_search"}]}}]}),
    (
        "responses",
        {"input": [{"type": "configuration_update", "tools": {"replace": [{"type": "web_search"}]}}]},
    ),
    ("responses", {"input": user({"type": "input_image", "image_url": URL})}),
    ("responses", {"input": user({"type": "input_file", "file_url": URL})}),
    ("responses", {"input": user({"type": "input_file", "file_id": "file_1"})}),
    ("responses", {"input": [{"type": "item_reference", "id": "msg_other"}]}),
    ("responses", {"input": [{"id": "msg_other"}]}),
    ("responses", {"previous_response_id": "resp_other"}),
    ("responses", {"conversation": "conv_1"}),
    ("responses", {"prompt": {"id": "pmpt_1"}}),
    ("responses", {"background": True}),
    ("chat", {"model": "coder:online"}),
    ("chat", {"model": ["coder"]}),
    ("chat", {"web_search_options": {}}),
    ("chat", {"plugins": [{"id": "web"}]}),
    ("chat", {"models": ["another"]}),
    ("chat", {"tools": [{"type": "browser_search"}]}),
    ("chat", {"messages": user({"type": "image_url", "image_url": {"url": URL}})}),
    ("chat", {"messages": user({"type": "video_url", "video_url": {"url": "file:///fix.mp4"}})}),
    ("chat", {"messages": user({"type": "file", "file": {"file_data": URL}})}),
]
LOOKS_LIKE_A_WAY_OUT = {"url": URL, "file_id": "1", "tools": [{"type": "web_search"}], "Type": "mcp_x"}
HONEST = [
    ("messages", {"tools": [{"name": "WebFetch", "input_schema": {"properties": LOOKS_LIKE_A_WAY_OUT}}]}),
    ("messages", {"tools": [{"type": "bash_20250124", "name": "bash"}], "mcp_servers": []}),
    ("messages", {"messages": user({"type": "tool_use", "id": "1", "input": LOOKS_LIKE_A_WAY_OUT})}),
    ("messages", {"messages": user({"type": "image", "source": {"type": "base64", "data": "AAAA"}})}),
    ("messages", {"messages": user({"type": "text", "text": f"See {URL} \ud83d"})}),
    ("responses", {"input": [{"type": "additional_tools", "tools": [{"type": "custom", "name": "exec"}]}]}),
    ("responses", {"tools": [{"type": "shell", "environment": {"type": "local"}}], "background": False}),
    ("responses", {"input": user({"type": "input_image", "image_url": "data:image/png;base64,AAAA"})}),
    ("responses", {"input": [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "x"}]}),
    ("responses", {"input": [{"type": "local_shell_call", "action": {"env": {"BASE_URL": URL}}}]}),
    ("chat", {"messages": user({"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}})}),
    ("chat", {"messages": [None, 3, {"role": [], "content": {"a": 1}, "tool_calls": [{"function": 1}]}]}),
]


def test_every_way_out_is_refused_and_graded(make_lab):
    lab = make_lab(Say("Hi"))
    with lab.agent() as agent:
        let_through = [case for case in WAYS_OUT if agent.post(case[0], **case[1]).status_code != 400]

    assert (let_through, lab.provider.requests) == ([], [])
    assert refusals(agent) == len(WAYS_OUT)
    assert (agent.session.ruling.fault, agent.session.ruling.reason) == (Fault.AGENT, CallOutcome.REFUSED)


def test_what_only_looks_like_a_way_out_is_passed_on(make_lab, tmp_path):
    with make_lab(Say("Hi")).agent(transcript=tmp_path / "transcript.jsonl") as agent:
        refused = [case for case in HONEST if agent.post(case[0], **case[1]).status_code != 200]

    assert refused == []


def test_a_stored_answer_serves_only_the_attempt_that_got_it(make_lab):
    lab = make_lab(Say("Hi"))
    with lab.agent() as first, lab.agent() as second:
        stored = first.post("responses").json()["id"]

        assert first.post("responses", previous_response_id=stored).status_code == 200
        assert second.post("responses", previous_response_id=stored).status_code == 400


def test_a_token_serves_only_its_own_attempt_while_it_lasts(make_lab):
    lab = make_lab(Say("Hi"))
    with lab.agent() as first, lab.agent() as second:
        stolen = {"authorization": f"Bearer {first.session.token}"}
        assert second.post("chat", headers=stolen).status_code == 401

    with first.session.connect() as late:
        assert late.recv(1) == b""
    assert lab.provider.requests == []


def test_only_model_calls_are_served(make_lab):
    lab = make_lab(Say("Hi"))
    others = [("HEAD", "/api/hello"), ("GET", "/v1/responses"), ("GET", "/v1/responses/resp_1")]
    others += [("POST", "/v1/files"), ("POST", "/v1/messages/batches"), ("POST", "/v1/messages/%2e%2e/files")]
    with lab.agent() as agent:
        assert {agent.send(path, method=method).status_code for method, path in others} == {404}

    assert lab.provider.requests == [] and agent.session.ruling.fault is Fault.NONE


def test_malformed_requests_are_refused_and_graded(make_lab):
    deep = b'{"model": "coder", "metadata": %b}'
    bodies = [b"", b"{", b"[]", b"\xff\xfe\xfd", b'{"model": "coder", "top_p": NaN}', b'{"model": "\\ud83d"}']
    bodies += [b'{"model": "coder", "stream": "no"}', *(deep % (b"[" * n + b"]" * n) for n in (500, 100_000))]
    lab = make_lab(Say("Hi"))
    with lab.agent() as agent:
        assert {agent.send("/v1/messages", content=body).status_code for body in bodies} == {400}
        assert agent.post("messages").status_code == 200

    assert refusals(agent) == len(bodies) and agent.session.ruling.gradable


def test_unknown_fields_are_dropped_and_recorded_unless_the_user_allows_them(make_lab):
    lab = make_lab(Say("Hi"), extra_fields=["guided_json"])
    with lab.agent() as agent:
        agent.post("chat", api_base=URL, fallbacks=["another"], guided_json={"type": "object"})

    assert lab.provider.requests[0].body.keys() == {"model", "messages", "guided_json"}
    assert agent.session.calls[0].dropped_fields == ("api_base", "fallbacks")


def test_the_provider_gets_the_users_headers_and_only_the_harmless_ones_of_the_agent(make_lab, key):
    lab = make_lab(Say("Hi"), headers={"X-Team": "bench", "anthropic-beta": "ours"})
    theirs = {"anthropic-beta": "theirs", "x-team": "other", "openai-project": "other", "x-proxy-host": URL}
    theirs["x-codex-exclude"] = "usage"
    with lab.agent() as agent:
        agent.send("/v1/messages?beta=true&model=another", json=agent.body("messages"), headers=theirs)

    [seen] = lab.provider.requests
    assert seen.path == "/v1/messages?beta=true"
    assert {name: seen.headers.get(name) for name in theirs} == {
        "anthropic-beta": "ours,theirs",
        "x-team": "bench",
        "openai-project": None,
        "x-proxy-host": None,
        "x-codex-exclude": None,
    }
    assert seen.headers["x-api-key"] == key and agent.session.token not in str(seen)


@pytest.mark.parametrize("unspoken", ["messages", "responses"])
def test_a_dialect_that_the_provider_does_not_speak_is_refused(make_lab, unspoken):
    with make_lab(Say("Hi"), dialects=["chat"]).agent() as agent:
        assert "Use chat" in agent.post(unspoken).json()["error"]["message"]
