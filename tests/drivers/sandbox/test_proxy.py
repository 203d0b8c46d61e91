import base64
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hookcheck.drivers.images.mirrors import with_apt_login
from hookcheck.drivers.sandbox.proxy.routes import Routes
from hookcheck.drivers.sandbox.proxy.server import serving

LOGIN = base64.b64encode(b"me:hunter2").decode()


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.seen.append((self.path, self.headers["Authorization"] or self.headers["Proxy-Authorization"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"served" + body)

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.address = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def outside(monkeypatch):
    """Lets the test's server pass for another machine."""
    monkeypatch.setattr("hookcheck.drivers.sandbox.proxy.routes.is_local", lambda _: False)


def ask(routes, request, rest="\r\n"):
    with serving(routes) as path, socket.socket(socket.AF_UNIX) as client:
        client.connect(str(path))
        client.sendall(f"{request} HTTP/1.1\r\n{rest}".encode())
        with client.makefile() as answer:
            return answer.read()


def test_the_mirrors_login_is_used_for_its_files_only_and_never_shown(server):
    routes = Routes(f"http://me:hunter2@{server.address}/repo/", mirror_only=True)
    answer = ask(routes, "GET http://deb.debian.org/debian/pool/g%2b%2b_1~2.deb")
    assert answer.endswith("served")
    assert LOGIN not in answer
    for path in ("../private", "%2e%2e/private", "x?token"):
        assert " 403 " in ask(routes, f"GET http://deb.debian.org/debian/{path}")
    assert server.seen == [("/repo/pool/g%2b%2b_1~2.deb", f"Basic {LOGIN}")]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
def test_this_machine_is_refused(server, host):
    for request in (f"GET http://{host}:{server.server_port}/", f"CONNECT {host}:{server.server_port}"):
        assert "is this machine" in ask(Routes(""), request)
    assert server.seen == []


def test_other_machines_are_reached_unless_only_the_mirror_is(server, outside):
    assert ask(Routes(""), f"POST http://{server.address}/a?b", "Content-Length: 3\r\n\r\n it").endswith("served it")
    assert ask(Routes(""), f"CONNECT {server.address}", "\r\nGET /inner HTTP/1.0\r\n\r\n").endswith("served")
    assert "only the package mirror" in ask(Routes("", mirror_only=True), f"GET http://{server.address}/")
    assert server.seen == [("/a?b", None), ("/inner", None)]


def test_this_machines_own_proxy_is_used(server, outside):
    routes = Routes("", proxies={"http": f"http://me:hunter2@{server.address}"})
    assert ask(routes, f"GET http://{server.address}/a").endswith("served")
    assert server.seen == [(f"http://{server.address}/a", f"Basic {LOGIN}")]


def test_apts_login_goes_only_to_its_own_mirror(tmp_path):
    (tmp_path / "auth.conf").write_text("machine mirror.example/debian\nlogin me password p@ss\n")
    assert with_apt_login("https://mirror.example/debian", tmp_path) == "https://me:p%40ss@mirror.example/debian"
    for other in ("http://mirror.example/debian", "https://mirror.example/debian-ports"):
        assert with_apt_login(other, tmp_path) == other
