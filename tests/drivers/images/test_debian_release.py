import hashlib
import os
import socket
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from hookcheck.drivers.images import debian, debian_release, mirrors
from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.images.debian_release import SHIPPED_KEYS, verified_release
from hookcheck.model.errors import RuntimeUnavailableError

FINGERPRINTS = {
    "debian-archive-bookworm-automatic.gpg": "B8B80B5B623EAB6AD8775C45B7C5D7D6350947F8",
    "debian-archive-bookworm-stable.gpg": "4D64FEC119C2029067D6E791F8D2585B8783D481",
    "debian-archive-trixie-automatic.gpg": "04B54C3CDCA79751B16BC6B5225629DF75B188BD",
}
PUBLIC_KEY = 6
FOREIGN = Path(__file__).with_name("foreign_release")  # Signed with a key that was made for this, and thrown away.


def fingerprints(keyring):
    """Of its primary keys, as in RFC 4880, sections 4.2.1 and 12.2."""
    found = []
    while keyring:
        tag, start = keyring[0] >> 2 & 15, 1 + 2 ** (keyring[0] & 3)
        end = start + int.from_bytes(keyring[1:start])
        if tag == PUBLIC_KEY:
            found.append(hashlib.sha1(b"\x99" + (end - start).to_bytes(2) + keyring[start:end]).hexdigest().upper())
        keyring = keyring[end:]
    return found


@pytest.fixture(scope="module")
def debians_keyrings():
    """The files of debian-archive-keyring, as the node's image has them."""
    with tarfile.open(debian.archive(Cache.locate(os.environ), print)) as image:
        files = (each for each in image if each.name.startswith("./usr/share/keyrings/") and each.isfile())
        return {Path(each.name).name: image.extractfile(each).read() for each in files}


@pytest.fixture(scope="module")
def genuine():
    return verified_release(mirrors.debian_mirror(os.environ))


@pytest.fixture
def host_keyring(tmp_path, monkeypatch):
    monkeypatch.setattr(debian_release, "HOST_KEYRING", tmp_path / "host.gpg")
    return tmp_path / "host.gpg"


@pytest.fixture
def asked():
    return []


@pytest.fixture
def serve(tmp_path, monkeypatch, asked):
    """Serves files as those of the suite, and gives the mirror's address."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    suite = tmp_path / "mirror/dists/bookworm"
    suite.mkdir(parents=True)

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "mirror")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()

        def serve(**files):
            for name, content in files.items():
                (suite / name).write_bytes(content)
            return f"http://user:hunter2@127.0.0.1:{server.server_port}"

        yield serve
        server.shutdown()


def test_the_shipped_keys_are_the_pinned_ones():
    shipped = {file.name: fingerprints(file.read_bytes()) for file in SHIPPED_KEYS.glob("*.gpg")}
    assert shipped == {name: [fingerprint] for name, fingerprint in FINGERPRINTS.items()}


@pytest.mark.node
def test_the_pinned_keys_are_in_debians_package(debians_keyrings):
    assert set(FINGERPRINTS.values()) <= set(fingerprints(debians_keyrings["debian-archive-keyring.gpg"]))


@pytest.mark.node
def test_a_keyring_from_before_bookworm_no_longer_matters(genuine, debians_keyrings, host_keyring, serve, monkeypatch):
    old = [keys for name, keys in debians_keyrings.items() if "bullseye" in name or "removed" in name]
    assert old
    host_keyring.write_bytes(b"".join(old))
    mirror = serve(InRelease=genuine)
    assert verified_release(mirror) == genuine
    monkeypatch.setattr(debian_release, "SHIPPED_KEYS", host_keyring.with_name("none"))
    with pytest.raises(RuntimeUnavailableError, match=r"(?s)signed by no valid key.*upgrade hookcheck"):
        verified_release(mirror)


@pytest.mark.node
@pytest.mark.parametrize("content", [None, b"", b"not a keyring"])
def test_the_host_needs_no_keyring(genuine, host_keyring, serve, content):
    if content is not None:
        host_keyring.write_bytes(content)
    assert verified_release(serve(InRelease=genuine)) == genuine


@pytest.mark.node
def test_a_key_that_only_the_host_has_is_trusted(host_keyring, serve):
    host_keyring.write_bytes((FOREIGN / "key.gpg").read_bytes())
    assert b"Codename: bookworm" in verified_release(serve(InRelease=(FOREIGN / "InRelease").read_bytes()))


@pytest.mark.node
@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (lambda real: {"InRelease": real.replace(b"Label: Debian", b"Label: Naibed")}, "has a bad signature"),
        (lambda _: {"InRelease": (FOREIGN / "InRelease").read_bytes()}, "is signed by no valid key"),
        (lambda _: {"Release": b"Codename: bookworm\n"}, "has no valid signature"),
        (lambda _: {"InRelease": b"<html>Sign in</html>\n"}, "is not a signed release"),
    ],
    ids=["changed", "foreign", "unsigned", "login page"],
)
def test_a_build_refuses_what_debian_did_not_sign(genuine, serve, asked, tmp_path, monkeypatch, files, cause):
    monkeypatch.setenv("HOOKCHECK_DEBIAN_MIRROR", serve(**files(genuine)))
    with pytest.raises(RuntimeUnavailableError, match=cause) as raised:
        debian.archive(Cache(tmp_path / "a cache"), print)
    assert not [path for path in asked if "/main/" in path]
    assert "network" not in raised.value.remedy
    assert "hunter2" not in str(raised.value)


@pytest.mark.node
def test_a_build_gets_past_debians_signature_with_no_keyring_on_the_host(
    genuine, host_keyring, serve, asked, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOOKCHECK_DEBIAN_MIRROR", serve(InRelease=genuine))
    with pytest.raises(RuntimeUnavailableError, match="release is sound"):  # It has no packages.
        debian.archive(Cache(tmp_path / "a cache"), print)
    assert [path for path in asked if "/main/" in path]


@pytest.mark.node
def test_a_mirror_that_does_not_answer_is_the_networks_fault(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(RuntimeUnavailableError, match=r"(?s)could not be fetched.*Check the network"):
            verified_release(f"http://127.0.0.1:{closed.getsockname()[1]}")


@pytest.mark.node
@pytest.mark.parametrize(
    ("origin", "chosen"), [("Ubuntu", mirrors.PUBLIC_DEBIAN), ("Debian", "http://mirror.invalid/archive/")]
)
def test_only_a_source_of_debians_is_taken_for_its_mirror(tmp_path, monkeypatch, origin, chosen):
    stem = "var/lib/apt/lists/mirror.invalid_archive_dists_some_"
    for name, text in {
        "apt.conf": f'Dir "{tmp_path}"; Dir::State::status "/dev/null"; Dir::Cache ""; APT::Architecture "amd64";',
        "etc/apt/sources.list.d/own.sources": (
            "Types: deb\nURIs: http://mirror.invalid/archive\nSuites: some\nComponents: main\n"
        ),
        f"{stem}Release": f"Origin: {origin}\nLabel: {origin}\nSuite: some\n",
        f"{stem}main_binary-amd64_Packages": "Package: any\nVersion: 1\nArchitecture: all\n",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    environment = {**mirrors.system_env(), "APT_CONFIG": str(tmp_path / "apt.conf")}
    monkeypatch.setattr(mirrors, "system_env", lambda: environment)
    assert mirrors.debian_mirror({}) == chosen
