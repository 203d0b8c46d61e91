"""A typed view of what the registered plugins provide."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Self, TypeVar

import pluggy

from hookcheck import hookspecs
from hookcheck.hookspecs import Format, Reporter
from hookcheck.model.errors import HookcheckError, PluginError, UsageError, nearest
from hookcheck.model.grammar import CommandGrammar, ModuleGrammar
from hookcheck.model.node import Driver
from hookcheck.model.rule import Rule
from hookcheck.rulebook import rules_in, vet_directory

_BUILT_IN = (
    "hookcheck.formats.plugin",
    "hookcheck.effects.plugin",
    "hookcheck.drivers.plugin",
    "hookcheck.report.plugin",
    "hookcheck_rules",
)
T = TypeVar("T")


@contextmanager
def blaming(culprit: str) -> Iterator[None]:
    """Turns a crash into an error that says whose it is."""
    try:
        yield
    except HookcheckError:
        raise
    except Exception as error:
        raise PluginError(
            f"{culprit} failed: {type(error).__name__}: {error}",
            "This is a fault in hookcheck or in a plugin. Run again with --traceback and report it.",
        ) from error


class _RuleDirectory:
    def __init__(self, directory: Path) -> None:
        self._directory = directory

    @hookspecs.hookimpl
    def hookcheck_rules(self) -> list[Rule]:
        return rules_in(self._directory)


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
        for entry in sorted(entry_points(group="hookcheck"), key=lambda entry: entry.name):
            with blaming(f"plugin {entry.name}"):
                manager.register(entry.load(), entry.name)
                manager.check_pending()
        for plugin in extra:
            manager.register(plugin)
        for directory in {Path(each).resolve(): Path(each) for each in rule_directories}.values():
            vet_directory(directory)
            manager.register(_RuleDirectory(directory.absolute()), str(directory))
        return cls(manager)

    @cached_property
    def formats(self) -> list[Format]:
        formats: dict[str, Format] = self._unique("hookcheck_formats", "format", lambda item: item.id)
        return sorted(formats.values(), key=lambda item: item.rank)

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

    def rule(self, name: str) -> Rule:
        return _pick(self.rules, name, "rule")

    def driver(self, name: str) -> Driver:
        return _pick(self.drivers, name, "driver")

    def reporter(self, name: str) -> Reporter:
        reporters: dict[str, Reporter] = self._unique("hookcheck_reporters", "report format", lambda item: item.id)
        return _pick(reporters, name, "report format")

    def _answers(self, hook: str, collect: Callable[[Any], T]) -> Iterator[tuple[str, T]]:
        """One plugin at a time, in order of registration, so that one that raises can be named."""
        for implementation in getattr(self._manager.hook, hook).get_hookimpls():
            with blaming(f"plugin {implementation.plugin_name}"):
                answer = collect(implementation.function() or ())
            yield implementation.plugin_name, answer

    def _merged(self, hook: str) -> dict[str, Any]:
        return {name: grammar for _, table in self._answers(hook, dict) for name, grammar in table.items()}

    def _unique(self, hook: str, noun: str, key: Callable[[Any], str]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for plugin, items in self._answers(hook, lambda items: [(key(item), item) for item in items]):
            for name, item in items:
                if name in found:
                    raise PluginError(f"plugin {plugin} defines the {noun} {name} again.", "Give it another name.")
                found[name] = item
        return dict(sorted(found.items()))


def _pick(known: Mapping[str, T], name: str, noun: str) -> T:
    if name not in known:
        close = nearest(name, known)
        choices = f"Choose from: {', '.join(known)}." if len(known) < 12 else f"`hookcheck {noun}s` lists them."
        raise UsageError(f"There is no {noun} `{name}`.", f"Did you mean `{close}`?" if close else choices)
    return known[name]
