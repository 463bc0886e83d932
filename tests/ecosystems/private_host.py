"""A company's package index, git server and proxy, on loopback. Each asks for a password."""

import base64
import io
import ssl
import subprocess
import threading
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from env_recipes.network import Network

PASSWORD = "pw7q_of_the_private_host"
_LOGIN = "Basic " + base64.b64encode(f"ci:{PASSWORD}".encode()).decode()


def publish(folder, name, source):
    """As an index that gives no upload dates has it."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as wheel:
        wheel.writestr(f"{name}.py", source)
        wheel.writestr(
            f"{name}-1.0.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n"
        )
        wheel.writestr(f"{name}-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{name}-1.0.dist-info/RECORD", "")
    page = folder / "simple" / name.replace("_", "-")
    page.mkdir(parents=True)
    (page / f"{name}-1.0-py3-none-any.whl").write_bytes(archive.getvalue())


class _Files(SimpleHTTPRequestHandler):
    def send_head(self):
        if self.headers["Authorization"] == _LOGIN:
            return super().send_head()
        self.send_response(401)
        self.send_header("WWW-Authenticate", "Basic")
        self.end_headers()
        return None

    def log_message(self, *_):
        pass


class _Proxy(_Files):
    """It answers for any host itself."""

    def send_head(self):
        if self.headers["Proxy-Authorization"] == _LOGIN:
            self.path = urlsplit(self.path).path
            return super().send_head()
        self.send_response(407)
        self.send_header("Proxy-Authenticate", "Basic")
        self.end_headers()
        return None


def _certified(server, folder):
    """Makes it speak TLS, and gives the certificate of its own authority."""
    authority, own = folder / "authority.pem", folder / "own.pem"
    new = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes"]
    run = partial(subprocess.run, check=True, capture_output=True)
    run([*new, "-subj", "/CN=authority", "-keyout", f"{authority}.key", "-out", authority])
    run(
        [
            *(*new, "-subj", "/CN=index", "-keyout", f"{own}.key", "-out", own),
            *("-CA", authority, "-CAkey", f"{authority}.key"),
            *("-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"),
        ]
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(own, f"{own}.key")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    return authority.read_bytes()


@contextmanager
def serving(folder):
    """Gives the variables with which a user would reach `folder`: as an index, and as http://git.invalid."""
    index, proxy = (
        ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=folder))
        for handler in (_Files, _Proxy)
    )
    bundle = folder / "bundle.pem"
    bundle.write_bytes(b"\n".join([*Network().files.values(), _certified(index, folder)]))
    for server in (index, proxy):
        threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield {
            "SSL_CERT_FILE": str(bundle),
            "UV_INDEX": f"https://ci:{PASSWORD}@127.0.0.1:{index.server_port}/simple",
            "http_proxy": f"http://ci:{PASSWORD}@127.0.0.1:{proxy.server_port}",
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"url.http://ci:{PASSWORD}@git.invalid/.insteadOf",
            "GIT_CONFIG_VALUE_0": "ssh://git@git.invalid/",
        }
    finally:
        for server in (index, proxy):
            server.shutdown()
            server.server_close()
