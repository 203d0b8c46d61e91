"""The files of the project that a task names: templates, scripts, manifests and what it copies."""

import posixpath
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hookcheck.effects.ansible.arguments import Arguments
from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.search import may_be_generated, search_from
from hookcheck.effects.jinja.evaluator import Evaluator
from hookcheck.effects.record import Record
from hookcheck.effects.resolver import Resolver
from hookcheck.model import limits
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.holes import Hole, is_known
from hookcheck.model.source import Text
from hookcheck.syntax.data import ParseError, listed
from hookcheck.syntax.refusals import encoding_refusals

DEFINITION_FILES = "_definitions"  # The argument that is given the content of `src` or `template`.
_SYNTAX_OPTIONS = frozenset(
    {"variable_start_string", "block_start_string", "comment_start_string", "lstrip_blocks", "trim_blocks"}
)
_TEMPLATE_VARIABLES = {"template_run_date": Hole.VOLATILE.named("template_run_date")}


@dataclass(frozen=True, slots=True)
class Sources:
    args: Arguments
    context: Context
    evaluator: Evaluator
    record: Record

    def calls(self, module: str) -> list[Mapping[str, object]]:
        """The arguments with the content of the files that they name. A directory gives a call for each file."""
        args = self.args
        if module == "template":
            args.deferred["content"] = self._content(args.text("src"), "templates", Severity.ERROR)
        elif module == "copy" and "src" in args and args.text("remote_src").lower() in ("", "false", "no"):
            if directory := self._directory(args.text("src")):
                return [args, *self._members(directory)]
            args.deferred["content"] = self._content(args.text("src"), "files", Severity.WARNING)
        elif module in ("k8s", "kubernetes"):
            self._read_definitions()
        return [args]

    def text(
        self, name: str, kind: str, severity: Severity | None = Severity.ERROR, *, is_code: bool = False
    ) -> Text | None:
        """`severity` is that of the file's absence."""
        record, site = self.record, self.context.site
        if paths := search_from(self.context, record).files(name, kind, self.evaluator):
            return self._read(
                Path(self.evaluator.world.choose(("source", name), paths)), is_code=is_code or kind == "templates"
            )
        if not severity or not is_known(name) or not name or name.startswith(("/", "~")):
            return None
        is_out_of_sight = Resolver(record.files).is_out_of_sight(name, kind, self.context.position)
        if not self.args.is_literal(name) or is_out_of_sight or may_be_generated(name, record.effects):
            record.unseen(f"the file `{name}`, which is not in the project", site)
        else:
            message = f"`{name}` is not in `{kind}/` or anywhere else that Ansible looks"
            near = (base / part / name for base in self.context.unsearched for part in (kind, ""))
            if stray := record.files.first_file(near):
                wanted = f"{self.context.playbook_directory.name}/{kind}/"
                message = f"`{name}` is not found: Ansible searches `{wanted}`, not `{'/'.join(stray.parts[-3:-1])}/`"
                severity = Severity.ERROR
            record.problems.append(Problem("missing-include", message, site.span, site.via, "", severity, record.stage))
        return None

    def exists(self, name: str, kind: str) -> bool:
        return bool(search_from(self.context, self.record).files(name, kind, self.evaluator))

    def _read(self, path: Path, *, is_code: bool = False) -> Text | None:
        try:
            return self.record.files.text(path)
        except ParseError as error:
            # A payload past the size limit is no fault. A script or a template is code.
            if is_code or error.rule == "unreadable-file" or path.suffix in (".sh", ".bash", ".j2"):
                self.record.unparsed(error, self.context.site)
            return None

    def _content(self, name: str, kind: str, severity: Severity | None) -> object:
        text = self.text(name, kind, severity)
        if not text or kind != "templates":
            return text
        self.record.refused(encoding_refusals(text, "`template` before ansible-core 2.19"), self.context.site)
        scope = self.context.scope
        return self.evaluator.template(
            text, scope.binding(_TEMPLATE_VARIABLES) if "template_run_date" in text else scope, is_file=True
        )

    def _directory(self, name: str) -> Path | None:
        if not name or not is_known(name):
            return None
        return search_from(self.context, self.record).directory(name, self.evaluator)

    def _members(self, directory: Path) -> list[Mapping[str, object]]:
        base = directory if self.args.text("src").endswith("/") else directory.parent
        members = self.record.files.below(directory)
        if len(members) > limits.LOOP_ITEMS:
            self.record.unseen(f"the files beyond the first {limits.LOOP_ITEMS} of this directory", self.context.site)
        calls: list[Mapping[str, object]] = []
        shared: Any = self.args
        for path in members[: limits.LOOP_ITEMS]:
            target = posixpath.join(self.args.text("dest"), path.relative_to(base).as_posix())
            calls.append(ChainMap({"src": "", "dest": target, "content": self._read(path)}, shared))
        return calls

    def _read_definitions(self) -> None:
        for argument in ("template", "src", "file_reference"):
            read = self._rendered if argument == "template" else self._manifest
            texts = [read(entry) for entry in listed(self.args.get(argument))]
            if any(text is not None for text in texts):
                unread = Hole.UNKNOWN.named("definition")
                self.args.deferred[DEFINITION_FILES] = [unread if text is None else text for text in texts]

    def _rendered(self, entry: object) -> object:
        options = entry if isinstance(entry, dict) else {"path": entry}
        name = str(options.get("path"))
        severity = Severity.WARNING if self.context.site.tolerated else Severity.ERROR
        if not _SYNTAX_OPTIONS.isdisjoint(options):
            self.text(name, "templates", severity)
            return None
        return self._content(name, "templates", severity)

    def _manifest(self, entry: object) -> Text | None:
        """Only a local connection makes Ansible look for it in the project."""
        name, site, is_local = str(entry), self.context.site, self.context.is_local
        if "://" in name:
            return None
        if is_local and "src" in self.args:
            return self.text(name, "files", Severity.WARNING if site.tolerated else Severity.ERROR)
        text = self.text(name, "files", None)
        is_relative = is_known(name) and not name.startswith(("/", "~"))
        if text and is_local is False and is_relative and not may_be_generated(name, self.record.effects):
            message = f"`src: {name}` is in the project, but over a remote connection it is read on the host"
            remedy = "Use `template`, or `delegate_to: localhost`, or copy the file to the host first."
            problem = Problem("invalid-kubernetes-task", message, site.span, site.via, remedy, Severity.WARNING)
            self.record.problems.append(replace(problem, stage=self.record.stage))
        return text
