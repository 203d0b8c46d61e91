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
    signs: tuple[str, ...]  # A file has each. They start with plain words, which makes the search fast.


_KINDS = (
    _Kind("helmfile hooks", (f"hooks{_ITEMS}", rf"events{_COLON}[-\[\s\"']*+(?:pre|post|cleanup)", f"command{_COLON}")),
    _Kind("cloud-init commands", (f"cmd(?:(?<=runcmd)|(?<=bootcmd)){_ITEMS}",)),
    _Kind(
        "Cluster API commands",
        (rf"Commands(?:{_ITEMS}|/)", rf"(?:(?:pre|post)(?:Kubeadm|RKE2|K3s|K0s)|boot)Commands(?:{_ITEMS}|/)"),
    ),
    _Kind("EKS bootstrap commands", (rf"BootstrapCommand(?:s{_ITEMS}|{_COLON}[|>\"'])",)),
    _Kind("kOps hooks", (r"kops(?:\.k8s\.io)?/v1", f"hooks{_ITEMS}")),
    _Kind("system-upgrade Plans", (r"upgrade\.cattle\.io/v1", rf"""kind{_COLON}["']?Plan\b""")),
    _Kind("Ignition units", (r"ignition\W|variant: (?:fcos|flatcar|openshift)", "systemd", f"units{_ITEMS}")),
)


def unread_hooks(paths: Iterable[Path], project: Project) -> tuple[UnreadHooks, ...]:
    kinds = {kind.name: [re.compile(sign) for sign in kind.signs] for kind in _KINDS}
    found: dict[str, list[str]] = {name: [] for name in kinds}
    for path in paths:
        if text := _text(path, project.files):
            for name, signs in kinds.items():
                if all(_holds(sign, text) for sign in signs):
                    found[name].append(project.display(path))
    return tuple(UnreadHooks(name, tuple(holders)) for name, holders in found.items() if holders)


def _holds(sign: re.Pattern[str], text: str) -> bool:
    """Outside a comment."""
    leads = (text[max(match.start() - 200, 0) : match.start()].rpartition("\n")[2] for match in sign.finditer(text))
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
