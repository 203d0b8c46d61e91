import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from hookcheck.api import Fix, Inspection, Jinja, Problem, Severity, make_fix
from hookcheck_rules import tables
from hookcheck_rules.ansible.respelling import edits_in
from hookcheck_rules.refused.own import own_of
from hookcheck_rules.refused.plugins import unresolved

if TYPE_CHECKING:
    from jinja2 import nodes

# Filters and functions that are given a plugin's name: its kind, and the place of that argument.
_NAMING = {
    "map": ("filter", 0),
    "select": ("test", 0),
    "reject": ("test", 0),
    "selectattr": ("test", 1),
    "rejectattr": ("test", 1),
}
_LOOKUPS = ("lookup", "query", "q")
_LEADS = {  # What comes before a name.
    "filter": r"""(?:\||\bfilter\s|\bmap\s*\(\s*['"])\s*""",
    "test": r"""(?:\bis\s+(?:not\s+)?|(?:select|reject)(?:\s*\(|attr\s*\([^,]*,)\s*['"])""",
    "lookup": r"""\b(?:lookup|query|q)\s*\(\s*['"]""",
}


def inspect(inspection: Inspection) -> Iterator[Problem]:
    seen = set()
    for outline in filter(None, map(inspection.outline, inspection.bundle.hooks)):
        used = [(jinja, True) for task in (*outline.tasks, *outline.handlers) for jinja in task.jinja]
        defined = [(jinja, False) for variable in outline.templated for jinja in variable.jinja]
        for jinja, is_evaluated in (*used, *defined):
            if id(jinja.text) in seen or (tree := jinja.tree) is None:
                continue
            seen.add(id(jinja.text))
            for kind, name, line in _uses(id(tree), tree):
                # A role that is out of sight may bring plugins.
                is_open = not outline.complete and not inspection.bundle.ansible_cores
                fault = unresolved(kind, name, inspection, may_be_foreign=is_open)
                if fault and not is_open and inspection.shared(own_of).looks_outside(kind):
                    fault = unresolved(kind, name, inspection)
                if fault:
                    severity = fault.severity if is_evaluated and not jinja.is_guess else Severity.WARNING
                    span, fixes = jinja.span(line, name), _fixes(jinja, kind, name, fault.meant)
                    yield Problem("unknown-filter", fault.message, span, (), fault.remedy, severity, fixes=fixes)


def _fixes(jinja: Jinja, kind: str, name: str, meant: str | None) -> tuple[Fix, ...]:
    pattern = rf"""(?:{_LEADS[kind]})(?P<old>{re.escape(name)})(?![\w.])['"]?"""
    return make_fix(f"Write `{meant}`", *edits_in(jinja, pattern, meant)) if meant else ()


@cache
def _everywhere(kind: str) -> frozenset[str]:
    every = tables.shipping(tables.BUILTIN)
    return frozenset(name for name, releases in tables.names(tables.BUILTIN, kind).items() if releases == every)


@lru_cache(maxsize=8192)
def _uses(_identity: int, tree: "nodes.Template") -> list[tuple[str, str, int]]:
    """The kind, the name and the first line of each plugin, unless the text tests whether it exists.

    Trees that are equal may differ in their lines, hence `_identity`.
    """
    from jinja2 import nodes

    found: dict[tuple[str, str], int] = {}
    tested = set()
    for node in tree.find_all((nodes.Filter, nodes.Test, nodes.Call)):
        assert isinstance(node, nodes.Filter | nodes.Test | nodes.Call)
        if isinstance(node, nodes.Test) and node.name in ("filter", "test") and isinstance(node.node, nodes.Const):
            tested.add((node.name, node.node.value))
        for use in _named_by(node):
            found.setdefault(use, node.lineno)
    return [(*use, line) for use, line in found.items() if use not in tested and use[1] not in _everywhere(use[0])]


def _named_by(node: "nodes.Filter | nodes.Test | nodes.Call") -> Iterator[tuple[str, str]]:
    from jinja2 import nodes

    if isinstance(node, nodes.Call):
        naming = ("lookup", 0) if getattr(node.node, "name", "") in _LOOKUPS else None
    else:
        yield "filter" if isinstance(node, nodes.Filter) else "test", node.name
        naming = _NAMING.get(node.name)
    if naming:
        kind, index = naming
        for argument in node.args[index : index + 1]:
            if isinstance(argument, nodes.Const) and isinstance(argument.value, str) and "{{" not in argument.value:
                yield kind, argument.value
