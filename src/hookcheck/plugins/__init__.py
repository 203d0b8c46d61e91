"""A typed view of what the registered plugins provide."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

import pluggy

from hookcheck import hookspecs
from hookcheck.config.settings import Settings
from hookcheck.drivers.plugin import DEFAULT_CLUSTER
from hookcheck.hookspecs import Format, Reporter
from hookcheck.model.cluster import ClusterSource
from hookcheck.model.errors import PluginError, UsageError, nearest
from hookcheck.model.grammar import CommandGrammar, ModuleGrammar
from hookcheck.model.node import Capability, Driver, capabilities_of
from hookcheck.model.rule import Rule
from hookcheck.model.validator import Validator
from hookcheck.plugins.blame import Part, blaming
from hookcheck.plugins.installed import installed
from hookcheck.plugins.programs import located
from hookcheck.project import Project, read_project
from hookcheck.rulebook import rules_in, vet_directory
from hookcheck.syntax.files import normal

if TYPE_CHECKING:
    from hookcheck.checking import Check
    from hookcheck.model.maintenance import Maintained

__all__ = ["Plugins", "blaming"]

_BUILT_IN = (
    "hookcheck.formats.plugin",
    "hookcheck.effects.plugin",
    "hookcheck.drivers.plugin",
    "hookcheck.report.plugin",
    "hookcheck.run.checks",
    "hookcheck_rules",
)
T = TypeVar("T")


class _RuleDirectory:
    def __init__(self, directory: Path) -> None:
        self.directory = directory

    @hookspecs.hookimpl
    def hookcheck_rules(self) -> list[Rule]:
        # A page is read at once, or its fault would wait for the day on which the rule finds something.
        return [rule for rule in rules_in(self.directory) if rule.page]


class Plugins:
    def __init__(self, manager: pluggy.PluginManager) -> None:
        self._manager = manager

    @classmethod
    def load(cls, extra: Iterable[object] = (), rule_directories: Iterable[Path] = ()) -> Self:
        """The built-in plugins, those installed under the entry point `hookcheck`, `extra`, and rules on disk."""
        manager = pluggy.PluginManager("hookcheck")
        manager.add_hookspecs(hookspecs)
        for name in _BUILT_IN:
            manager.register(import_module(name), name)
        for entry in installed():
            with Part(entry.name, f"loading {entry.value}").running():
                _register(manager, entry.load(), entry.name)
        for plugin in extra:
            name = getattr(plugin, "__name__", type(plugin).__name__)
            with Part(name, "loading").running():
                _register(manager, plugin, None if manager.has_plugin(name) else name)
        for directory in {Path(each).resolve(): Path(each) for each in rule_directories}.values():
            vet_directory(directory)
            manager.register(_RuleDirectory(directory.absolute()), f"{directory}{os.sep}")
        return cls(manager)

    @property
    def rule_directories(self) -> set[Path]:
        return {plugin.directory for plugin in self._manager.get_plugins() if isinstance(plugin, _RuleDirectory)}

    @property
    def built_in_rules(self) -> Path:
        return Path(import_module("hookcheck_rules").__path__[0])

    @property
    def other_analysers(self) -> list[Path | None]:
        """The directory of each plugin of others that has rules or grammars. None for one that is no package."""
        hooks = (getattr(self._manager.hook, f"hookcheck_{name}") for name in ("rules", "commands", "modules"))
        plugins = {each.plugin_name: each.plugin for hook in hooks for each in hook.get_hookimpls()}
        return [_directory_of(plugin) for name, plugin in plugins.items() if name not in _BUILT_IN]

    @cached_property
    def formats(self) -> list[Format]:
        formats: dict[str, Format] = self._unique("hookcheck_formats", "format", lambda item: item.id)
        return sorted(formats.values(), key=lambda item: item.rank)

    @property
    def settings(self) -> dict[str, Settings]:
        return {kind.id: kind.settings for kind in self.formats if kind.settings}

    @property
    def programs(self) -> tuple[str, ...]:
        """Those that a format's loader may run."""
        return tuple(dict.fromkeys(name for kind in self.formats for name in kind.programs))

    def open_project(self, cwd: Path, paths: Sequence[Path] = (), asked_with: Sequence[str] = ()) -> Project:
        """As `Project.open`, but a key that no format defines is refused. `asked_with` are the names after `--with`."""
        config, files = read_project(cwd, paths, self.settings)
        return Project(
            normal(cwd), config, files, {name: located(name) for name in self.programs if name in asked_with}
        )

    @cached_property
    def rules(self) -> Mapping[str, Rule]:
        return self._unique("hookcheck_rules", "rule", lambda item: item.id)

    @cached_property
    def commands(self) -> Mapping[str, CommandGrammar]:
        return self._merged("hookcheck_commands")

    @cached_property
    def modules(self) -> Mapping[str, ModuleGrammar]:
        return self._merged("hookcheck_modules")

    @cached_property
    def drivers(self) -> Mapping[str, Driver]:
        return self._unique("hookcheck_drivers", "driver", lambda item: item.name)

    @cached_property
    def cluster_sources(self) -> Mapping[str, ClusterSource]:
        return self._unique("hookcheck_clusters", "cluster source", lambda item: item.name)

    @property
    def maintained(self) -> "Mapping[str, Maintained]":
        """A driver stands for the cluster source of its name."""
        from hookcheck.model.maintenance import Maintained

        providers = [*self.cluster_sources.items(), *self.drivers.items()]
        found = {name: provider for name, provider in providers if isinstance(provider, Maintained)}
        return dict(sorted(found.items()))

    @cached_property
    def checks(self) -> "list[Check]":
        """In the order of registration, which is that of their items."""
        return list(self._in_order("hookcheck_checks", "check", lambda item: item.name).values())

    @cached_property
    def validators(self) -> list[Validator]:
        return list(self._in_order("hookcheck_validators", "validator", lambda item: item.name).values())

    def rule(self, name: str) -> Rule:
        return _pick(self.rules, name, "rule")

    def driver(self, name: str) -> Driver:
        return _pick(self.drivers, name, "driver")

    def cluster_source(self, driver: Driver, name: str | None = None) -> ClusterSource:
        """What provides the cluster for the nodes of `driver`."""
        if Capability.CLUSTER_NODES not in capabilities_of(driver):
            return _pick(self.cluster_sources, DEFAULT_CLUSTER if name is None else name, "cluster source")
        if name not in (None, driver.name):
            raise UsageError(f"the {driver.name} driver has a cluster of its own", "Leave out --hookcheck-cluster.")
        return cast(ClusterSource, driver)

    def reporter(self, name: str) -> Reporter:
        reporters: dict[str, Reporter] = self._unique("hookcheck_reporters", "report format", lambda item: item.id)
        return _pick(reporters, name, "report format")

    def _answers(self, hook: str, collect: Callable[[Any], T]) -> Iterator[tuple[str, T]]:
        """One plugin at a time, in order of registration, so that one that raises can be named."""
        for implementation in getattr(self._manager.hook, hook).get_hookimpls():
            plugin = implementation.plugin_name
            with Part(plugin, hook).running():
                answer = implementation.function()
                answer = () if answer is None else answer
                collected = collect(answer if plugin in _BUILT_IN else self._guarded(plugin, hook, answer))
            yield plugin, collected

    def _guarded(self, plugin: str, hook: str, answer: object) -> Any:
        from hookcheck.plugins.guards import PluginGuard

        return getattr(PluginGuard(plugin, lambda: self.rules), hook.removeprefix("hookcheck_"))(answer)

    def _merged(self, hook: str) -> dict[str, Any]:
        return {name: grammar for _, table in self._answers(hook, dict) for name, grammar in table.items()}

    def _unique(self, hook: str, noun: str, key: Callable[[Any], str]) -> dict[str, Any]:
        return dict(sorted(self._in_order(hook, noun, key).items()))

    def _in_order(self, hook: str, noun: str, key: Callable[[Any], str]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for plugin, items in self._answers(hook, lambda items: [(key(item), item) for item in items]):
            for name, item in items:
                if name in found:
                    raise PluginError(f"plugin {plugin} defines the {noun} {name} again.", "Give it another name.")
                found[name] = item
        return found


def _directory_of(plugin: object) -> Path | None:
    if isinstance(plugin, _RuleDirectory):
        return plugin.directory
    if not isinstance(plugin, ModuleType):  # An object may have been given anything.
        return None
    places = list(getattr(sys.modules.get(plugin.__name__.partition(".")[0]), "__path__", ()))
    return Path(places[0]) if len(places) == 1 else None


def _register(manager: pluggy.PluginManager, plugin: object, name: str | None) -> None:
    manager.register(plugin, name)
    manager.check_pending()
    marked = {hook.name for hook in manager.get_hookcallers(plugin) or ()}
    for hook in vars(manager.hook):
        if hook not in marked and callable(getattr(plugin, hook, None)):
            raise PluginError(f"{hook} would never be called.", "Mark it with @hookcheck.api.hookimpl.")


def _pick(known: Mapping[str, T], name: str, noun: str) -> T:
    if name not in known:
        close = nearest(name, known)
        choices = f"Choose from: {', '.join(known)}." if len(known) < 12 else f"`hookcheck {noun}s` lists them."
        raise UsageError(f"There is no {noun} `{name}`.", f"Did you mean `{close}`?" if close else choices)
    return known[name]
