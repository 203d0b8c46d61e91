import base64
import socket
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hookcheck.drivers.images.mirrors import with_apt_login
from hookcheck.drivers.sandbox.proxy.routes import Routes
from hookcheck.drivers.sandbox.proxy.server import serving

LOGIN = base64.b64encode(b"me:hunter2").decode()


def trusted_context(directory, monkeypatch):
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key.pem"]
    command = ["openssl", "req", "-x509", *key, *subject, "-out", "cert.pem"]
    subprocess.run(command, cwd=directory, check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(directory / "cert.pem"))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(directory / "cert.pem", directory / "key.pem")
    return context


@pytest.fixture
def server(request, tmp_path, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            while self.headers["Transfer-Encoding"] and (size := int(self.rfile.readline(), 16)):
                body += self.rfile.read(size + 2)[:-2]
            if self.headers["Transfer-Encoding"]:
                self.rfile.readline()
            server.seen.append((self.path, self.headers["Authorization"] or self.headers["Proxy-Authorization"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"served" + body)

        def do_CONNECT(self):
            """The far end of the tunnel speaks first, and then echoes a line."""
            server.seen.append((self.path, self.headers["Proxy-Authorization"]))
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\nhello ")
            self.wfile.write(self.rfile.readline())

        do_POST = do_OPTIONS = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.scheme = getattr(request, "param", "http")
        if server.scheme == "https":
            server.socket = trusted_context(tmp_path, monkeypatch).wrap_socket(server.socket, server_side=True)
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


def test_options_and_chunked_bodies_are_passed_on(server, outside):
    assert ask(Routes(""), f"OPTIONS http://{server.address}/").endswith("served")
    chunked, post = "Transfer-Encoding: chunked\r\n", f"POST http://{server.address}/"
    assert ask(Routes(""), post, f"{chunked}\r\n2;a=b\r\n i\r\n1\r\nt\r\n0\r\nSum: 1\r\n\r\n").endswith("served it")
    assert " 403 " in ask(Routes(""), post, f"{chunked}Content-Length: 3\r\n\r\n")


@pytest.mark.parametrize("server", ["http", "https"], indirect=True)
def test_this_machines_own_proxy_is_used(server, outside):
    routes = Routes("", proxies=dict.fromkeys(("http", "https"), f"{server.scheme}://me:hunter2@{server.address}"))
    assert ask(routes, f"GET http://{server.address}/a").endswith("served")
    line = "x" * 100_000 + "\n"
    assert ask(routes, f"CONNECT {server.address}", f"\r\n{line}").endswith(f"hello {line}")
    assert server.seen == [(f"http://{server.address}/a", f"Basic {LOGIN}"), (server.address, f"Basic {LOGIN}")]


@pytest.mark.parametrize(
    ("entry", "host", "port", "is_direct"),
    [
        ("192.0.2.0/24", "192.0.2.7", None, True),
        ("192.0.2.0/30", "192.0.2.7", None, False),
        ("2001:db8::/32", "2001:db8::1", None, True),
        ("[2001:db8::1]:8080", "2001:db8::1", 8080, True),
        ("corp.example:8080", "git.corp.example", 8080, True),
        ("corp.example:8080", "git.corp.example", None, False),
        ("corp.example:80", "corp.example", None, True),
        (".Corp.example", "git.corp.example", 81, True),
        ("corp.example", "notcorp.example", None, False),
    ],
)
def test_what_no_proxy_exempts(entry, host, port, is_direct):
    routes = Routes("", proxies={"http": "http://proxy.example"}, unproxied=(entry,))
    assert (routes.proxy_for("http", host, port) is None) is is_direct


def test_only_its_own_addresses_are_this_machine_where_any_can_be_bound():
    """In a network namespace of its own. Nothing is sent."""
    setup = (
        "ip link set lo up; ip link add name v0 type veth peer name v1; ip link set v0 up;"
        "ip address add 192.0.2.1/24 dev v0; ip address add 192.0.2.2/24 dev v0;"
        'echo 1 > /proc/sys/net/ipv4/ip_nonlocal_bind; exec "$@"'
    )
    code = (
        "import sys; from hookcheck.drivers.sandbox.proxy.routes import is_local; print(*map(is_local, sys.argv[1:]))"
    )
    addresses = ["192.0.2.1", "192.0.2.2", "192.0.2.3", "198.51.100.1"]
    command = ["unshare", "--map-root-user", "--net", "sh", "-ec", setup, "sh", sys.executable, "-c", code, *addresses]
    assert subprocess.run(command, check=True, capture_output=True, text=True).stdout == "True True False False\n"


def test_apts_login_goes_only_to_its_own_mirror(tmp_path):
    (tmp_path / "auth.conf").write_text("machine mirror.example/debian\nlogin me password p@ss\n")
    assert with_apt_login("https://mirror.example/debian", tmp_path) == "https://me:p%40ss@mirror.example/debian"
    for other in ("http://mirror.example/debian", "https://mirror.example/debian-ports"):
        assert with_apt_login(other, tmp_path) == other
