"""A first configuration. It asks for all checks, and changes neither what lint finds nor which bundles run."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hookcheck.config.schema import SCHEMA_COPY
from hookcheck.hookspecs import traits_of
from hookcheck.model.bundle import Bundle, Schema
from hookcheck.model.errors import HookcheckError
from hookcheck.model.traits import BundleTable
from hookcheck.project import Project
from hookcheck.run.cases.examples import Candidates
from hookcheck.run.cases.values import as_toml, derive, enrich
from hookcheck.run.platforms import can_run, is_run

_HEADER = """\
#:schema ./{schema}
# After an upgrade: hookcheck schema > {schema}
version = 1

# Also check that each case survives a reboot, a change of values and an interruption. For a quick run, pass
# --hookcheck-checks=none. To check upgrades too, pass --hookcheck-upgrade-from=origin/main.
{checks}

# A [[case]] is one set of values with which `pytest --hookcheck` runs a bundle. Copy one and give it a `name` to try
# other values. Add `reset = {{ ... }}` to check that those values undo it. Lint checks every bundle, case or not.
"""
_FOOTER = """\
# To waive a rule where it is safe:
# [[allow]]
# rule = "forbidden-service-restart"
# path = "modules/example"
# reason = "rolled out to drained nodes only"
"""


@dataclass(frozen=True, slots=True)
class Draft:
    path: str
    format: str
    runs: bool = False
    lines: tuple[str, ...] = ()
    needs: str = ""  # What is left for the user to do.
    is_nameable: bool = True


def draft_cases(bundles: Sequence[Bundle], project: Project) -> list[Draft]:
    drafts: dict[Path, Draft] = {}
    for bundle in bundles:
        if bundle.path not in drafts or not drafts[bundle.path].runs:  # A case holds for each bundle at its path.
            drafts[bundle.path] = _draft(bundle, project)
    return list(drafts.values())


def draft_environments(bundles: Sequence[Bundle], project: Project) -> list[BundleTable]:
    tables = filter(None, (traits_of(bundle).table(bundle, project) for bundle in bundles))
    return [table for table in tables if all(setting(key, value) for key, value in table.keys.items())]


def header(*, asks_for_all: bool = True) -> str:
    return _HEADER.format(schema=SCHEMA_COPY, checks='checks = "all"' if asks_for_all else '# checks = "all"')


def render(drafts: Sequence[Draft], environments: Sequence[BundleTable] = ()) -> str:
    return "\n".join([header(), *map(_table, drafts), *map(_environment, environments), _FOOTER])


def _environment(table: BundleTable) -> str:
    lines = ["[[bundle]]", *(f"{key} = {as_toml(value)}" for key, value in table.keys.items())]
    if table.is_guess:
        lines = [
            "# No command line shows all of this. If it is right, take the `#` away.",
            *(f"# {each}" for each in lines),
        ]
    return "\n".join([*lines, ""])


def _table(draft: Draft) -> str:
    if not draft.is_nameable:
        return f"# {draft.path!a} {draft.needs}.\n"
    return "\n".join([f"[[case]]  # {draft.format}", f"path = {as_toml(draft.path)}", *draft.lines, ""])


def _draft(bundle: Bundle, project: Project) -> Draft:
    path = project.display(bundle.path)
    if not bundle.path.exists() or setting("path", path) is None:
        return Draft(path, bundle.format, needs="has no case: it is missing, or TOML cannot name it", is_nameable=False)
    # A case alone would start an installer's playbook, or a role, without the inventory and values that it expects.
    if not is_run(bundle, project, has_case=False):
        runs = can_run(bundle) and is_run(bundle, project, has_case=True)
        why = "To run it too, remove this line and give the `values` that it needs." if runs else "Nothing to run."
        return Draft(path, bundle.format, lines=(f"run = false  # Only linted. {why}",))
    if bundle.values_schema:
        return Draft(path, bundle.format, True, *_from_schema(bundle.values_schema))
    hints = traits_of(bundle).case_hints(bundle)
    comments = tuple(f"# {comment}" for comment in hints.comments)
    if not hints.unset:
        return Draft(path, bundle.format, True, comments)
    blanks = f"# values = {as_toml(dict.fromkeys(hints.unset, ''))}"
    return Draft(path, bundle.format, True, (blanks, *comments), "needs `values` for the variables that nothing sets")


def _from_schema(schema: Schema) -> tuple[tuple[str, ...], str]:
    try:
        values = derive(schema)
    except HookcheckError:
        return (), "cannot be run until its schema is mended: see `hookcheck lint`"
    if values is None:
        outline = setting("values", next(iter(Candidates(schema.document, placeholders=True)), {})) or "values = {}"
        return ("# The schema suggests no valid values. Fill these in:", f"# {outline}"), "needs `values` to be run"
    if (fuller := enrich(schema, values)) != values and (line := setting("values", fuller)):
        return ("# From the schema's examples and defaults. Values that you really use prove more.", line), ""
    if values and (line := setting("values", values)):
        return ("# The least that the schema accepts. Values that you really use prove more.", line), ""
    properties = schema.document.get("properties") if isinstance(schema.document, dict) else None
    keys = ", ".join(map(ascii, properties)).replace("'", "`") if isinstance(properties, dict) else ""
    return ((f"# values = {{}}  # The schema has {keys}.",) if keys else ()), ""


def setting(key: str, value: object) -> str | None:
    """None for what TOML cannot hold, such as a null or a name that is not Unicode."""
    line = f"{key} = {as_toml(value)}"
    try:
        return line if tomllib.loads(line.encode().decode())[key] == value else None
    except ValueError:
        return None
