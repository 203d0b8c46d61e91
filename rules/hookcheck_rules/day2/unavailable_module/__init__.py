from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from hookcheck.api import Inspection, Problem, Severity, listed, make_fix, nearest, rename_key
from hookcheck.formats.day2.releases import PACKAGES, cores_for
from hookcheck_rules import tables
from hookcheck_rules.day2.modules import outline_of

_RULE = "unavailable-module"
_BUILTIN = "ansible.builtin"
_OLDER_NAMES = {"systemd_service": "systemd", "deb822_repository": "apt_repository", "dnf5": "dnf"}


def inspect(inspection: Inspection) -> Iterator[Problem]:
    outline = outline_of(inspection)
    module, files = inspection.bundle.path, inspection.project.files
    cores = cores_for(module, inspection.project.config)
    tasks = (*outline.tasks, *outline.handlers)
    searched = [_BUILTIN, *(str(name) for task in tasks for name in listed(task.node.get("collections")))]
    shipped = None
    reported = set()
    for task in tasks:
        if not task.action or "{{" in task.action.written:
            continue
        written, short = task.action.written, task.action.module
        collection = written.rpartition(".")[0].replace("ansible.legacy", _BUILTIN)
        places = [collection] if collection else searched
        if lacking := [core for core in cores if not any(short in _modules(core, place) for place in places)]:
            shipped = shipped or {path.stem for path in files.below(module) if _is_plugin(path, module)}
            if short in shipped or written in reported:
                continue
            subject, (remedy, meant) = f"the module `{written}`", _remedy(written, places[0], lacking[0])
        elif places[0] == _BUILTIN and (absent := _absent_options(short, task.action.args, cores)):
            lacking = [core for core in cores if core in absent]
            subject, remedy, meant = f"the option `{absent[lacking[0]]}` of `{written}`", "", None
        else:
            continue
        reported.add(written)
        versions = " or ".join(f"ansible-core {core} with Ansible {PACKAGES[core]}" for core in lacking)
        severity = Severity.ERROR if len(lacking) == len(cores) else Severity.WARNING
        users = (each.node for each in tasks if each.action and each.action.written == written)
        edits = (edit for node in users for fix in rename_key(node, written, meant) for edit in fix.edits)
        fixes = make_fix(f"Write `{meant}`", *edits)
        yield Problem(_RULE, f"{subject} is not in {versions}", task.span, (), remedy, severity, fixes=fixes)


def _is_plugin(path: Path, module: Path) -> bool:
    return path.suffix == ".py" or "library" in path.relative_to(module).parts


def _absent_options(module: str, args: dict[str, Any], cores: Sequence[str]) -> dict[str, str]:
    """An option that no release has is for `invalid-option`."""
    full_name = f"{_BUILTIN}.{module}"
    known = {core: tables.options(full_name, tables.release_with(core)) for core in cores}
    lacked = ((core, name) for core in cores for name in sorted(map(str, args)) if name not in known[core])
    return {core: name for core, name in lacked if known[core] and tables.depends_on_core(full_name, name)}


def _remedy(written: str, collection: str, core: str) -> tuple[str, str | None]:
    """With the name to write, if the task's options are likely to fit that module."""
    prefix, dot, short = written.rpartition(".")
    if short in _OLDER_NAMES:
        older = f"{_BUILTIN}.{_OLDER_NAMES[short]}"
        remedy = f"Use `{older}`, or name a newer `release` in a `[[bundle]]` table."
        return remedy, None if short == "deb822_repository" else older
    for home in ("ansible.posix", "community.general", _BUILTIN):
        if short in _modules(core, home):
            return f"Use `{home}.{short}`.", f"{home}.{short}"
    meant = nearest(short, sorted(_modules(core, collection)))
    if not meant:
        return "", None
    return f"Did you mean `{meant}`? If not, ship the module in `library/`.", f"{prefix}{dot}{meant}"


@cache
def _modules(core: str, collection: str) -> frozenset[str]:
    release = tables.release_with(core)
    return frozenset(name for name, releases in tables.names(collection, "module").items() if releases & release)
