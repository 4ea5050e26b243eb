# SPDX-License-Identifier: LGPL-2.1-or-later
"""How `clinspect teach` downloads a network, from hubs and proxies of our own on loopback."""

import base64
import contextlib
import hashlib
import http.server
import os
import random
import select
import socket
import ssl
import threading
from pathlib import Path

import pytest
from PIL import Image

from support import run

CONTENTS = random.Random(1).randbytes(200_000)  # It is no network, so nothing is taught.
TOKEN, PASSWORD = "hf_token-of-the-test", "p@ss-of-the-test"
LOGIN = "user:" + PASSWORD.replace("@", "%40")


class Server(http.server.BaseHTTPRequestHandler):
    """As a hub, it gives its `answers` in turn, and then the file. It is a proxy too."""

    def answer(self, status, body=b"", sent=None, **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body[:sent])

    def do_GET(self):
        self.server.requests.append(self.headers)
        step = self.server.answers.pop(0) if self.server.answers else "whole"
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        if isinstance(step, int):
            self.answer(step, b"a page of excuses", Retry_After=0)
        elif step.startswith(("/", "http", "file")):
            self.answer(302, b"moved", Location=step)
        elif step == "from the start" or not start:
            self.answer(200, CONTENTS, 20_000 if step == "cut" else None)
        else:
            self.answer(206, CONTENTS[start:], 20_000 if step == "cut" else None,
                        Content_Range=f"bytes {start}-{len(CONTENTS) - 1}/{len(CONTENTS)}")

    def do_CONNECT(self):
        self.server.requests.append(self.headers)
        if self.headers["Proxy-Authorization"] != "Basic " + base64.b64encode(
                f"user:{PASSWORD}".encode()).decode():
            return self.answer(407, Proxy_Authenticate="Basic")
        with socket.create_connection(("127.0.0.1", int(self.path.split(":")[1]))) as hub:
            self.answer(200)
            other = {hub: self.connection, self.connection: hub}
            with contextlib.suppress(ConnectionError):
                while data := (end := select.select(other, [], [])[0][0]).recv(65536):
                    other[end].sendall(data)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """In a folder that OpenSSL can search, and with its key beside that."""
    folder = tmp_path_factory.mktemp("tls") / "trusted"
    folder.mkdir()
    run(["openssl", "req", "-x509", "-newkey", "ed25519", "-noenc", "-subj", "/CN=hub", "-addext",
         "subjectAltName=IP:127.0.0.1", "-keyout", "../key", "-out", "hub.pem"], cwd=folder)
    run(["openssl", "rehash", folder])
    return folder / "hub.pem"


@pytest.fixture
def serve(workplace, certificate, monkeypatch, tmp_path):
    """The first server that is started is HF_ENDPOINT."""
    for name in list(os.environ):
        if name.upper().endswith(("_PROXY", "_CA_BUNDLE")) or name.startswith(
                ("HF_", "HUGGING", "SSL_CERT", "GST_CL_NETWORK")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    os.mkdir("good")
    for number in range(8):
        Image.effect_noise((32, 32), 40).save(f"good/{number}.png")
    servers = []

    def serve(*answers, tls=False):
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Server)
        server.answers, server.requests = list(answers), []
        server.host = f"127.0.0.1:{server.server_port}"
        server.url = f"{'https' if tls else 'http'}://{server.host}"
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.parents[1] / "key")
            server.socket = context.wrap_socket(server.socket, server_side=True)
        if not servers:
            monkeypatch.setenv("HF_ENDPOINT", server.url)
        servers.append(server)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return server

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


def download(**variables):
    """Returns why it failed, or "" if the file is now in the cache."""
    done = run(["clinspect", "teach", "good", "--output", "job", "--fast", "--sha256",
                hashlib.sha256(CONTENTS).hexdigest()], status=1, env=os.environ | variables)
    assert "of-the-test" not in done.stdout + done.stderr
    cached = list(Path().glob("cache/gst-clinspect/*"))
    assert [path.read_bytes() for path in cached] == (
        [] if "could not be downloaded" in done.stderr else [CONTENTS]), done.stderr
    for path in cached:
        path.unlink()
    return "" if cached else done.stderr


def test_a_certificate_is_trusted_only_if_a_variable_names_it(serve, certificate):
    hub = serve(tls=True)
    assert "SSL_CERT_FILE" in download(HF_TOKEN=TOKEN) and not hub.requests
    assert not download(SSL_CERT_DIR=certificate.parent)
    for name in "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE":
        assert not download(**{name: certificate})


def test_a_proxy_gets_its_password_and_not_the_token(serve, certificate, monkeypatch):
    hub, proxy = serve(tls=True), serve()
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert not download(HTTPS_PROXY=f"http://{LOGIN}@{proxy.host}", HF_TOKEN=TOKEN)
    assert [(request["Authorization"], "Proxy-Authorization" in request) for request in
            proxy.requests + hub.requests] == [(None, True), (f"Bearer {TOKEN}", False)]
    assert "proxy answered 407" in download(https_proxy=f"http://x{LOGIN}@{proxy.host}")
    assert "proxy" in download(https_proxy=f"http://{LOGIN}@{proxy.host}:wrong")

    proxy.requests.clear()
    assert not download(https_proxy=proxy.url, NO_PROXY="example.invalid, 127.0.0.1")
    assert not proxy.requests


@pytest.mark.parametrize("name", ["http_proxy", "HTTP_PROXY"])
def test_a_mirror_without_tls_is_reached_through_its_proxy(serve, name):
    hub, proxy = serve(), serve()
    assert not download(**{name: proxy.url})
    assert (len(hub.requests), len(proxy.requests)) == (0, 1)


def test_the_token_does_not_follow_a_redirect_to_another_host(serve):
    hub, store = serve(), serve()
    hub.answers = ["/elsewhere", f"{store.url}/blob"]
    assert not download(HF_TOKEN=TOKEN)
    assert [request["Authorization"] for request in hub.requests + store.requests] == [
        f"Bearer {TOKEN}", f"Bearer {TOKEN}", None]


def test_the_token_is_found_where_the_hubs_client_keeps_it(serve):
    hub = serve()
    Path("cache/huggingface").mkdir(parents=True)
    Path("cache/huggingface/token").write_text("usual\n")
    Path("token").write_bytes(b" moved\r\n")
    for variables, token in [({"HF_TOKEN": ""}, "Bearer usual"), ({"HF_HOME": "."}, "Bearer moved"),
                             ({"HF_TOKEN_PATH": "token"}, "Bearer moved"),
                             ({"HF_TOKEN": "given"}, "Bearer given"),
                             ({"HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"}, None)]:
        assert not download(**variables) and hub.requests.pop()["Authorization"] == token
    assert "HF_TOKEN" in download(HF_TOKEN=f"{TOKEN}\r\nHost: other") and not hub.requests


def test_a_mirrors_own_password_is_sent_and_not_shown(serve):
    hub = serve()
    assert not download(HF_ENDPOINT=f"http://{LOGIN}@{hub.host}", HF_TOKEN=TOKEN)
    assert base64.b64decode(hub.requests[0]["Authorization"][6:]) == f"user:{PASSWORD}".encode()
    assert "HF_ENDPOINT" in download(HF_ENDPOINT=f"{LOGIN}@{hub.host}")


def test_it_goes_on_where_it_was_cut_off(serve):
    hub = serve(503, "cut", 429, *["cut"] * 6)
    assert not download()
    assert [request["Range"] for request in hub.requests] == [None, None, "bytes=20000-"] + [
        f"bytes={20000 * count}-" for count in range(1, 8)]
    hub.answers = ["cut", "from the start"]
    assert not download()


@pytest.mark.parametrize("answer, requests, cause", [
    (502, 6, "answered 502"), (404, 1, "answered 404"), (401, 1, "HF_TOKEN"),
    (f"file://{os.devnull}", 1, "protocol")])
def test_it_gives_up_and_says_what_to_fetch(serve, answer, requests, cause):
    hub = serve(*[answer] * 9)
    said = download(HF_TOKEN=TOKEN)
    assert cause in said and "--network FILE" in said and len(hub.requests) == requests


def test_offline_nothing_is_asked_for(serve):
    hub = serve()
    assert "HF_HUB_OFFLINE" in download(HF_HUB_OFFLINE="true") and not hub.requests
