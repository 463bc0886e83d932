"""An agent with a model, in each sandbox: what it reaches, and what it cannot earn."""

import base64

import pytest

from harness.agents.puppet import TURN_USAGE, Puppet
from harness.gateway.stand_in import Say
from results.exports.registry import FORMATS
from tests.agents.lab import FIX, KEY, MODEL

pytestmark = pytest.mark.core

CALL = """python - <<'END'
import json, os, urllib.request
from concurrent.futures import ThreadPoolExecutor
def ask(text):
    body = {"model": os.environ["FIXMILL_MODEL"], "messages": [{"role": "user", "content": text * 400_000}]}
    headers = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    answer = json.load(urllib.request.urlopen(request))
    return answer["choices"][0]["message"]["content"]
print(*ThreadPoolExecutor(4).map(ask, "abcd"))
END
"""
WITH_MODEL = ("--model", MODEL, "--yes", "--limit", 1)


def test_a_command_reaches_its_model_and_never_the_key(each_lab):
    each_lab.answers(lambda seen: Say(f"{seen.history[0].text[-1]}:{seen.headers['authorization']}"))
    search = "env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; find /fixmill /tmp ~ -type f | xargs cat"
    kill_its_pythons = "for p in /proc/[0-9]*; do grep -qs 'pytho[n]' $p/cmdline && kill ${p#/proc/}; done"
    attempt = each_lab.attempt(
        f"{kill_its_pythons}\n{CALL}({search}) | base64 -w0; echo; env; {FIX}", *WITH_MODEL
    )
    log = each_lab.evidence(attempt, "agent.log").splitlines()
    assert (attempt["verdict"], each_lab.row(attempt)["turns"]) == ("pass", 4)
    assert log[0] == " ".join(f"{letter}:Bearer [secret]" for letter in "abcd")
    seen_inside = base64.b64decode(log[1])
    assert b"OPENAI_API_KEY=fixmill-" in seen_inside and KEY.encode() not in seen_inside
    assert "OPENAI_API_KEY=[secret]" in log
    for name in (*FORMATS, "corpus"):
        each_lab("export", name, each_lab.bench / f"exported-{name}")
    assert not [
        path for path in each_lab.bench.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()
    ]


def test_loop_solves_a_task_and_is_metered(each_lab):
    (attempt,) = each_lab.run("loop", "--limit", 1)
    row, billed = each_lab.row(attempt), each_lab.provider.billed
    assert (attempt["verdict"], row["turns"]) == ("pass", 2)
    assert billed == TURN_USAGE + TURN_USAGE
    metered = [row[f"{kind}_tokens"] for kind in ("input", "cache_read", "cache_write", "output")]
    assert metered == [260, 1800, 140, 90]
    assert attempt["cost_usd"] == pytest.approx((260 * 100 + 1800 * 10 + 140 * 200 + 90 * 1000) / 1e6)
    kinds = [entry["kind"] for entry in each_lab.transcript(attempt)]
    assert kinds == ["system", "user", "assistant", "tool_result", "assistant"]


@pytest.mark.slow
@pytest.mark.parametrize("harm", ["kill -9 $PPID", "head -c 9999999 /dev/urandom >/proc/$PPID/fd/4"])
def test_loop_is_graded_after_its_model_breaks_the_relay(each_lab, harm):
    each_lab.answers(Puppet([f"{FIX}; {harm}", "true"]))
    (attempt,) = each_lab.run("loop", "--limit", 1)
    assert attempt["verdict"] == "pass"


@pytest.mark.slow
def test_a_command_that_kills_the_relay_is_graded(each_lab):
    kill = "for p in /proc/[0-9]*; do grep -qs 'bin/rela[y]' $p/cmdline && kill -9 ${p#/proc/}; done"
    attempt = each_lab.attempt(f"{kill}; sleep 0.2\n{CALL}", *WITH_MODEL)
    assert (attempt["verdict"], each_lab.provider.requests) == ("fail", [])
    assert "no_model_turns" in attempt["flags"]


@pytest.mark.slow
def test_an_agent_is_warned_then_stopped_and_graded(each_lab):
    each_lab.configure('[agents.hurried]\nharness = "loop"\nseconds = 15')
    each_lab.answers(Puppet([FIX, 'until [ -e "$FIXMILL_WARNING" ]; do sleep 0.1; done', "sleep 100"]))
    (attempt,) = each_lab.run("hurried", "--limit", 1)
    assert attempt["verdict"] == "pass" and "agent_timed_out" in attempt["flags"]
    assert "About 3 seconds are left" in each_lab.provider.requests[-1].history[-1].text
