"""What iptables and ipset are asked to do. The kernel announces no attempt, and nothing of ipset or iptables-legacy."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from . import inotify
from .log import Log

REAL_PROGRAMS = Path("/usr/lib/hookcheck-watch")
_CALLS = Path("/run/hookcheck/filter-calls")
_PROGRAMS = ("xtables-nft-multi", "xtables-legacy-multi", "xtables-multi", "ipset")
# xtables acts by the name that it is called by, which it also takes as its first argument.
_WRAPPER = """#!/bin/sh
# hookcheck notes the call, and then the real program runs.
case ${{0##*/}} in {program} | ipset*) ;; *) set -- "${{0##*/}}" "$@" ;; esac
if [ -w {calls} ] && [ /proc/self/ns/net -ef /proc/1/ns/net ]; then
    IFS='\t'
    printf '%s\\n' "{program}\t$*" >> {calls}
fi
exec {real} "$@"
"""
_IPTABLES = re.compile(r"(ip6?tables)(-nft|-legacy)?(-restore)?")
_RULE_CHANGE = re.compile(
    r"-[46nvw]*[ADEFINPRX].*|--(append|delete|insert|replace|flush|new|new-chain|delete-chain|rename-chain|policy)"
)
_RULE_QUESTION = re.compile(r"-[46nvw]*[CLS].*|--(check|list|list-rules)")
_SET_CHANGE = re.compile(r"(--)?(create|new|add|del|destroy|flush|rename|swap|restore)|[nxew]|-[NADXFEWR]")
_SET_QUESTION = re.compile(r"(--)?(list|save|test|help|version)|-[LSTHhVv]")


class FilterCalls:
    """Each call is on record before it acts, so it does not matter when the record is read."""

    def __init__(self, log: Log) -> None:
        self._log = log
        _CALLS.parent.mkdir(exist_ok=True)
        _CALLS.write_bytes(b"")
        self._calls = _CALLS.open("rb")
        self._unread = b""
        self._inotify = inotify.Inotify()
        self._inotify.watch(str(_CALLS), inotify.MODIFY)
        with suppress(OSError):
            REAL_PROGRAMS.mkdir()  # Only at the first boot: a later change to a program would be put down to the hook.
            for program in _PROGRAMS:
                _wrap(program)

    def fileno(self) -> int:
        return self._inotify.fd

    def read(self) -> None:
        list(self._inotify.events())
        *lines, self._unread = (self._unread + self._calls.read()).split(b"\n")
        for line in lines:
            if name := subject(*line.decode(errors="replace").split("\t")):
                self._log.add("change", "firewall", name)


def subject(program: str, *arguments: str) -> str:
    """What a call would change, by the name that it has when the change itself is seen."""
    if program == "ipset":
        return "an IP set" if _changes(arguments, _SET_CHANGE, _SET_QUESTION) else ""
    called = _IPTABLES.fullmatch(arguments[0]) if arguments else None
    if not called or {"-h", "--help", "-V", "--version"} & set(arguments):
        return ""
    if called[3]:
        return "" if {"-t", "--test"} & set(arguments) else "the packet filter"
    if not _changes(arguments, _RULE_CHANGE, _RULE_QUESTION):
        return ""
    chosen = re.search(r"\t(?:-t\t?|--table[\t=])(\w+)", "\t".join(arguments))
    owner = "packet filter's" if "nft" in program else f"{called[1]}-legacy"
    return f"the {owner} table {chosen[1] if chosen else 'filter'}"


def _changes(arguments: tuple[str, ...], change: re.Pattern[str], question: re.Pattern[str]) -> bool:
    """The first command counts. A later word that looks like one is a name or a comment."""
    command = next((word for word in arguments if change.fullmatch(word) or question.fullmatch(word)), "")
    return bool(change.fullmatch(command))


def _wrap(program: str) -> None:
    for path in (Path("/usr/sbin", program), Path("/sbin", program)):
        if path.is_file() and not path.is_symlink():
            real, draft = REAL_PROGRAMS / program, REAL_PROGRAMS / "draft"
            draft.write_text(_WRAPPER.format(program=program, calls=_CALLS, real=real), encoding="ascii")
            draft.chmod(0o755)
            os.link(path, real)
            draft.rename(path)
            return
