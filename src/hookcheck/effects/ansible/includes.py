"""Whatever enters other files: task includes, variable files and roles."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from hookcheck.effects.ansible.context import Context, anchored, refers_to_itself
from hookcheck.effects.ansible.handlers import Handler
from hookcheck.effects.ansible.loops import loop_keyword
from hookcheck.effects.ansible.search import entry_files, find_files, find_role, may_be_generated
from hookcheck.effects.ansible.tasks import Tasks
from hookcheck.effects.execution import Execution
from hookcheck.effects.jinja.evaluator import templated
from hookcheck.model import limits
from hookcheck.model.holes import is_known, show
from hookcheck.syntax.data import Map, ParseError, listed, mappings, span_of
from hookcheck.syntax.refusals import ansible_refusals
from hookcheck.syntax.tasks import FREE_FORM, KEYWORDS, Action, action_of, is_block

_ROLE_PARTS = ("tasks", "defaults", "vars", "handlers")


class Includes(Tasks):
    def __init__(self, execution: Execution) -> None:
        super().__init__(execution)
        self.entered: set[Path] = set()
        # Ansible shows the variables of a role to the rest of its play.
        self.role_defaults: dict[Any, Any] = {}
        self.role_variables: dict[Any, Any] = {}
        self.roles_run: set[tuple[Path, str]] = set()

    def include(self, action: Action, task: Map, context: Context) -> bool:
        args = action.args
        if action.module in ("include", "include_tasks", "import_tasks"):
            inline = {name: value for name, value in args.items() if name not in ("file", "apply", FREE_FORM)}
            context = _applying(args, _with_parameters(context, task, inline))
            paths = self.files_named(args.get("file", args.get(FREE_FORM)), "tasks", context)
            for path in paths:
                if path in context.files and _is_unconditional(task, context) and "{{" not in str(args):
                    message = f"{path.name} includes itself with no condition, so it never ends"
                    self.record.problem("limit-exceeded", message, context.site)
                site = context.site.under((), len(paths) == 1).through(f"includes {path.name}")
                self.task_file(path, context._replace(site=site))
        elif action.module in ("include_role", "import_role"):
            stems = {part: next(iter(self.texts(args.get(f"{part}_from"), context)), "main") for part in _ROLE_PARTS}
            context = _applying(args, _with_parameters(context, task, {}))
            for path in self._roles_named(args.get("name", args.get("role")), context):
                self.role(path, context.through(f"runs the role {path.name}"), stems)
        elif action.module == "include_vars":
            self._include_variables(args, context)
        else:
            return False
        return True

    def task_file(self, path: Path, context: Context) -> None:
        if path not in context.files:  # A second time round would show nothing new.
            self.run(self._tasks_in(path, context), context._replace(files=(*context.files, path)))

    def listed_role(self, entry: object, outer: Context) -> None:
        """An entry of a play's `roles` or of a role's `dependencies`."""
        context = self.current(outer)._replace(site=outer.site._replace(span=span_of(entry, outer.site.span)))
        name, parameters = entry, {}
        if isinstance(entry, Map):
            name = entry.get("role", entry.get("name"))
            parameters = {key: value for key, value in entry.items() if key not in KEYWORDS and key != "role"}
            admitted = self.admitted(entry.get("when"), _with_parameters(context.inheriting(entry), entry, parameters))
            if admitted is None:
                return
            context, parameters = admitted, {**parameters, "vars": entry.get("vars")}
        for path in self._roles_named(name, context):
            identity = (path, repr([item for item in parameters.items() if item[1] is not None]))
            if identity not in self.roles_run:
                self.roles_run.add(identity)
                self.role(path, context.through(f"runs the role {path.name}"), {})

    def role(self, path: Path, outer: Context, stems: dict[str, str]) -> Context:
        """Returns the context inside the role."""
        files = {part: entry_files(self.record.files, path / part, stems.get(part, "main")) for part in _ROLE_PARTS}
        defaults, variables = self.variables_in(files["defaults"], outer), self.variables_in(files["vars"], outer)
        self.role_defaults.update(defaults)
        self.role_variables.update(variables)
        scope = outer.scope.binding({"role_path": str(path), "role_name": path.name}).with_variables(variables)
        context = outer._replace(role=path, scope=replace(scope, defaults=(defaults, *scope.defaults)))
        for meta in entry_files(self.record.files, path / "meta"):
            if meta not in context.files:
                declared = self.variables_in([meta], context)
                if collections := listed(declared.get("collections")):
                    context = context._replace(collections=(*(context.collections or ()), *map(str, collections)))
                inside = context._replace(files=(*context.files, meta))
                for entry in listed(declared.get("dependencies")):
                    self.listed_role(entry, inside)
        for file in files["handlers"]:
            self.handler_file(file, context)
        if not files["tasks"] and (stem := stems.get("tasks", "main")) != "main":
            files["tasks"] = self.files_named(stem, "tasks", context._replace(files=()))
        for file in files["tasks"]:
            self.task_file(file, context)
        return context

    def handler_file(self, path: Path, context: Context, when: tuple[object, ...] = ()) -> None:
        if path not in context.files and all(
            path not in handler.context.files[-1:] for handler in self.handlers.defined
        ):
            self.define_handlers(self._tasks_in(path, context), context._replace(files=(*context.files, path)), when)

    def define_handlers(self, tasks: object, outer: Context, when: tuple[object, ...] = ()) -> None:
        """`when` is that of the imports and blocks around them, which is tested only once they are notified."""
        outer = outer._replace(conditions=(), notify=())
        for written in mappings(tasks):
            task, conditions = copy.copy(written), (*when, *listed(written.get("when")))
            if when:
                task["when"] = list(conditions)
            context, action = outer.inheriting(task), action_of(task)
            if action and action.module in ("import_tasks", "include"):
                for path in self.files_named(action.args.get("file", action.args.get(FREE_FORM)), "handlers", context):
                    self.handler_file(path, context, conditions)
            elif is_block(task):
                self.define_handlers(task.get("block"), context, conditions)
            name = next(iter(self.texts(task.get("name"), context)), "")
            self.handlers.defined.append(Handler(task, outer, name, tuple(map(str, listed(task.get("listen"))))))

    def files_named(self, written: object, kind: str, context: Context) -> list[Path]:
        found: list[Path] = []
        for name in self.texts(written, context):
            paths = find_files(self.record.files, name, context.position.places(kind))
            is_literal = is_known(name) and not name.startswith(("/", "~")) and "{{" not in str(written)
            if not paths and is_literal and not may_be_generated(name, self.record.effects):
                self.record.problem("missing-include", f"`{name}` is nowhere that Ansible looks", context.site)
            elif not paths and (kind != "vars" or is_known(name)):
                self.record.unseen(f"the included file `{show(name)}`, which was not found", context.site)
            found += paths
        return list(dict.fromkeys(found))

    def variables_in(self, paths: Iterable[Path], context: Context) -> dict[Any, Any]:
        merged: dict[Any, Any] = {}
        for path in paths:
            try:
                document = self._load(path, context)
            except ParseError as error:
                self.record.unparsed(error, context.site)
            else:
                merged |= document if isinstance(document, dict) else {}
        return merged

    def _tasks_in(self, path: Path, context: Context) -> object:
        if len(context.files) > limits.INCLUDE_DEPTH:
            raise limits.LimitError(f"its includes nest deeper than the limit of {limits.INCLUDE_DEPTH}")
        self.record.spend_on_include(path)
        self.entered.add(path)
        try:
            tasks = self._load(path, context)
        except ParseError as error:
            self.record.unparsed(error, context.site)
            return None
        if not isinstance(tasks, list | None):
            self.record.unseen(f"{path.name}, which is not a list of tasks", context.site)
        return tasks

    def _load(self, path: Path, context: Context) -> object:
        self.record.refused(ansible_refusals(self.record.files.text(path)), context.site)
        return self.record.files.yaml(path)

    def _roles_named(self, written: object, context: Context) -> list[Path]:
        found = []
        for name in self.texts(written, context):
            if path := is_known(name) and find_role(self.record.files, name, context):
                found.append(path)
            else:
                self.record.unseen(f"the role `{show(name)}`, which is not in the project", context.site)
        return found

    def _include_variables(self, args: dict[str, Any], context: Context) -> None:
        files = self.record.files
        choices = [[path] for path in self.files_named(args.get("file", args.get(FREE_FORM)), "vars", context)]
        for name in filter(is_known, self.texts(args.get("dir"), context)):
            choices.append(
                [path for place in context.position.places("vars") for path in files.yaml_below(place / name)]
            )
        context = context._replace(site=context.site.under((), len(choices) == 1))
        for paths in choices:
            variables = self.variables_in(paths, context)
            scope = context.scope.with_parameters(variables)  # They may refer to one another.
            values = {name: templated(value, scope) for name, value in variables.items()}
            self.set_facts({str(args["name"]): values} if "name" in args else values, self.current(context))


def _with_parameters(context: Context, task: Map, inline: dict[str, Any]) -> Context:
    variables = task["vars"] if isinstance(task.get("vars"), dict) else {}
    # `Context.inheriting` has already tied the others to their outer namesakes.
    given = {**inline, **{name: value for name, value in variables.items() if not refers_to_itself(name, value)}}
    return context._replace(scope=context.scope.with_parameters(anchored(given, context.scope))) if given else context


def _is_unconditional(task: Map, context: Context) -> bool:
    return context.site.certain and not (loop_keyword(task) or context.conditions or context.site.guards)


def _applying(args: dict[str, Any], context: Context) -> Context:
    applied = args.get("apply")
    return context.inheriting(applied)._replace(site=context.site) if isinstance(applied, Map) else context
