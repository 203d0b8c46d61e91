"""Facts that are read as variables of their own, in a project that has switched that off."""

import re
from collections.abc import Iterator
from pathlib import Path

from hookcheck.api import Inspection, Outline, ParseError, Problem, Read
from hookcheck_rules.ansible.outlines import holders

from .provided import FACTS

_SWITCHED_OFF = re.compile(r"^inject_facts_as_vars\s*[=:]\s*(?:false|no|off|0)\b", re.IGNORECASE | re.MULTILINE)
_INJECTED = frozenset(f"ansible_{fact}" for fact in FACTS - {"local"})  # Ansible always sets `ansible_local`.


def injects_facts(inspection: Inspection) -> bool:
    """Going by the nearest ansible.cfg. The day-2 platform has a configuration of its own."""
    start, files = inspection.bundle.path, inspection.project.files
    config = files.first_file(place / "ansible.cfg" for place in (start, *start.parents))
    try:
        return inspection.bundle.format == "day2" or not config or not _SWITCHED_OFF.search(files.text(config))
    except ParseError:
        return True


def bare_facts(outline: Outline, defined: frozenset[str]) -> Iterator[Problem]:
    first: dict[tuple[Path, str], Read] = {}
    for holder in holders(outline):
        for read in holder.reads:
            if read.name in _INJECTED and read.name not in defined and not read.guarded:
                first.setdefault((read.span.path, read.name), read)
    for read in first.values():
        message = f"`{read.name}` is undefined, as ansible.cfg switches `inject_facts_as_vars` off"
        remedy = f"Read `ansible_facts.{read.name.removeprefix('ansible_')}`."
        yield Problem("undefined-variable", message, read.span, remedy=remedy)
