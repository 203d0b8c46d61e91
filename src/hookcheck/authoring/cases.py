"""The cases of a new bundle, as they go into the project's configuration."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any

from hookcheck.config.appending import table_name, with_cases, written_cases
from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import UsageError
from hookcheck.model.new_bundle import NewBundle
from hookcheck.project import Project
from hookcheck.run.cases.initial_config import header, setting
from hookcheck.run.platforms import is_run

_DEFAULT = "default"
Table = Sequence[str]  # Its `key = value` lines.


@dataclass(frozen=True, slots=True)
class NewCases:
    tables: tuple[Table, ...] = ()
    names: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def plan_cases(new: NewBundle, bundles: Sequence[Bundle], project: Project, config: Path) -> NewCases:
    """If the template adds to a bundle that exists, what is there must go on running as it did."""
    path = Path(os.path.relpath(new.path, config.parent)).as_posix()
    if setting("path", path) is None:
        raise UsageError(f"TOML cannot name {path!a}, so nothing was written.", "Rename that directory.")
    earlier = _cases_of(new.path, project)
    cases = [dict(case) for case in new.cases]
    if earlier:
        model = next((case for case in reversed(earlier) if case.get("run", True)), earlier[-1])
        cases = [_on_top_of(model, case) for case in cases]
    elif cases and any(_runs_without_a_case(bundle, project) for bundle in bundles if bundle.path == new.path):
        cases.insert(0, {})  # A bundle has its default case only while it has no other.

    tables, names = [], [case.get("name", _DEFAULT) for case in earlier]
    for case in cases:
        wanted = str(case.pop("name", _DEFAULT))
        numbered = (f"{wanted}-{number}" for number in count(2))
        names.append(next(name for name in chain([wanted], numbered) if name not in names))
        lines = [setting(key, value) for key, value in {"path": path, "name": names[-1], **case}.items()]
        if None in lines:
            return NewCases(
                notes=(f"No case was added: the values of those of {path} cannot be copied. Add your own.",)
            )
        tables.append(list(filter(None, lines)))
    return NewCases(tuple(tables), tuple(names[len(earlier) :]))


def first_config(tables: Sequence[Table], *, has_other_bundles: bool) -> bytes:
    """Other bundles keep the checks that they have."""
    start = header(asks_for_all=not has_other_bundles)
    return "\n".join([start, *("\n".join(["[[case]]", *table, ""]) for table in tables)]).encode()


def extended_config(config: Path, tables: Sequence[Table], project: Project) -> bytes:
    if content := with_cases(config.read_bytes(), config, tables):
        return content
    cause = f"{project.display(config)} has its settings in an inline table, which cannot be added to."
    raise UsageError(f"{cause} Nothing was written.", f"Write them so that a [[{table_name(config)}]] may follow.")


def _cases_of(bundle: Path, project: Project) -> list[dict[str, Any]]:
    """As they are written, but with values that are in a file read in."""
    if (file := project.config.file) is None:
        return []
    pairs = zip(written_cases(file.read_bytes(), file), project.config.cases, strict=True)
    return [{**table, "values": case.values or {}} for table, case in pairs if case.is_for(bundle)]


def _on_top_of(earlier: Mapping[str, Any], case: Mapping[str, Any]) -> dict[str, object]:
    """The bundle's other hooks need what the earlier case gives them."""
    kept = {key: value for key, value in earlier.items() if key not in ("path", "name", "reset")}
    return {**kept, **case, "values": {**earlier["values"], **case.get("values", {})}}


def _runs_without_a_case(bundle: Bundle, project: Project) -> bool:
    return bool(bundle.hooks) and is_run(bundle, project, has_case=False)
