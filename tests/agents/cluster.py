"""A real Dask scheduler and workers on loopback, each worker with folders of its own."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.caches import new_cache

DASK = str(Path(sys.executable).with_name("dask"))


def wait_until(is_so, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := is_so()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


class Cluster:
    def __init__(self, folder, variables):
        self.folder, self.variables, self.workers = folder, variables, []
        folder.mkdir()
        protocol, place = "tls" if variables else "tcp", folder / "scheduler.json"
        self._local = ("--host", "127.0.0.1", "--protocol", protocol, "--no-dashboard")
        self._local += ("--dashboard-address", "127.0.0.1:0")
        self.scheduler = self._start("scheduler", "scheduler", "--port", "0", "--scheduler-file", place)
        self.address = json.loads(wait_until(lambda: place.exists() and place.read_text()))["address"]

    def add_worker(self):
        name = f"worker-{len(self.workers)}"
        cache = new_cache(self.folder / name / "cache")
        options = ("--nthreads", "1", "--no-nanny", "--memory-limit", "0")
        self.workers.append(self._start(name, "worker", self.address, *options, FIXMILL_CACHE=str(cache)))
        wait_until(lambda: "Registered to" in (self.folder / f"{name}.log").read_text())

    def _start(self, name, *arguments, **variables):
        with (self.folder / f"{name}.log").open("w") as log:
            return subprocess.Popen(
                [DASK, *map(str, arguments), *self._local],
                cwd=self.folder,
                env=os.environ | self.variables | variables,
                stdout=log,
                stderr=log,
            )

    def stop(self):
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.wait()


def tls_variables(folder):
    """One certificate that is its own authority, as the docs make it."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=fixmill"]
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    variables = {"REQUIRE_ENCRYPTION": "True", "TLS__CA_FILE": certificate}
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        variables |= {f"TLS__{role}__CERT": certificate, f"TLS__{role}__KEY": key}
    return {f"DASK_DISTRIBUTED__COMM__{name}": str(value) for name, value in variables.items()}
