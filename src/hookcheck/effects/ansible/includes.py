"""Whatever enters other files of tasks: includes, imports and roles."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from hookcheck.effects.ansible.conditions import PERHAPS, InheritedWhen
from hookcheck.effects.ansible.context import Context, anchored, may_be_true
from hookcheck.effects.ansible.deferred import Tentative
from hookcheck.effects.ansible.flow import State
from hookcheck.effects.ansible.layers import Layer
from hookcheck.effects.ansible.loader import Loader
from hookcheck.effects.ansible.loops import loop_keyword
from hookcheck.effects.ansible.preload import Preloader
from hookcheck.effects.ansible.roles import LoadedRole, Roles, invoked
from hookcheck.effects.ansible.scope import Scope
from hookcheck.effects.ansible.tasks import Tasks
from hookcheck.effects.execution import Execution
from hookcheck.effects.jinja.evaluator import templated
from hookcheck.effects.resolver import Include, role_entry
from hookcheck.syntax.data import Map, span_of

_EXACT_ROUNDS = 4  # Of a file that includes itself. One more round then stands for all the later ones.


class Includes(Tasks):
    def __init__(self, execution: Execution) -> None:
        super().__init__(execution)
        self.loader = Loader(self.record, self.explorer)
        self.roles = Roles(self.loader, self.explorer)
        self.preloader = Preloader(self.loader, self.roles, self.explorer, self.action_of, self.handlers)
        self.entered: set[Path] = set()
        self.roles_run: dict[Hashable, bool] = {}  # And whether that is certain.
        self._repeating: set[Path] = set()  # The roles that lead to one whose tasks run each time that it is entered.
        self.role_exits: list[State] = []  # In which `meta: end_role` may leave the role at hand.

    @abstractmethod
    def with_variables_files_read_again(self, scope: Scope) -> Scope:
        """The name of a `vars_files` entry may depend on host variables and role defaults, which have changed."""

    def include(self, include: Include, task: Map, outer: Context, items: Layer) -> None:
        context = _with_arguments(include, outer, items)
        if include.kind == "role":
            roles = self.roles.named(include, outer)
            self._one_of([partial(self._included_role, role, include, task) for role in roles], context)
        elif include.kind == "tasks":
            paths = self.loader.files(include.target, include.search, outer)
            self._one_of([partial(self._included_file, path, include, task) for path in paths], context)
        elif not context.is_dormant:
            self.record.unseen("a playbook that is imported among tasks", context.site)

    def task_file(self, path: Path, outer: Context, *, is_loaded: bool = True) -> None:
        tasks = self.loader.tasks(path, outer)
        context = outer._replace(files=(*outer.files, path))
        if not context.is_dormant and not context.switched_off:
            self.entered.add(path)
        if not is_loaded:
            self.preloader.tasks(tasks, context)
        self.run(tasks, context)

    def listed_role(self, entry: object, outer: Context) -> None:
        """An entry of a play's `roles` or of a role's `dependencies`."""
        if self.flow.state.has_ended:
            return
        keywords = entry if isinstance(entry, Map) else {}
        context = self.current(outer)._replace(site=outer.site._replace(span=span_of(entry, outer.site.span)))
        if isinstance(entry, Map):
            context = context.inheriting(entry)._replace(scope=context.scope)
        include = role_entry(entry)
        for role in self.roles.named(include, context):
            if role.meta not in context.files:
                inside = invoked(role, context.through(f"runs the role {role.path.name}"), keywords, include.parameters)
                identity = (
                    role.path,
                    repr((include.parameters, [keywords.get(key) for key in ("vars", "when", "tags")])),
                )
                self.for_each_task(keywords, inside, partial(self.role, role, None if role.may_repeat else identity))

    def role(self, role: LoadedRole, identity: Hashable, context: Context) -> None:
        """`context` is the one inside the role. Of roles with the same `identity`, a play runs only the first."""
        if not context.is_dormant:
            self.roles.check(role, context)
        has_run = self.roles_run.get(identity) if identity else None
        if identity is None:
            self._repeating.update(context.roles[:-1])
        if has_run and role.path not in self._repeating:
            return
        context = context._replace(has_role_run=bool(has_run))
        for entry in role.dependencies:
            self.listed_role(entry, context._replace(files=(*context.files, *filter(None, [role.meta]))))
        runs = self.certain_runs
        if has_run is not False:
            self._role_tasks(role, context)
        else:  # Its tasks may all have been skipped the first time.
            with self.flow.maybe(context.site.guards):
                self._role_tasks(role, PERHAPS.applied_to(context))
        if identity and not has_run and not context.switched_off and not (context.is_dormant and has_run is None):
            self.roles_run[identity] = self.certain_runs > runs

    def _role_tasks(self, role: LoadedRole, context: Context) -> None:
        branches = [partial(self._round_of, path, None) for path in role.tasks]
        outer_exits, self.role_exits, mark = self.role_exits, [], self.flow.mark()
        for alternatives in [branches] if role.has_alternative_tasks else [[branch] for branch in branches]:
            self._one_of(alternatives, context)
        if self.role_exits:
            self.flow.join([(state, ()) for state in (self.flow.state, *self.role_exits)], mark)
        self.role_exits = outer_exits

    def _one_of(self, branches: Sequence[Callable[[Context], None]], context: Context) -> None:
        if len(branches) <= 1:
            for branch in branches:
                branch(context)
            return
        start, mark, outcomes = self.flow.state, self.flow.mark(), []
        for branch in branches:
            self.flow.state = start
            branch(PERHAPS.applied_to(context))
            outcomes.append((self.flow.state, ()))
        self.flow.join(outcomes, mark)

    def _included_role(self, role: LoadedRole, include: Include, task: Map, outer: Context) -> None:
        context = invoked(role, outer.through(f"runs the role {role.path.name}"), task, {})
        if not include.is_static:
            self.preloader.role(role, context, is_public=may_be_true(include.options.get("public", False)))
        identity = None if include.options.get("allow_duplicates", True) is True else role.path
        if identity in self.roles_run:  # Which includes count as one depends on the series, so it may run again.
            self.roles_run[identity] = False
        context = context._replace(scope=self.with_variables_files_read_again(context.scope))
        self.role(role, identity, self.current(context))

    def _included_file(self, path: Path, include: Include, task: Map, context: Context) -> None:
        if path in context.files and _is_unconditional(task, context) and "{{" not in str(include.options):
            if not context.is_dormant:
                message = f"{path.name} includes itself with no condition, so it never ends"
                self.record.problem("limit-exceeded", message, context.site)
        else:
            self._round_of(path, include, context.through(f"includes {path.name}"))

    def _round_of(self, path: Path, include: Include | None, context: Context) -> None:
        rounds, is_loaded = context.files.count(path), include is None or include.is_static
        if not rounds or (rounds < _EXACT_ROUNDS and context.site.certain and not context.scope.items):
            if not (rounds and context.is_dormant):
                self.task_file(path, context, is_loaded=is_loaded)
        elif not context.is_last_round and not context.is_dormant:
            self.task_file(path, _as_any_later_round(context), is_loaded=is_loaded)


def _as_any_later_round(context: Context) -> Context:
    """The parameters that count the rounds no longer decide anything."""
    scope = context.scope
    latest = scope.parameters[0] if scope.parameters else {}
    loose = {name: Tentative(templated(value, scope)) for name, value in latest.items()}
    scope = replace(scope, parameters=(loose, *scope.parameters))
    return PERHAPS.applied_to(context)._replace(scope=scope, repeats=True, is_last_round=True)


def _with_arguments(include: Include, context: Context, items: Layer) -> Context:
    """Adds the parameters that are not the task's `vars`, and the keywords under `apply`."""
    scope = context.scope
    if include.parameters:
        scope = scope.with_parameters(anchored(include.parameters, scope), items)
    if include.kind == "role":
        for parameters in reversed(scope.role_parameters):  # Those of the role that includes it beat all of these.
            scope = scope.with_parameters(parameters, items)
    context = context._replace(scope=scope)
    if not isinstance(applied := include.options.get("apply"), Map):
        return context
    inside = context.inheriting(applied)
    inside = inside._replace(site=inside.site._replace(span=context.site.span))
    if "when" not in applied:
        return inside
    inherited = InheritedWhen(applied["when"], scope, None, is_applied=False)
    return inside._replace(inherited_when=(*inside.inherited_when, inherited))


def _is_unconditional(task: Map, context: Context) -> bool:
    is_tested = "when" in task or context.inherited_when or context.conditions or context.admitted_by
    return context.site.certain and not (is_tested or loop_keyword(task) or context.site.guards)
