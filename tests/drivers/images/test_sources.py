import base64
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from hookcheck.drivers import process
from hookcheck.drivers.images import debian, mirrors
from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.images.pypi import Pinned, download
from hookcheck.model.errors import RuntimeUnavailableError

PAGES = {"/simple/demo/": b'<a href="../../files/demo-1.tar.gz#sha256=0">demo</a>', "/files/demo-1.tar.gz": b"content"}
DIGEST = hashlib.sha256(b"content").hexdigest()


class PrivateIndex(BaseHTTPRequestHandler):
    def do_GET(self):
        known = self.headers["Authorization"] == f"Basic {base64.b64encode(b'user:hunter2').decode()}"
        self.send_response(200 if known and self.path in PAGES else 404)
        self.end_headers()
        self.wfile.write(PAGES.get(self.path, b""))


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), PrivateIndex) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://user:hunter2@127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_private_index_is_used_with_its_login(server):
    assert download(Pinned("demo", "demo-1.tar.gz", DIGEST), mirrors.PythonIndex(f"{server}/simple")) == b"content"


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (Pinned("demo", "demo-1.tar.gz", "0" * 64), "checksum"),
        (Pinned("demo", "demo-2.tar.gz", DIGEST), "does not list"),
        (Pinned("other", "other-1.tar.gz", DIGEST), "404"),
    ],
)
def test_a_failed_download_says_why_without_the_password(server, file, cause):
    with pytest.raises(RuntimeUnavailableError, match=cause) as raised:
        download(file, mirrors.PythonIndex(f"{server}/simple"))
    assert "hunter2" not in str(raised.value)


def test_pips_configuration_chooses_the_index(tmp_path):
    (tmp_path / "pip.conf").write_text("[global]\nindex-url = https://file.invalid/a%20b\n")
    environ = {"PIP_CONFIG_FILE": str(tmp_path / "pip.conf")}
    assert mirrors.python_index(environ).url == "https://file.invalid/a%20b"
    assert mirrors.python_index({**environ, "PIP_INDEX_URL": "https://env.invalid"}).url == "https://env.invalid"


def test_missing_mmdebstrap_names_the_package(tmp_path, monkeypatch):
    monkeypatch.setattr(debian, "find_program", lambda name: None)
    with pytest.raises(RuntimeUnavailableError, match=r"without mmdebstrap.\n.*nstall.* mmdebstrap"):
        debian.archive(Cache(tmp_path), print)


@pytest.mark.node
def test_a_mirror_without_debian_leaves_no_image(tmp_path, monkeypatch, server):
    monkeypatch.setenv("HOOKCHECK_DEBIAN_MIRROR", f"{server}/debian")
    with pytest.raises(RuntimeUnavailableError, match=r"(?s)is not there.*HOOKCHECK_DEBIAN_MIRROR") as raised:
        debian.archive(Cache(tmp_path), print)
    assert "hunter2" not in str(raised.value)
    assert {path.name for path in (tmp_path / "images").iterdir()} == {".debian.lock", ".uses"}


@pytest.mark.node
@pytest.mark.parametrize(
    ("version", "as_owner", "mode"),
    [("0.8.4", (), "root"), ("0.8.4", ("env",), "unshare"), ("1.4.3", ("env",), "root")],
)
def test_without_root_an_old_mmdebstrap_gets_the_mode_that_can_mount_sys(
    tmp_path, monkeypatch, version, as_owner, mode
):
    script = f'#!/bin/sh\n[ "$1" = --version ] && exec echo mmdebstrap {version}\necho "$1" > {tmp_path}/mode\n'
    (tmp_path / "mmdebstrap").write_text(script)
    (tmp_path / "mmdebstrap").chmod(0o755)
    monkeypatch.setattr(process, "SYSTEM_PATH", f"{tmp_path}:{process.SYSTEM_PATH}")
    debian.archive(Cache(tmp_path, as_owner), print)
    assert (tmp_path / "mode").read_text() == f"--mode={mode}\n"
