"""Tells hooks of the kinds that no format reads, by their text: many are in templates, or inside a string."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from hookcheck.model import limits
from hookcheck.model.report import UnreadHooks
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.decoding import decode
from hookcheck.syntax.files import YAML_SUFFIXES, Files

_OTHER_SUFFIXES = (".json", ".gotmpl", ".tmpl", ".tpl", ".tftpl", ".template", ".j2", ".cfg", ".tf", ".bu")
_USER_DATA = re.compile(r"(?i)(?:user|vendor)[-_]?data|cloud[-_]?(?:init|config)")
_PROSE_OR_PROGRAM = (".md", ".rst", ".adoc", ".html", ".go", ".py", ".rs", ".ts", ".js")
_COLON = r"""["']?[ \t]*[:=](?:\s++|\\n|#.*+)*+"""
# A list that is not empty, or what stands for one. In a schema, a mapping follows the key.
_ITEMS = rf"{_COLON}(?:-\s|\[\s*+[^\]\s]|\{{[{{%]|[$%]\{{|[*&]\w)"


class _Kind(NamedTuple):
    name: str
    word: str  # It spares most files the search for the signs.
    signs: tuple[str, ...]  # A file has each.


_KINDS = (
    _Kind(
        "helmfile hooks",
        "events",
        (f"hooks{_ITEMS}", rf"events{_COLON}[-\[\s\"']*+(?:pre|post|cleanup)", f"command{_COLON}"),
    ),
    _Kind("cloud-init commands", "cmd", (f"cmd(?:(?<=runcmd)|(?<=bootcmd)){_ITEMS}",)),
    _Kind(
        "Cluster API commands",
        "Commands",
        (rf"Commands(?:{_ITEMS}|/)", rf"(?:(?:pre|post)(?:Kubeadm|RKE2|K3s|K0s)|boot)Commands(?:{_ITEMS}|/)"),
    ),
    _Kind("EKS bootstrap commands", "BootstrapCommand", (rf"BootstrapCommand(?:s{_ITEMS}|{_COLON}[|>\"'])",)),
    _Kind("kOps hooks", "kops", (r"kops(?:\.k8s\.io)?/v1", f"hooks{_ITEMS}")),
    _Kind("system-upgrade Plans", "cattle", (r"upgrade\.cattle\.io/v1", rf"""kind{_COLON}["']?Plan\b""")),
    _Kind("Ignition units", "units", ("systemd", r"ignition\W|variant: (?:fcos|flatcar|openshift)", f"units{_ITEMS}")),
)


def unread_hooks(paths: Iterable[Path], project: Project) -> tuple[UnreadHooks, ...]:
    found: dict[str, list[str]] = {kind.name: [] for kind in _KINDS}
    for path in paths:
        if text := _text(path, project.files):
            for kind in _KINDS:
                if kind.word in text and all(_holds(sign, text) for sign in kind.signs):
                    found[kind.name].append(project.display(path))
    return tuple(UnreadHooks(name, tuple(holders)) for name, holders in found.items() if holders)


def _holds(sign: str, text: str) -> bool:
    """Outside a comment."""
    starts = (match.start() for match in re.finditer(sign, text))
    leads = (text[max(start - 200, 0) : start].rpartition("\n")[2] for start in starts)
    return any(not lead.lstrip().startswith("#") for lead in leads)


def _text(path: Path, files: Files) -> str:
    name = path.name
    try:
        if name.endswith(YAML_SUFFIXES):
            return files.glance(path)
        if name.endswith(_OTHER_SUFFIXES) or (_USER_DATA.search(name) and not name.endswith(_PROSE_OR_PROGRAM)):
            return decode(files.head(path, limits.FILE_BYTES))
    except ParseError:
        pass
    return ""
