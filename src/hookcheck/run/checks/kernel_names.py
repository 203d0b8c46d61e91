"""The warnings that a boot would pass over a module or a sysctl that apply named, which no command has refused."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from hookcheck.harness.state import Difference, Kind
from hookcheck.harness.trace import Round, Trace
from hookcheck.harness.volatile import any_of
from hookcheck.model.node import Node
from hookcheck.run.observe.refused_writes import has_stand_in_kernel

_SYSCTL_FILES = any_of(("/etc/sysctl.conf", "*/sysctl.d/*.conf"))
_MODULE_FILES = any_of(("/etc/modules", "*/modules-load.d/*.conf"))
# Not a key that may fail, a glob, or one of an interface or of NFS, which real nodes may well have.
_KEY = re.compile(r"(?m)^[ \t]*(?!net[./]\w+[./](?:conf|neigh)[./]|sunrpc[./])(\w[\w./-]*)[ \t]*=")
_MODULE = re.compile(r"(?m)^[ \t]*(\w[\w-]*)[ \t]*$")
_LACKS_KEY = 'for key; do test -e "/proc/sys/$(echo "$key" | tr . /)" || echo "$key"; done'
_LACKS_MODULE = 'for name; do modprobe -nq "$name" || echo "$name"; done'
_NOT_LOADED = 'test -d "/sys/module/$1" || echo "$1"'


@dataclass(frozen=True, slots=True)
class Doubts:
    told: tuple[str, ...]


def look(nodes: Mapping[str, Node], rounds: Sequence[Round]) -> Doubts:
    told: list[str] = []
    for target, node in nodes.items():
        if has_stand_in_kernel(node) and rounds[-1].succeeded:
            told += _doubts(node, [change for change in rounds[-1].drift if change.subject.target == target])
    return Doubts(tuple(told))


def warnings(trace: Trace) -> list[str]:
    return [warning for each in trace.examined if isinstance(each, Doubts) for warning in each.told]


def _doubts(node: Node, changes: Sequence[Difference]) -> Iterator[str]:
    keys, modules = _added(changes, _SYSCTL_FILES, _KEY), _added(changes, _MODULE_FILES, _MODULE)
    for kind, added, question in (("sysctl", keys, _LACKS_KEY), ("module", modules, _LACKS_MODULE)):
        for name in _lacking(node, question, list(added)):
            yield (
                f"{added[name]} names the {kind} {name}, which the node's kernel lacks, and a boot passes over it. "
                "Correct the name, unless your real nodes have it"
            )
    live = (change.subject.name for change in changes if change.subject.kind is Kind.SYSCTL)
    bridged = next((key for key in (*keys, *live) if re.match(r"net[./]bridge[./]", key)), "")
    if bridged and "br_netfilter" not in modules and _lacking(node, _NOT_LOADED, ["br_netfilter"]):
        yield (
            f"a real node has {bridged} only while br_netfilter is loaded, and nothing here loads it. "
            "Unless your nodes load it at boot, run `modprobe br_netfilter` first and name it in /etc/modules-load.d"
        )


def _added(changes: Sequence[Difference], files: re.Pattern[str], name: re.Pattern[str]) -> dict[str, str]:
    """The names that are new in such files, each with its file."""
    found: dict[str, str] = {}
    for change in changes:
        old, new, path = change.before, change.after, change.subject.name
        if change.subject.kind is Kind.FILE and files.fullmatch(path) and new and not (new.packaged or new.sealed):
            known = name.findall((old and old.text) or "")
            found |= {each: path for each in name.findall(new.text or "") if each not in known}
    return found


def _lacking(node: Node, question: str, names: list[str]) -> list[str]:
    said = node.run(["sh", "-c", question, "sh", *names], timeout=60).stdout.decode(errors="replace") if names else ""
    return [name for name in names if name in said.split()]
