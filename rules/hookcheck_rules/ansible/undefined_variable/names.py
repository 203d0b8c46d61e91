"""Names that nothing defines, and the signs that no deployer is meant to."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from hookcheck.api import Jinja, Outline, Problem, Read
from hookcheck_rules.ansible.mentions import YAML, Mentions
from hookcheck_rules.ansible.outlines import holders
from hookcheck_rules.ansible.respelling import respelt
from hookcheck_rules.ansible.spelling import by_length, is_kin, is_renaming, is_slip, lookalikes

from .provided import ANSIBLE, OPEN_PREFIXES

_STRING = re.compile(
    r"v\d+|[A-Z][a-z][A-Za-z]*|x86_64|amd64|arm64|aarch64|present|absent|latest|started|stopped|running|active|inactive"
    r"|enabled|disabled|enforcing|permissive|yes|no|on|off|null|nil|TRUE|FALSE|containerd|docker|crio|systemd|cgroupfs"
    r"|calico|cilium|flannel|ipvs|iptables|nftables|ubuntu|debian|centos|focal|jammy|noble|apt|yum|dnf|localhost|root"
)
_MOST_READERS = 2  # Files. More do not share a mistake.
_MOST_INPUTS = 2  # A playbook with more undeclared variables does not declare its inputs.

_Advice = tuple[str, str | None]  # A remedy, and the name that it suggests.


def unknown_names(
    outline: Outline, defined: frozenset[str], mentions: Mentions, *, only_facts: bool
) -> Iterator[Problem]:
    unknown: dict[str, list[Read]] = {}
    for holder in holders(outline):
        for read in holder.reads:
            name = read.name
            if name not in defined and name not in ANSIBLE and (not only_facts or name.startswith("ansible_")):
                unknown.setdefault(name, []).append(read)
    for task in outline.tasks:
        if task.action and task.action.module in ("assert", "fail"):
            # It asks for an input, or refuses a name that is no longer used.
            for read in (read for read in task.reads if read.assured == len(read.path) == 1):
                if any(re.search(rf"\b{read.name} is (?:not |un)?defined", piece.text) for piece in task.jinja):
                    unknown.pop(read.name, None)
    known = by_length(defined | ANSIBLE) if unknown else {}
    needed = [name for name, reads in unknown.items() if _is_needed(name, reads)]
    for name, reads in unknown.items():
        is_needed = name in needed
        remedy, meant = _misspelling(name, known, is_needed=is_needed)
        if is_needed and not remedy and not (remedy := _bare_word(name, outline)):
            remedy, meant = _leftover(name, reads, outline, mentions, len(needed))
        if remedy and not _is_supplied(name, mentions):
            first: dict[Path, Read] = {}
            for read in sorted(reads, key=lambda read: read.span):
                first.setdefault(read.span.path, read)
            for read in first.values():
                message = f"nothing in the project defines `{name}`"
                fixes = respelt(read, 0, meant, outline, read.span.path)
                yield Problem("undefined-variable", message, read.span, remedy=remedy, fixes=fixes)


def _is_supplied(name: str, mentions: Mentions) -> bool:
    return mentions.is_defined(name) or len(mentions.readers(name)) > _MOST_READERS or _is_watched(name, mentions)


def _is_watched(name: str, mentions: Mentions) -> bool:
    """An Ansible operator passes each object that it watches as `_GROUP_KIND` and `_GROUP_KIND_spec`."""
    if not (parts := re.fullmatch(r"_\w*_([a-z\d]+)", name.removesuffix("_spec"))):
        return False
    kind = re.compile(rf"\bkind:\s*['\"]?{parts[1]}\b", re.IGNORECASE)
    return any(path.name.startswith("watches") and kind.search(text) for path, text in mentions.texts("kind:", YAML))


def _is_needed(name: str, reads: list[Read]) -> bool:
    """Whoever guards one read knows that it may be undefined."""
    return not name.startswith(OPEN_PREFIXES) and not any(read.guarded for read in reads)


def _misspelling(name: str, known: dict[int, list[tuple[int, str]]], *, is_needed: bool) -> _Advice:
    is_close = is_kin if is_needed or name.startswith("ansible_") else is_slip
    meant = next((each for each in lookalikes(name, known) if is_close(name, each)), None)
    return f"Did you mean `{meant}`?" if meant else "", meant


def _bare_word(name: str, outline: Outline) -> str:
    if not _STRING.fullmatch(name) and not any(name in values for values in outline.values.values()):
        return ""
    pieces = (piece for holder in holders(outline) for piece in holder.jinja)
    if name in _operands(piece for piece in pieces if name in piece.text):
        return "If it is meant as a string, put it in quotes."
    return ""


def _operands(pieces: Iterable[Jinja]) -> Iterator[str]:
    """The names that stand where a string is usual: in a comparison, or as an argument of a filter or a test."""
    from jinja2 import nodes

    for tree in filter(None, (piece.tree for piece in pieces)):
        waiting: list[nodes.Node] = []
        for node in tree.find_all((nodes.Compare, nodes.Filter, nodes.Test, nodes.CondExpr)):
            match node:
                case nodes.Compare(expr=left, ops=others):
                    waiting += (other.expr for other in others)
                    waiting += [left] if others[0].op in ("in", "notin") else []
                case nodes.CondExpr(expr1=one, expr2=other):
                    waiting += filter(None, (one, other))
                case nodes.Filter(args=arguments) | nodes.Test(args=arguments):
                    waiting += arguments
        while waiting:
            match waiting.pop():
                case nodes.Name(name=name):
                    yield name
                case nodes.List(items=items) | nodes.Tuple(items=items):
                    waiting += items
                case nodes.Sub(left=inner) | nodes.Getitem(node=inner, arg=nodes.Const(value=int())):
                    waiting.append(inner)


def _leftover(name: str, reads: list[Read], outline: Outline, mentions: Mentions, inputs: int) -> _Advice:
    """A variable that was renamed or removed, in code that declares its variables."""
    if not outline.complete or all(read.printed for read in reads):
        return "", None
    if inputs <= _MOST_INPUTS:
        used = {read.name for each in holders(outline) for read in each.reads}
        for other in sorted(outline.defined - used):
            if is_renaming(name, other) and not mentions.readers(other):
                return f"Did you mean `{other}`, which nothing reads?", other
    is_declared = bool(outline.plays and outline.variables) and inputs <= _MOST_INPUTS
    if re.match("_[a-z]", name) or is_declared:
        return "Define it. If the deployer must supply it, say so in the README or check it with `assert`.", None
    return "", None
