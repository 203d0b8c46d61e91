"""The actions that change what later tasks see: facts, included variables, and the end of a play."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from hookcheck.effects.ansible.conditions import verdicts
from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.deferred import UNSET
from hookcheck.effects.ansible.facts import Facts
from hookcheck.effects.ansible.flow import State
from hookcheck.effects.ansible.host_variables import host_variables
from hookcheck.effects.ansible.includes import Includes
from hookcheck.effects.ansible.layers import Layer, combined, either, laid_over
from hookcheck.effects.ansible.modules import Modules
from hookcheck.effects.ansible.other_hosts import ANY_HOSTS, History, hostvars
from hookcheck.effects.ansible.results import Ran
from hookcheck.effects.ansible.scope import Scope, included
from hookcheck.effects.execution import Execution
from hookcheck.effects.inventory.hosts import Inventory, Overlap
from hookcheck.effects.jinja.evaluator import templated
from hookcheck.effects.jinja.values import Guards
from hookcheck.effects.resolver.paths import data_files_below
from hookcheck.model.holes import fill, is_known, show
from hookcheck.syntax.data import Map
from hookcheck.syntax.files import Files
from hookcheck.syntax.tasks import FREE_FORM, Action

_GROUP_OPTIONS = ("groups", "group", "groupname", "key", "parents")
_HOST_OPTIONS = ("name", "host", "hostname", "groups", "group", "groupname")


class Executor(Includes):
    def __init__(self, execution: Execution) -> None:
        super().__init__(execution)
        self.history = History()
        self.pattern = "all"  # Of the play's hosts.
        self.inventories: list[Inventory] = []
        self.inventory_home = Path()  # The directory from which its inventories are sought.
        self.exits: list[State] = []  # In which a host may leave the play early.
        self.standing: Guards = ()  # What must hold for the play not to have ended by now.
        self._facts = Facts(self.flow, self.explorer)
        self._modules = Modules(execution, self.explorer)

    def current(self, context: Context) -> Context:
        scope, facts, exports = context.scope, self.flow.state.facts, self.preloader.exports
        added = self.history.added
        if scope.facts is facts and scope.exports is exports and scope.added is added:
            return context
        files, home, history = self.record.files, self.inventory_home, self.history
        inventory = host_variables(home, self.pattern, history.joined, files)
        others = hostvars(partial(_inventory_scope, home, history, files, scope.merges), facts, history)
        if scope.added is not added or scope.exports is not exports:
            scope = replace(scope, added=added, inventory=inventory, exports=exports)
            scope = self.with_variables_files_read_again(scope)
        scope = replace(scope, facts=facts, exports=exports, added=added, inventory=inventory, hostvars=others)
        return context._replace(scope=scope)

    def settle(self, context: Context) -> None:
        self._facts.summarise(context)

    def perform(self, action: Action, task: Map, context: Context) -> Ran:
        match action.module:
            case "set_fact":
                self._set(self._facts.given_by(action, context), context)
            case "include_vars":
                self._set(self._included_variables(action.args, context), context)
            case "meta":
                self._steer(str(action.args.get(FREE_FORM)), task, context)
            case "fail":
                self._note_exit(task, context)
                self.flow.may_fail()
                self.flow.state = replace(self.flow.state, has_failed=not _is_tolerated(task, context))
            case "add_host" | "group_by":
                self._regroup(action, context)
                return Ran()
            case _:
                if self.standing:
                    context = context._replace(site=context.site.under(self.standing, certain=True))
                return self._modules.run(action, task, context)
        return Ran(changed=False)

    def _set(self, values: Layer, context: Context) -> None:
        if context.facts_for is None:
            self.flow.assign(values)
            return
        targets = self.explorer.texts(context.facts_for, context)
        target = targets[0] if len(targets) == 1 and is_known(targets[0]) else ANY_HOSTS
        if not context.switched_off:
            self.history.add(target, values if context.site.certain else either([values, {}]))
        if self.history.overlap(target, self.pattern, self.inventories) is not Overlap.NONE:
            with self.flow.maybe(context.site.guards):
                self.flow.assign(values)

    def _regroup(self, action: Action, context: Context) -> None:
        args = action.args
        named = [text for option in _GROUP_OPTIONS for text in self.explorer.texts(args.get(option), context)]
        groups = [fill(group.strip(), "*") for text in named for group in text.split(",")]
        given = {}
        if action.module == "add_host":
            groups.append("all")
        if action.module == "add_host" and not context.switched_off:
            scope = context.scope.of_another_host()  # It runs on one host, for all of them.
            given = {name: templated(value, scope) for name, value in args.items() if name not in _HOST_OPTIONS}
        self.history.regroup(["*"] if FREE_FORM in args else groups, given)

    def _included_variables(self, args: Layer, context: Context) -> Layer:
        loader, facts = self.loader, self.flow.state.facts
        choices = [[path] for path in loader.files(args.get("file", args.get(FREE_FORM)), "vars", context)]
        for name in self.explorer.texts(args.get("dir"), context):
            places = (place / name for place in context.position.places("vars") if is_known(name))
            if directory := next(filter(self.record.files.is_dir, places), None):
                paths = data_files_below(self.record.files, directory)
                is_filtered = not args.keys().isdisjoint(("depth", "files_matching", "ignore_files", "extensions"))
                choices += [paths, *([path] for path in paths if is_filtered), *([[]] if is_filtered else [])]
            else:
                self.record.unseen(f"the variables in `{show(name)}`", context.site)
        if not choices:
            return {}
        # The files of a directory replace each other's values, even where mappings are merged.
        layers = [combined([loader.variables([path], context) for path in paths], merges=False) for paths in choices]
        if "name" in args:
            layers = [{name: layer} for name in self.explorer.texts(args["name"], context) for layer in layers]
        merges = context.scope.merges
        if args.get("hash_behaviour") == "merge" and not merges:  # With the present value, wherever that comes from.
            layers = [
                {name: laid_over(value, context.scope.definition(name), merges=True) for name, value in layer.items()}
                for layer in layers
            ]
        return {
            included(name): laid_over(value, facts.get(included(name), UNSET), merges=merges)
            for name, value in either(layers).items()
        }

    def _steer(self, order: str, task: Map, context: Context) -> None:
        if order == "flush_handlers":
            self.flush()
        elif order.startswith("end_"):
            self._note_exit(task, context)
            if order == "end_role":
                self.role_exits.append(self.flow.state)
            elif context.admitted_by and not context.switched_off:
                self.exits.append(self.flow.state)
                self.flow.state = replace(self.flow.state, ended_by=tuple(dict.fromkeys(context.admitted_by)))
            else:
                self.exits += [] if context.switched_off else [self.flow.state]
                self.flow.state = replace(self.flow.state, has_ended=True)

    def _note_exit(self, task: Map, context: Context) -> None:
        if not context.switched_off:
            for result in verdicts(task.get("when"), context._replace(conditions=()), self.explorer).results:
                self.standing += getattr(result.value, "if_false", ())


def _inventory_scope(home: Path, history: History, files: Files, merges: bool, pattern: str) -> Scope:
    return Scope(added=history.added, inventory=host_variables(home, pattern, history.joined, files), merges=merges)


def _is_tolerated(task: Map, context: Context) -> bool:
    """Or a setting decides it, which a user changes to get past."""
    return "failed_when" in task or context.ignores_errors or bool(context.admitted_by)
