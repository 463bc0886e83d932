import json
import struct
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from zlib import crc32

import pytest

from harness.gateway.errors import AccessDenied, BadProvider, ProviderFailed
from harness.gateway.gateway import Gateway
from harness.gateway.records import Tokens
from harness.gateway.settings import ProviderSettings
from harness.gateway.stand_in_answers import Say, answer_events, whole_answer

USAGE = Tokens(10, 200, 30, 4)
AWS_TOKEN = "aws-session-0123456789"
TABLES = {
    "bedrock": {"region": "us-east-1", "aliases": {"claude-opus-5": "us.anthropic.claude-opus-5"}},
    "vertex": {"region": "global", "project": "bench", "key_env": "LAB_KEY"},
}


def aws_frame(event):
    payload = json.dumps(
        {"bytes": b64encode(event.partition("data: ")[2].strip().encode()).decode()}
    ).encode()
    headers = b"".join(
        bytes([len(name)]) + name + struct.pack(">BH", 7, len(value)) + value
        for name, value in ((b":event-type", b"chunk"), (b":message-type", b"event"))
    )
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame = prelude + struct.pack(">I", crc32(prelude)) + headers + payload
    return frame + struct.pack(">I", crc32(frame))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.seen.append((self.path, self.headers, body))
        step, kind = self.server.step, "application/json"
        if isinstance(step, int):
            content = json.dumps({"message": f"Bad signature over {self.headers}"}).encode()
        elif self.path.endswith("response-stream"):
            kind = "application/vnd.amazon.eventstream"
            content = b"".join(map(aws_frame, answer_events("messages", body, step)))
        elif body.get("stream"):
            kind, content = "text/event-stream", "".join(answer_events("messages", body, step)).encode()
        else:
            content = json.dumps(whole_answer("messages", body, step)).encode()
        self.send_response(step if isinstance(step, int) else 200)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(content)


@pytest.fixture
def cloud(monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "AKIAEXAMPLE")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "aws-secret-0123456789")
    monkeypatch.setenv("AWS_SESSION_TOKEN", AWS_TOKEN)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.step = [], Say("Done.", usage=USAGE)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(params=TABLES)
def kind(request):
    return request.param


@pytest.fixture
def lab(make_lab, cloud, kind):
    address = {"base_url": f"http://127.0.0.1:{cloud.server_port}", "dialects": None, "key_env": None}
    return make_lab(Say(), kind=kind, **address | TABLES[kind])


def test_an_agent_speaks_plain_messages_to_either_cloud(lab, cloud, kind, stream, key):
    with lab.agent("lab/claude-opus-5") as agent:
        assert agent.work("messages", stream) == "Done."

    assert agent.session.totals.usage == USAGE and agent.session.totals.cost_usd > 0
    [(path, headers, body)] = cloud.seen
    assert "model" not in body and "anthropic_version" in body
    if kind == "bedrock":
        assert path.startswith("/model/us.anthropic.claude-opus-5/invoke")
        assert headers["authorization"].startswith("AWS4-HMAC-SHA256 Credential=AKIAEXAMPLE/")
    else:
        assert path.startswith("/projects/bench/locations/global/publishers/anthropic/models/claude-opus-5:")
        assert headers["authorization"] == f"Bearer {key}"


@pytest.mark.parametrize(
    ("step", "error"),
    [(403, AccessDenied), (429, ProviderFailed), (Say("Half", ending="truncated"), ProviderFailed)],
)
def test_a_clouds_failures_are_told_apart_and_quote_no_credentials(lab, cloud, step, error, key):
    cloud.step = step
    with pytest.raises(error) as raised, lab.gateway.session("lab/claude-opus-5") as session:
        session.ask("Hello")

    assert key not in str(raised.value) and AWS_TOKEN not in str(raised.value)


def test_a_cloud_is_asked_for_the_api_version_that_the_agent_speaks(lab, cloud, kind):
    with lab.agent("lab/claude-opus-5") as agent:
        for version in ("2023-06-01", "2026-10-21"):
            agent.post("messages", headers={"anthropic-version": version})

    older, newer = (body["anthropic_version"] for _, _, body in cloud.seen)
    assert older.startswith(f"{kind}-2023") and newer == "2026-10-21"


def test_text_that_the_sdk_cannot_encode_is_not_the_providers_fault(lab):
    with lab.agent("lab/claude-opus-5") as agent:
        agent.send("/v1/messages", content=json.dumps(agent.body("messages", "\ud83d")))

    assert agent.session.ruling.gradable


def test_a_cloud_without_a_region_is_refused(cloud, kind):
    table = ProviderSettings(kind=kind, key_env="LAB_KEY", base_url=f"http://127.0.0.1:{cloud.server_port}")
    with Gateway({"lab": table}) as gateway, pytest.raises(BadProvider, match="region"):
        gateway.check("lab/claude-opus-5")
