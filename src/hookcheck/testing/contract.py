"""What hookcheck relies on in a driver, as pytest tests. Subclass `DriverContract`, and set `driver`."""

import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar, cast

import pytest

from hookcheck.model.node import Capability, Driver, Node, NodeSpec, RebootableNode, Relay, capabilities_of
from hookcheck.plugins.drivers import guarded_driver

_MARKER = "/etc/hookcheck-node"
_SECONDS = 60
_RELAY_PORT = 16443
_READ_RELAY = f"import socket; print(socket.create_connection(('127.0.0.1', {_RELAY_PORT})).makefile().read())"


class FileContract:
    """The part that asks no more of a node's commands than `cat`."""

    driver: ClassVar[Driver]
    spec: ClassVar[NodeSpec] = NodeSpec("contract")

    @pytest.fixture(scope="class")
    @classmethod
    def node(cls) -> Iterator[Node]:
        with cls._open(cls.spec) as node:
            yield node

    @pytest.fixture
    def scratch(self, node: Node) -> Iterator[str]:
        """The only place in which a real machine is changed."""
        path = f"/srv/hookcheck-contract-{secrets.token_hex(4)}"
        _output(node, "mkdir", "-p", path)
        yield path
        node.run(["rm", "-rf", path], timeout=_SECONDS)

    def test_a_node_is_running_and_names_its_stand_ins(self, node: Node) -> None:
        assert node.running
        assert not isinstance(node.stand_ins, str), "stand_ins is one string, not a sequence of phrases"
        assert all(isinstance(phrase, str) for phrase in node.stand_ins), node.stand_ins

    def test_put_copies_a_file_and_a_tree(self, node: Node, scratch: str, tmp_path: Path) -> None:
        (tmp_path / "inner").mkdir()
        (tmp_path / "inner/file").write_text("sent")
        node.put(tmp_path, f"{scratch}/new/tree")
        node.put(tmp_path / "inner/file", f"{scratch}/renamed")
        for path in (f"{scratch}/new/tree/inner/file", f"{scratch}/renamed"):
            assert _output(node, "cat", path) == "sent", path

    def test_a_new_file_is_touched_and_has_no_original(self, node: Node, scratch: str, tmp_path: Path) -> None:
        path = f"{scratch}/file"
        (tmp_path / "file").touch()
        node.put(tmp_path / "file", path)
        assert path in node.touched_paths(), f"{path} is not among the touched paths"
        assert not node.original(path).exists(), f"{path} has an original"

    def test_a_fresh_node_shares_nothing_and_is_removed(self, node: Node, scratch: str, tmp_path: Path) -> None:
        self._require(Capability.FRESH_NODES)
        (tmp_path / "file").touch()
        node.put(tmp_path / "file", f"{scratch}/file")
        with self._open(replace(self.spec, hostname="contract-fresh")) as fresh:
            assert fresh.run(["cat", f"{scratch}/file"], timeout=_SECONDS).code, "it has a file of another node"
        assert not fresh.running, "it outlived its context"
        assert node.running, "it took another node with it"

    def test_a_reboot_keeps_the_disk_and_empties_run(self, tmp_path: Path) -> None:
        self._require(Capability.REBOOT)
        self._require(Capability.FRESH_NODES)  # No test reboots a real machine.
        (tmp_path / "file").write_text("sent")
        with self._open(replace(self.spec, hostname="contract-reboot")) as node:
            for path in ("/srv/kept", "/run/lost"):
                node.put(tmp_path / "file", path)
            rebooted = cast(RebootableNode, node).reboot(
                timeout=600, restore=lambda: node.put(tmp_path / "file", "/run/restored")
            )
            assert not rebooted.failure, rebooted.failure
            assert node.running, "it is not running after its reboot"
            assert _output(node, "cat", "/srv/kept") == _output(node, "cat", "/run/restored") == "sent"
            assert node.run(["cat", "/run/lost"], timeout=_SECONDS).code, "/run outlived the reboot"
            assert "/srv/kept" in node.touched_paths(), "it forgot what had changed before the reboot"

    @classmethod
    @contextmanager
    def _open(cls, spec: NodeSpec) -> Iterator[Node]:
        """Through the wrapper that a run uses, which checks the types of what the driver declares and returns."""
        with guarded_driver(cls.__module__, cls.driver).node(spec, print) as node:
            is_marked = node.run(["test", "-f", _MARKER], timeout=_SECONDS).code == 0
            assert is_marked, f"the node has no {_MARKER}, so nothing else is run on it"
            yield node

    def _require(self, capability: Capability) -> None:
        if capability not in capabilities_of(self.driver):
            pytest.skip(f"the driver does not have the capability {capability}")


class DriverContract(FileContract):
    """Most tests share one node, which is made from `spec`. They do not test that it is isolated."""

    def test_a_command_gives_its_status_and_both_streams(self, node: Node) -> None:
        done = node.run(["sh", "-c", "echo out; echo err >&2; exit 124"], timeout=_SECONDS)
        assert (done.code, done.stdout, done.stderr, done.timed_out) == (124, b"out\n", b"err\n", False), done

    def test_a_command_gets_what_it_is_given_as_root(self, node: Node) -> None:
        script, awkward = 'printf "%s|" "$(id -u)" "$PWD" "$A" "$0"; cat', "'$b c\""
        done = node.run(
            ["sh", "-c", script, awkward], timeout=_SECONDS, stdin=b"\0\xff", env={"A": awkward}, cwd="/etc"
        )
        assert done.stdout == f"0|/etc|{awkward}|{awkward}|".encode() + b"\0\xff", done

    def test_a_command_inherits_no_environment(self, node: Node, monkeypatch: pytest.MonkeyPatch) -> None:
        monkeypatch.setenv("HOOKCHECK_CONTRACT", "of this machine")
        node.run(["true"], timeout=_SECONDS, env={"HOOKCHECK_CONTRACT": "of an earlier command"})
        inherited = node.run(["printenv", "HOOKCHECK_CONTRACT"], timeout=_SECONDS).stdout
        assert not inherited, f"it has a variable {inherited.decode()}"

    def test_a_deadline_ends_a_command_and_its_children(self, node: Node, scratch: str) -> None:
        done = node.run(["sh", "-c", 'sleep 300 & echo $! > "$0/pid"; wait', scratch], timeout=3)
        assert done.timed_out, done
        child = _output(node, "cat", f"{scratch}/pid")
        until_gone = f"while grep -qs '^State:.[^Z]' /proc/{child}/status; do sleep 0.1; done"
        assert node.run(["timeout", "10", "sh", "-c", until_gone], timeout=_SECONDS).code == 0, "a child still runs"

    def test_put_keeps_modes_and_links(self, node: Node, scratch: str, tmp_path: Path) -> None:
        (tmp_path / "run.sh").touch(mode=0o700)
        (tmp_path / "link").symlink_to("/etc/passwd")
        node.put(tmp_path, f"{scratch}/tree")
        facts = _output(node, "sh", "-c", "cd \"$0/tree\" && stat -c '%U %a' run.sh && readlink link", scratch)
        assert facts == "root 700\n/etc/passwd", facts

    def test_an_untouched_file_is_its_original(self, node: Node) -> None:
        """A driver that keeps no image calls it touched from the start, so that a run reads it before any hook."""
        is_faithful = node.original("/etc/profile").read_text().strip() == _output(node, "cat", "/etc/profile")
        assert is_faithful or "/etc/profile" in node.touched_paths(), "the original of /etc/profile differs from it"

    def test_changed_and_deleted_files_are_touched_and_keep_their_originals(self) -> None:
        self._require(Capability.FRESH_NODES)
        with self._open(replace(self.spec, hostname="contract-changed")) as node:
            before = {path: _output(node, "cat", path) for path in ("/etc/profile", "/etc/shells")}
            _output(node, "sh", "-ec", "echo '# changed' >> /etc/profile; rm /etc/shells")
            for path, content in before.items():
                assert path in node.touched_paths(), f"{path} is not among the touched paths"
                assert node.original(path).read_text().strip() == content, f"the original of {path} has changed"

    def test_a_relay_reaches_its_socket(self) -> None:
        self._require(Capability.CLUSTER_ACCESS)
        with _greeting_socket() as path:
            spec = replace(self.spec, hostname="contract-relay", relays=(Relay(_RELAY_PORT, path),))
            with self._open(spec) as node:
                assert _output(node, "python3", "-c", _READ_RELAY) == "relayed", "the relay leads elsewhere"


def _output(node: Node, *argv: str) -> str:
    done = node.run(argv, timeout=_SECONDS)
    assert done.code == 0, f"{argv} failed: {done}"
    return done.stdout.decode().strip()


@contextmanager
def _greeting_socket() -> Iterator[Path]:
    def greet() -> None:
        with suppress(OSError), server.accept()[0] as client:
            client.sendall(b"relayed")

    with TemporaryDirectory(prefix="hookcheck-") as directory:  # A path under `tmp_path` may be too long for a socket.
        path = Path(directory, "socket")
        with socket.create_server(str(path), family=socket.AF_UNIX) as server:
            threading.Thread(target=greet, daemon=True).start()
            yield path
