"""Reads a node's journal, and the log of its stand-in programs."""

import re
from dataclasses import dataclass

from hookcheck.model.node import Node
from hookcheck.model.stand_in import USE_LOG

_SECONDS = 30
_ROUND_LINES = 100
_UNIT_LINES = 15
_MAX_UNITS = 3
_DIVIDER = "-- journal --"
# Ansible logs each module's arguments, which the list of tasks tells better.
_NEWS = f"""
mkdir -p "${{1%/*}}"
[ ! -s "$1" ] || {{ sort -u "$1"; : >"$1"; }}
echo '{_DIVIDER}'
journalctl -q --no-hostname --cursor-file="${{1%/*}}/journal-cursor" |
    grep -av ' ansible-[a-z0-9_.]*\\(\\[[0-9]*\\]\\)\\?: \\|\\]: ansible-' | tail -n {_ROUND_LINES}
"""
_OF_UNIT = f'journalctl --sync; journalctl -q -b -o cat -n {_UNIT_LINES} --unit="$1"'
_FAILED_UNIT = re.compile(r"(?:[Jj]ob for|Unable to (?:start|restart|reload) service) (\w[\w:.@\\-]*\w)")


@dataclass(frozen=True, slots=True)
class News:
    marks: frozenset[str]
    journal: str


def news(node: Node) -> News:
    """What was logged since the last call. Only for a throwaway node."""
    output = node.run(["sh", "-c", _NEWS, "sh", USE_LOG], timeout=_SECONDS).stdout.decode(errors="replace")
    marks, _, journal = output.partition(_DIVIDER)
    return News(frozenset(marks.splitlines()), journal.strip())


def of_failed_units(node: Node, said: str) -> str:
    """The end of the journal of each unit that, by these messages, could not be started."""
    names = dict.fromkeys(name.removesuffix(".service") for name in _FAILED_UNIT.findall(said))
    lines = []
    for name in list(names)[:_MAX_UNITS]:
        done = node.run(["sh", "-c", _OF_UNIT, "sh", name], timeout=_SECONDS)
        if entries := done.stdout.decode(errors="replace").splitlines():
            lines += [f"The journal of {name}:", *(f"  {entry}" for entry in entries)]
    return "\n".join(lines)
