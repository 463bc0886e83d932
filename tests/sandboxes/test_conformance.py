"""What every sandbox must do."""

import itertools
import os
import secrets
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from env_recipes.errors import Cancelled, SandboxFault, TooMuchOutput
from env_recipes.keys import digest
from env_recipes.sandboxes import base, free_space
from env_recipes.sandboxes.base import Ending, Job, Layer, Limits, Mask, read_outputs
from env_recipes.sandboxes.bubblewrap import sandbox as bubblewrap
from env_recipes.sandboxes.choice import open_sandbox
from fixmill.config import SandboxSettings
from fixmill.folders import cache_folder

pytestmark = pytest.mark.core

MINUTE = Limits(seconds=60)
disposable_or_not = pytest.mark.parametrize("is_disposable", [False, True])


@contextmanager
def opened(name):
    with open_sandbox(name, cache=cache_folder(), base_image=SandboxSettings().base_image) as (sandbox, _):
        yield sandbox


def project_layer(sandbox):
    source = cache_folder() / "conformance-tools"
    (source / "bin").mkdir(parents=True, exist_ok=True)
    (source / "bin/greet").write_text("#!/bin/sh\necho from tools\n")
    (source / "bin/greet").chmod(0o755)
    layer = Layer("tools", digest(sandbox.identity, "conformance"), source=source)
    steps = {
        "shared": f"mkdir {base.SHARED}/copy; echo later | tee {base.SHARED}/copy/code {base.SHARED}/file",
        "project": f"echo base >source; echo built >{base.PROJECT}/build; echo x | tee /tmp/x ~/x",
    }
    for kind, script in steps.items():
        child = Layer(kind, digest(layer.key, script), layer)
        if not sandbox.has(child):
            with sandbox.run(Job(layer, script, MINUTE, {"input": b"x"}, {"TOKEN": "x"})) as finished:
                assert finished.outcome.succeeded, finished.outcome.log
                finished.save_as(child)
        layer = child
    return layer


@pytest.fixture(scope="module")
def sandbox(sandbox_name):
    with opened(sandbox_name) as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def layer(sandbox):
    return project_layer(sandbox)


@pytest.fixture
def run(sandbox, layer):
    def run(script, limits=MINUTE, **fields):
        with sandbox.run(Job(layer, script, limits, **fields)) as finished:
            return finished.outcome

    return run


def nap():
    """A command that can be told from any other on the machine."""
    return f"sleep 90.{secrets.randbelow(10**9):09}"


def is_running(command):
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if path.read_bytes().replace(b"\0", b" ").strip() == command.encode():
                return True
    return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_job_gets_its_inputs_and_gives_its_log_and_exit_code(run):
    script = f'pwd; id -u; greet; cat {base.JOB}/note; echo "$GIVEN" >&2; exit 7'
    outcome = run(script, files={"note": b"a note\n"}, variables={"GIVEN": "it's $HOME"})
    assert outcome.log.splitlines() == [base.WORKSPACE, "1000", "from tools", "a note", "it's $HOME"]
    assert (outcome.ending, outcome.exit_code) == (Ending.EXITED, 7)


def test_a_server_on_the_hosts_loopback_is_out_of_reach(run):
    with socket.create_server(("127.0.0.1", 0)) as server:
        dial = f"bash -c ': </dev/tcp/127.0.0.1/{server.getsockname()[1]}'"
        assert "refused" in run(dial).log
        if not os.environ.get("DOCKER_HOST", "").startswith(("tcp:", "ssh:")) and sys.platform == "linux":
            assert run(dial, online=True).succeeded
    assert run("tail -n +2 /proc/net/route").log == ""


def test_the_hosts_files_and_variables_are_not_there(run, tmp_path, monkeypatch):
    monkeypatch.setenv("HOST_ONLY", "marker-4471")
    (tmp_path / "marker").touch()
    folders = f"{tmp_path}/marker {cache_folder()} {Path.home()}/* {Path.home()}/.[!.]*"
    log = run(f"env; cat /proc/1/environ; echo; echo seen: $(ls -d {folders} 2>/dev/null; ls -A ~)").log
    assert "marker-4471" not in log
    assert log.splitlines()[-1] == "seen:"


def test_children_end_with_the_job(run):
    child = nap()
    outcome = run(f"setsid nohup {child} >/dev/null 2>&1 & sleep 0.2; kill -0 $!")
    assert outcome.succeeded
    assert not is_running(child)


def test_time_limits(run):
    child = nap()
    late = run(f"trap '' TERM; echo begun; {child}", Limits(seconds=1))
    assert (late.ending, late.exit_code, late.log.split()[0]) == (Ending.TIMED_OUT, None, "begun")
    assert not is_running(child)
    assert run(child, Limits(seconds=60, quiet_seconds=0.5)).ending is Ending.STALLED
    talkative = "for n in $(seq 25); do echo $n; sleep 0.1; done"
    assert run(talkative, Limits(seconds=60, quiet_seconds=2)).succeeded


def test_a_long_log_keeps_its_start_and_end(run):
    log = run("echo first; seq 500000; echo last", Limits(seconds=60, log_bytes=2000)).log
    assert len(log) < 2100
    assert log.startswith("first") and log.endswith("last\n") and "bytes left out" in log


def test_the_process_that_exhausts_memory_is_killed(sandbox, run):
    if "memory_mb" not in sandbox.enforces:
        pytest.skip("this machine cannot limit memory")
    limits = Limits(seconds=60, memory_mb=100)
    hog = "perl -e '$x = q(x); $x x= 4e8; sleep 50'"
    killed = run(hog, limits)
    assert killed.exit_code == base.KILLED and "limits.memory_mb" in killed.breaches[0]
    assert "went on after 137" in run(f"{hog}; echo went on after $?", limits).log
    forks_of_one_copy = "perl -e '$x = q(x); $x x= 4e7; fork; fork; fork; sleep 1; 1 while wait > 0'"
    assert run(forks_of_one_copy, limits).succeeded


def test_processes_are_limited(sandbox, run):
    if "processes" not in sandbox.enforces:
        pytest.skip("this machine cannot limit processes")
    crowd = "for n in $(seq {}); do sleep {} & done; wait; echo all ran"
    limits = Limits(seconds=60, processes=30)
    outcome = run(crowd.format(60, 30), limits)
    assert outcome.exit_code and "all ran" not in outcome.log
    assert run(crowd.format(15, 0.3), limits).succeeded


@pytest.mark.parametrize(("folder", "is_disposable"), [(".", False), (".", True), ("/tmp", False)])
def test_disk_is_limited(run, folder, is_disposable):
    script = f"head -c 30m /dev/zero >{folder}/big; sleep 50"
    outcome = run(script, Limits(seconds=60, disk_mb=10), is_disposable=is_disposable)
    assert outcome.exit_code == base.KILLED
    assert "limits.disk_mb" in outcome.log


@pytest.mark.parametrize("script", ["true", "head -c 3000000 /dev/urandom >own; "])
def test_a_full_disk_is_the_machines_fault_unless_the_job_filled_it(run, monkeypatch, script):
    sleep = nap()

    def usage(folder):
        is_full = next(looks) and (script == "true" or is_running(sleep))
        return SimpleNamespace(free=0 if is_full else 4 * base.MEGABYTE)

    looks = itertools.count()
    monkeypatch.setattr(free_space, "shutil", SimpleNamespace(disk_usage=usage))
    monkeypatch.setattr(free_space, "_FAIR_SHARE_BYTES", base.MEGABYTE)
    if script == "true":
        with pytest.raises(SandboxFault, match="No space left"):
            run(script)
    else:
        assert "it filled the disk" in run(script + sleep).breaches[0]


def test_inputs_do_not_count_against_the_disk_limit(run):
    script = "head -c 5m /dev/zero >small; sleep 1.5"
    assert run(script, Limits(seconds=60, disk_mb=10), files={"big": bytes(20_000_000)}).succeeded


def test_masks_hide_files_and_folders(run):
    look = f"cat {base.SHARED}/file {base.SHARED}/copy/* 2>/dev/null"
    assert run(look).log == "later\nlater\n"
    masks = (Mask(f"{base.SHARED}/file", False), Mask(f"{base.SHARED}/copy", True))
    assert run(look, masks=masks).log == ""


@pytest.mark.parametrize("padding", [0, 6_000_000], ids=["small", "large"])
def test_mounts_are_read_only_and_current(run, tmp_path, padding):
    (tmp_path / "padding").write_bytes(bytes(padding))
    for version in ("one", "two"):
        (tmp_path / "file").write_text(version)
        script = f"cd {tmp_path}; {{ echo x >file; touch new; rm -f padding; }} 2>/dev/null; cat file; ls"
        assert run(script, mounts=(tmp_path,)).log == f"{version}file\npadding\n"
        assert (tmp_path / "file").read_text() == version


def test_agent_installs_are_read_only_and_off_the_path(run, layer):
    agent_install = f"{base.AGENT_INSTALLS}/extra"
    script = f"{agent_install}/bin/greet; touch {agent_install}/new 2>/dev/null || echo refused; echo $PATH"
    *lines, path = run(script, agent_installs={"extra": layer.parent.parent.source}).log.splitlines()
    assert lines == ["from tools", "refused"]
    assert base.AGENT_INSTALLS not in path


def test_links_are_read_as_links(sandbox, layer, tmp_path):
    (tmp_path / "secret").write_text("marker")
    script = f"""
        ln -s {tmp_path}/secret link; ln -s {tmp_path} folder; ln -s /etc system; ln source twin; mkfifo pipe
        mkdir shut; echo kept >shut/file; chmod 0 shut/file shut
        rmdir {base.OUTPUTS} 2>/dev/null && ln -s /etc {base.OUTPUTS}
    """
    with sandbox.run(Job(layer, script, MINUTE)) as finished:
        found = {each.path: (each.mode, each.read()) for each in finished.files(base.WORKSPACE, 10**6)}
        assert read_outputs(finished) == {}
    assert found == {
        "link": (0o120000, bytes(tmp_path / "secret")),
        "folder": (0o120000, bytes(tmp_path)),
        "system": (0o120000, b"/etc"),
        "source": (0o100644, b"base\n"),
        "twin": (0o100644, b"base\n"),
        "shut/file": (0o100644, b"kept\n"),
    }


def test_reading_back_is_bounded(sandbox, layer):
    job = Job(layer, f"head -c 1m /dev/zero >{base.OUTPUTS}/big", MINUTE)
    with sandbox.run(job) as finished, pytest.raises(TooMuchOutput):
        read_outputs(finished, 100_000)


@disposable_or_not
def test_layers_keep_what_was_built_and_no_job_changes_them(sandbox, layer, run, is_disposable):
    everything = f"source {base.PROJECT}/build {base.SHARED}/file"
    run = partial(run, is_disposable=is_disposable)
    changed = run(f"echo changed | tee {everything} {base.TOOLS}/bin/greet >/dev/null 2>&1; cat {everything}")
    assert changed.log.startswith("changed\nchanged\n")
    assert run("rm source && ls").log == ""
    assert run(f"cat {everything}; greet").log == "base\nbuilt\nlater\nfrom tools\n"
    assert run(f"ls /tmp/x ~/x {base.JOB}/input 2>/dev/null; echo $TOKEN").log == "\n"
    assert not sandbox.has(Layer("project", digest("never built"), layer.parent))


def test_a_disposable_job_gets_a_copy_where_there_are_no_overlays(sandbox_name, layer, monkeypatch):
    if sandbox_name != "bubblewrap":
        pytest.skip("Docker always has them")
    monkeypatch.setattr(bubblewrap, "_overlay_arguments", lambda *_: ["--not-in-this-release"])
    job = Job(layer, "echo more >>source; cat source", MINUTE, is_disposable=True)
    with opened(sandbox_name) as sandbox, sandbox.run(job) as finished:
        assert finished.outcome.log == "base\nmore\n"


@pytest.mark.slow
@disposable_or_not
def test_two_like_files_stay_two_files(sandbox, layer, is_disposable):
    twins = Layer("project", digest(layer.key, secrets.token_hex()), layer.parent)
    script = f"echo same | tee a b; touch -d @{base.TIMELESS} a b"
    with sandbox.run(Job(layer.parent, script, MINUTE)) as finished:
        finished.save_as(twins)
    for _ in range(2):
        script = "cp b a && echo more >>a && cat a b"
        with sandbox.run(Job(twins, script, MINUTE, is_disposable=is_disposable)) as finished:
            assert finished.outcome.log.split() == ["same", "more", "same"]
    sandbox.discard(twins.key)


def test_a_stored_layer_is_listed_and_can_be_discarded(sandbox, layer):
    extra = Layer("project", secrets.token_hex(10), layer.parent)
    with sandbox.run(Job(layer.parent, "head -c 2m /dev/urandom >big", MINUTE)) as finished:
        finished.save_as(extra)
    stored = sandbox.stored()
    sandbox.discard(extra.key)
    assert 2_000_000 < stored[extra.key] < 3_000_000
    assert list(stored).index(extra.key) < list(stored).index(layer.parent.key)
    assert not sandbox.has(extra) and sandbox.has(layer)


class Echo:
    def __init__(self, message):
        self.message, self.heard, self.is_closed = message, b"", False

    def opened(self, send):
        threading.Thread(target=send, args=(self.message,), daemon=True).start()

    def received(self, data):
        self.heard += data

    def closed(self):
        self.is_closed = True


def test_a_channel_carries_any_bytes_apart_from_the_log(run):
    channel = Echo(b"\x10\x11" + os.urandom(3_000_000))
    outcome = run(f"echo out; echo err >&2; cat; head -c {len(channel.message)} <&3 >&4", channel=channel)
    assert outcome.log == "out\nerr\n"
    assert channel.heard == channel.message and channel.is_closed


def test_cancelling_ends_a_job(sandbox_name, layer):
    child = nap()
    with opened(sandbox_name) as sandbox:
        threading.Timer(1, sandbox.cancel).start()
        with pytest.raises(Cancelled), sandbox.run(Job(layer, child, MINUTE)):
            pass
    assert not is_running(child)


OTHER_FIXMILL = """
import sys
from tests.sandboxes.test_conformance import *
with opened(sys.argv[1]) as sandbox, sandbox.run(Job(project_layer(sandbox), sys.argv[2], Limits(120))):
    pass
"""


def test_the_next_start_removes_what_a_killed_fixmill_left_and_nothing_else(sandbox_name, layer):
    def scratch_of(process):
        return list((cache_folder() / "scratch" / sandbox_name).glob(f"{process.pid}-*"))

    naps = nap(), nap()
    killed, living = (
        subprocess.Popen(
            [sys.executable, "-c", OTHER_FIXMILL, sandbox_name, each], cwd=Path(__file__).parents[2]
        )
        for each in naps
    )
    try:
        wait_until(lambda: all(map(is_running, naps)))
        killed.kill()
        killed.wait()
        with opened(sandbox_name):
            wait_until(lambda: not is_running(naps[0]))
            assert not scratch_of(killed)
            assert is_running(naps[1]) and scratch_of(living)
    finally:
        for process in (killed, living):
            process.kill()
            process.wait()
        with opened(sandbox_name):
            pass
