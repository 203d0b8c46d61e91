"""Gives a node what a case says that it has before any hook runs. Its packages are the driver's job."""

import glob
import re
from collections.abc import Iterator, Sequence

from hookcheck.harness.volatile import REBOOT_REQUESTS, UNTIL_REBOOT
from hookcheck.model.errors import HookcheckError
from hookcheck.model.node import Node
from hookcheck.model.settings import Case
from hookcheck.model.stand_in import StandIn

_SECONDS = 60
_COMMANDS = "/usr/local/sbin"  # First on root's PATH, on sudo's and on systemd's.
_UNITS = "/usr/lib/systemd/system"  # Where a package would put them, so that a hook can mask or override them.
_WRITE = 'umask 022; mkdir -p "${1%/*}/" && cat >"$1" && { [ -z "$2" ] || chmod "$2" "$1"; }'
_UNIT = """\
[Unit]
Description=Stand-in for {name}

[Service]
ExecStart=/bin/sleep infinity
ExecReload=/bin/true

[Install]
WantedBy=multi-user.target
"""


def prepare(node: Node, case: Case) -> tuple[str, ...]:
    """Returns how the case departs from a plain node, one phrase each, for the report."""
    wanted = case.prepare
    for path, content, mode in _files(case):
        _write(node, path, content, mode)
    units = [name if name.endswith(".service") else f"{name}.service" for name in wanted.units]
    for name in units:
        _write(node, f"{_UNITS}/{name}", _UNIT.format(name=name), "0644")
    if units or any("/systemd/" in path for path in wanted.files):
        _run(node, ["systemctl", "daemon-reload"], "reload systemd")
    if units:
        _run(node, ["systemctl", "enable", "--", *units], f"enable {', '.join(units)}")
        _run(node, ["systemctl", "restart", "--", *units], f"start {', '.join(units)}")

    phrases = []
    for what, kind, names in (
        ("packages installed for the case", "package", wanted.packages),
        ("files written by the case", "file", wanted.files),
        ("commands replaced by the case", "command", wanted.commands),
        ("units of the case that only sleep", "unit", units),
    ):
        if names:
            phrases.append(_stand_in(what, kind, list(names)))
    if case.ignore:
        globs = ", ".join(f"{paths} ({why})" for paths, why in case.ignore.items())
        # No change in these paths is seen, so any step may have made one.
        phrases.append(StandIn(f"paths that the case does not count as state: {globs}", words="."))
    return tuple(phrases)


def _stand_in(what: str, kind: str, names: Sequence[str]) -> StandIn:
    """A file can be read, and a command called, by a program that no step names. So these stay general too."""
    spoken = (name if kind == "file" else name.rpartition("/")[2].removesuffix(".service") for name in names)
    return StandIn(
        f"{what}: {', '.join(names)}",
        subjects=[f"{kind}:{glob.escape(name)}" for name in names],
        words=rf"(?<![\w-])(?:{'|'.join(map(re.escape, spoken))})(?![\w-])",
        general=True,
    )


def prepare_again(node: Node, case: Case, below: str = "/") -> None:
    """Puts back the files that a reboot took, apart from a request for one."""
    for path, content, mode in _files(case):
        is_request = REBOOT_REQUESTS.fullmatch(path.removeprefix("/var"))
        if path.startswith(below) and UNTIL_REBOOT.fullmatch(path) and not is_request:
            _write(node, path, content, mode)


def _files(case: Case) -> Iterator[tuple[str, str, str]]:
    """The path, content and mode of each file and command."""
    for path, content in case.prepare.files.items():
        yield path, content, "0755" if content.startswith("#!") else ""
    for name, code in case.prepare.commands.items():
        path = name if name.startswith("/") else f"{_COMMANDS}/{name}"
        yield path, code if code.startswith("#!") else f"#!/bin/sh\n{code}\n", "0755"


def _write(node: Node, path: str, content: str, mode: str) -> None:
    _run(node, ["sh", "-c", _WRITE, "sh", path, mode], f"write {path}", content.encode())


def _run(node: Node, argv: Sequence[str], purpose: str, stdin: bytes = b"") -> None:
    done = node.run(argv, stdin=stdin, timeout=_SECONDS)
    if done.code or done.timed_out:
        reason = "it took too long" if done.timed_out else done.stderr.decode(errors="replace").strip()
        raise HookcheckError(
            f"preparing the node failed: could not {purpose}: {reason}", "Correct `prepare` in the case."
        )
