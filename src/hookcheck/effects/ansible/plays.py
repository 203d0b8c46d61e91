"""The ways in: a playbook, a role on its own, or a task file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from hookcheck.effects.ansible.context import Context, anchored
from hookcheck.effects.ansible.executor import Executor
from hookcheck.effects.ansible.flow import State
from hookcheck.effects.ansible.host_variables import inventories_for
from hookcheck.effects.ansible.layers import Layer, either
from hookcheck.effects.ansible.other_hosts import ANY_HOSTS
from hookcheck.effects.ansible.roles import invoked
from hookcheck.effects.ansible.scope import Exports, Scope
from hookcheck.effects.execution import Execution
from hookcheck.effects.jinja.schemas import Shape
from hookcheck.effects.jinja.values import unknown
from hookcheck.effects.record import Site
from hookcheck.effects.resolver import playbook_directory_for, role_entry
from hookcheck.model.bundle import Playbook, Role, Schema, TaskFile
from hookcheck.model.holes import is_known
from hookcheck.syntax.data import Map, listed, mappings
from hookcheck.syntax.files import as_on_linux

Imports = tuple[Map, ...]  # The `import_playbook` entries that lead to a play, outermost first.


def enter(code: Playbook | Role | TaskFile, execution: Execution, site: Site) -> None:
    plays = _Plays(execution)
    if isinstance(code, Role):
        directory = playbook_directory_for(code.path)
        context = plays.lone_role(code.path, plays.start(Context(site, Scope(open_defaults=True), directory), "all"))
        plays.finish(code.reachable, context)
        return
    context = Context(site, Scope(bound=_values(code.variables)), code.path.parent)
    if isinstance(code, TaskFile):
        # A platform that passes variables brings its own play, which names no collections.
        context = context._replace(collections=() if code.variables else None, unsearched=code.unsearched)
        plays.finish([code.path], plays.start(context, "all", code.inventory))
    else:
        plays.finish(code.reachable, plays.playbook(code.path, context, ()))


def _values(variables: Mapping[str, object]) -> dict[str, object]:
    return {
        name: Shape(name, (value.document,), value.document) if isinstance(value, Schema) else value
        for name, value in variables.items()
    }


class _Plays(Executor):
    def __init__(self, execution: Execution) -> None:
        super().__init__(execution)
        self._files_at_start: tuple[Map, Context] | None = None  # The play, and its context before its `vars_files`.

    def with_variables_files_read_again(self, scope: Scope) -> Scope:
        if not self._files_at_start or "{{" not in str(self._files_at_start[0].get("vars_files")):
            return scope
        play, start = self._files_at_start
        defaults = Exports(defaults=scope.exports.defaults)
        known = replace(start.scope, added=scope.added, inventory=scope.inventory)
        start = start._replace(scope=replace(known, exports=defaults, role_defaults=scope.role_defaults))
        return replace(scope, settings=self._with_variables_files(play, start).scope.settings)

    def playbook(self, path: Path, outer: Context, imports: Imports) -> Context:
        """Returns the context of its last play."""
        context = last = outer._replace(playbook_directory=path.parent, files=(*outer.files, path))
        self.entered.add(path)
        for entry in mappings(self.loader.tasks(path, outer)):
            if "hosts" in entry or not (include := self.action_of(entry)[1]):
                last = self._play(entry, context, imports)
                continue
            scope = context.scope.binding({"playbook_dir": as_on_linux(path.parent)})
            scope = scope.with_settings(_variables_of(entry, scope)).with_settings(include.parameters)
            inside = context._replace(site=context.site._replace(span=entry.span), scope=scope)
            inside = inside.tagged(entry)
            for other in self.loader.files(include.target, "playbooks", inside):
                if other not in context.files:
                    self.playbook(other, inside.through(f"imports {other.name}"), (*imports, entry))
                else:
                    message = f"{other.name} imports itself, so it never ends"
                    self.record.problem("limit-exceeded", message, inside.site)
        return last

    def lone_role(self, path: Path, outer: Context) -> Context:
        """Returns the context inside it."""
        role = self.roles.at(self.loader.resolver.role_at(path), role_entry(path.name), outer)
        context = invoked(role, outer, {}, {})
        self.preloader.role(role, context, is_public=True)
        self.role(role, None, self.current(context))
        return context

    def start(self, context: Context, pattern: str, home: Path | None = None) -> Context:
        """Begins a play. All that it keeps from earlier ones is the facts of its own hosts."""
        directory = context.playbook_directory
        merges = self.loader.resolver.config(home or directory).merges_mappings
        self.preloader.clear()
        self._files_at_start = None
        self.pattern, self.standing, self.exits, self.roles_run = pattern, (), [], {}
        self.inventories = inventories_for(home or directory, self.record, context.site)
        self.flow.state = State(self.history.of(pattern, self.inventories))
        self.inventory_home = home or directory
        scope = replace(context.scope.binding({"playbook_dir": as_on_linux(directory)}), merges=merges)
        return self.current(context._replace(scope=scope))

    def finish(self, reachable: Iterable[Path], context: Context) -> None:
        for path in reachable:
            is_handler_file = any(path in handler.context.files[-1:] for handler in self.handlers.defined)
            if is_handler_file or path not in self.entered:
                self.flush()
                self.flow.state = State(self.flow.state.facts)
                selectors = context.selectors | {f"entry: {path}"}  # Nothing says that it runs with the rest.
                self.task_file(path, context._replace(files=(), selectors=selectors), is_loaded=False)
        self.flush()

    def _play(self, play: Map, outer: Context, imports: Imports) -> Context:
        own = _variables_of(play, outer.scope)
        # The `vars` of an import beat those of the play, and the outermost import has the last word.
        settings = (*reversed(outer.scope.settings), own)
        outer = outer.inheriting(play)._replace(scope=replace(outer.scope, settings=settings))
        context = self.start(outer, _pattern(play.get("hosts")))
        self._files_at_start = (play, context)
        context = self._with_variables_files(play, context)
        self.preloader.play(play, context)
        mark, added = self.flow.mark(), self.history.added
        self._inside((*imports, play), play, self.current(context))
        last = self.flow.state
        self.flow.join([(replace(state, has_ended=False), ()) for state in (last, *self.exits)], mark)
        facts = self.flow.state.facts
        pattern = self.pattern if added is self.history.added else self.history.after_regrouping(self.pattern)
        self.history.add(pattern, {name: facts[name] for name in self.flow.assigned_since(mark) if name in facts})
        return context

    def _inside(self, wrappers: Sequence[Map], play: Map, context: Context) -> None:
        """Runs a play under the `when` and `tags` of the imports that lead to it, and under its own."""
        if wrappers:
            self.for_each_task(wrappers[0], context, partial(self._inside, wrappers[1:], play))
            return
        self.run(play.get("pre_tasks"), context)
        self.flush()
        for entry in listed(play.get("roles")):
            self.listed_role(entry, context)
        for section in ("tasks", "post_tasks"):
            self.run(play.get(section), context)
            self.flush()

    def _with_variables_files(self, play: Map, context: Context) -> Context:
        for entry in listed(play.get("vars_files")):
            context = context._replace(scope=context.scope.with_settings(self._variables_file(entry, context)))
        return context

    def _variables_file(self, entry: object, context: Context) -> Layer:
        """An entry may list several names, of which the first that exists is read."""
        options: list[Path] = []
        for written in listed(entry):
            names = self.explorer.texts(written, context)
            found = [self.loader.resolver.find(name, "vars", context.position) for name in names]
            options += (path for paths in found for path in paths)
            if all(found) and all(map(is_known, names)):
                break
        if not options:
            self.record.unseen(f"the variables in `{listed(entry)[0] if entry else ''}`", context.site)
        return either([self.loader.variables([path], context) for path in dict.fromkeys(options)] or [{}])


def _pattern(hosts: object) -> str:
    terms = [str(term) for term in listed(hosts)] or ["all"]
    return ANY_HOSTS if any("{{" in term for term in terms) else ",".join(terms)


def _variables_of(entry: Map, outer: Scope) -> Layer:
    variables = {name: value for layer in mappings(listed(entry.get("vars"))) for name, value in layer.items()}
    prompted = {prompt.get("name"): unknown(str(prompt.get("name"))) for prompt in mappings(entry.get("vars_prompt"))}
    return {**anchored(variables, outer), **prompted}
