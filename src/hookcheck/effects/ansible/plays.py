"""The ways in: a playbook, a role on its own, or a task file."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.handlers import Handlers
from hookcheck.effects.ansible.includes import Includes
from hookcheck.effects.ansible.scope import Scope
from hookcheck.effects.ansible.search import entry_files, find_files
from hookcheck.effects.execution import Execution
from hookcheck.effects.jinja.schemas import Shape
from hookcheck.effects.record import Site
from hookcheck.model.bundle import Playbook, Role, Schema, TaskFile
from hookcheck.syntax.data import Map, listed, mappings
from hookcheck.syntax.tasks import FREE_FORM, key_values, short_name


def enter(code: Playbook | Role | TaskFile, execution: Execution, site: Site) -> None:
    plays = _Plays(execution)
    if isinstance(code, Role):
        directory = next((parent.parent for parent in code.path.parents if parent.name == "roles"), code.path)
        context = plays.role(code.path, plays.start(Context(site, Scope(open_defaults=True), directory)), {})
        plays.finish(code.reachable, context)
        return
    context = Context(site, Scope(bound=_values(code.variables)), code.path.parent)
    if isinstance(code, TaskFile):
        # A platform that passes variables brings its own play, which names no collections.
        context = context._replace(collections=() if code.variables else None, unsearched=code.unsearched)
        plays.finish([code.path], plays.start(context, home=code.inventory))
    else:
        plays.finish(code.reachable, plays.playbook(code.path, context))


def _values(variables: Mapping[str, object]) -> dict[str, object]:
    return {
        name: Shape(name, (value.document,), value.document) if isinstance(value, Schema) else value
        for name, value in variables.items()
    }


class _Plays(Includes):
    def playbook(self, path: Path, outer: Context) -> Context:
        """Returns the context of its last play."""
        context = last = outer._replace(playbook_directory=path.parent, files=(*outer.files, path))
        for play in mappings(self._tasks_in(path, outer)):
            imported = next((key for key in play if short_name(str(key)) in ("import_playbook", "include")), None)
            if imported is None:
                last = self._play(play, context)
            elif inside := self.admitted(play.get("when"), self.current(context).inheriting(play)):
                parameters = key_values(str(play[imported]))
                name = parameters.pop(FREE_FORM, "")
                inside = inside._replace(scope=inside.scope.with_variables(parameters))
                for other in self.files_named(name, "playbooks", inside):
                    if other not in context.files:
                        self.playbook(other, inside.through(f"imports {other.name}"))
                    else:
                        message = f"{other.name} imports itself, so it never ends"
                        self.record.problem("limit-exceeded", message, inside.site)
        return last

    def start(self, context: Context, hosts: object = None, home: Path | None = None) -> Context:
        """Begins a play. Facts are all that it keeps from earlier ones."""
        self.handlers, self.standing = Handlers(), ()
        self.role_defaults, self.role_variables, self.roles_run = {}, {}, set()
        directory = context.playbook_directory
        group_vars = (home or directory) / "group_vars"
        files, groups = self.record.files, re.findall(r"(?<![!\w-])[\w-]+", str(hosts or "all"))
        if "all" in groups:  # Any group's values may then apply, where `all` gives none.
            groups = [*(path.stem for path in files.children(group_vars)), "all"]
        else:
            groups.insert(0, "all")
        sources = [path for group in groups for path in entry_files(files, group_vars, group)]
        inventory = self.variables_in(sources, context)
        scope = context.scope.binding({"playbook_dir": str(directory)})
        scope = replace(scope, written=(*scope.written, self.role_variables), inventory=(inventory,))
        return context._replace(scope=replace(scope, defaults=(self.role_defaults,)))

    def finish(self, reachable: Iterable[Path], context: Context) -> None:
        for path in reachable:
            is_handler_file = any(path in handler.context.files[-1:] for handler in self.handlers.defined)
            if is_handler_file or path not in self.entered:
                self.task_file(path, context._replace(files=()))
        self.flush()

    def _play(self, play: Map, outer: Context) -> Context:
        context = self.start(outer, play.get("hosts")).inheriting(play)
        for entry in listed(play.get("vars_files")):
            names = [name for choice in listed(entry) for name in self.texts(choice, context)]
            found = [
                path for name in names for path in find_files(self.record.files, name, context.position.places("vars"))
            ]
            if not found:
                self.record.unseen(f"the variables in `{listed(entry)[0] if entry else ''}`", context.site)
            context = context._replace(scope=context.scope.with_variables(self.variables_in(found[:1], context)))
        self.define_handlers(play.get("handlers"), context)
        self.run(play.get("pre_tasks"), context)
        for role in listed(play.get("roles")):
            self.listed_role(role, context)
        for section in ("tasks", "post_tasks"):
            self.run(play.get(section), context)
            self.flush()
        return context
