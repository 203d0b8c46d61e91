"""Finds and reads the files that a play names, and reports those that are missing or broken."""

from collections.abc import Iterable
from pathlib import Path

from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.explorer import Explorer
from hookcheck.effects.ansible.layers import Layer, combined
from hookcheck.effects.ansible.search import may_be_generated
from hookcheck.effects.record import Record
from hookcheck.effects.resolver import Resolver, RoleLocation
from hookcheck.model import limits
from hookcheck.model.finding import Problem
from hookcheck.model.holes import is_known, show
from hookcheck.syntax.data import ParseError, listed, mappings
from hookcheck.syntax.files import Files
from hookcheck.syntax.refusals import ansible_refusals


class Loader:
    """It reports nothing in a dormant context."""

    def __init__(self, record: Record, explorer: Explorer) -> None:
        self._record = record
        self._explorer = explorer
        self.resolver = Resolver(record.files)
        self._variables: dict[tuple[Path, ...], Layer] = {}
        self._checked: set[Path] = set()

    def files(self, written: object, kind: str, context: Context) -> list[Path]:
        """Each file that `written` may name."""
        found: list[Path] = []
        for name in self._explorer.texts(written, context):
            paths = self.resolver.find(name, kind, context.position)
            if not paths and not context.is_dormant:
                self._report_missing(name, kind, context, is_literal="{{" not in str(written))
            found += paths
        return list(dict.fromkeys(found))

    def roles(self, written: object, context: Context) -> list[RoleLocation]:
        found = []
        for name in self._explorer.texts(written, context):
            if role := self.resolver.role(name, context.position, context.collections or ()):
                found.append(role)
            elif not context.is_dormant:
                self._record.unseen(f"the role `{show(name)}`, which is not in the project", context.site)
        return found

    def variables(self, paths: Iterable[Path], context: Context) -> Layer:
        key = tuple(paths)
        documents = [self.document(path, context) for path in key]
        if key not in self._variables:
            layers = [layer for document in documents for layer in mappings(listed(document))]
            self._variables[key] = combined(layers, merges=context.scope.merges)
        return self._variables[key]

    def tasks(self, path: Path, context: Context) -> object:
        if len(context.files) > limits.INCLUDE_DEPTH:
            raise limits.LimitError(f"its includes nest deeper than the limit of {limits.INCLUDE_DEPTH}")
        self._record.spend_on_include(path)
        tasks = self.document(path, context)
        if not isinstance(tasks, list | None) and not context.is_dormant:
            self._record.unseen(f"{path.name}, which is not a list of tasks", context.site)
        return tasks

    def document(self, path: Path, context: Context) -> object:
        record = self._record
        try:
            if not context.is_dormant and path not in self._checked:
                record.refused(record.files.remembered(_refusals, path), context.site)
                self._checked.update([] if context.switched_off else [path])
            return record.files.yaml(path)
        except ParseError as error:
            if not context.is_dormant:
                record.unparsed(error, context.site)
            return None

    def _report_missing(self, name: str, kind: str, context: Context, *, is_literal: bool) -> None:
        record = self._record
        is_in_sight = is_literal and is_known(name) and not self.resolver.is_out_of_sight(name, kind, context.position)
        if is_in_sight and not may_be_generated(name, record.effects):
            record.problem("missing-include", f"`{name}` is nowhere that Ansible looks", context.site)
        else:
            record.unseen(f"the included file `{show(name)}`, which was not found", context.site)


def _refusals(files: Files, path: Path) -> list[Problem]:
    return list(ansible_refusals(files.text(path)))
