"""A task's arguments, with its variables filled in."""

from collections.abc import Iterator, Mapping
from typing import Any

from hookcheck.effects.ansible.context import K8S_GROUP, Context
from hookcheck.effects.ansible.scope import OMIT
from hookcheck.effects.jinja.evaluator import Evaluator, templated
from hookcheck.model.holes import Hole
from hookcheck.syntax.tasks import COMMANDS, FREE_FORM, Action

# Modules that are one under two names, and those that an action hands its work to.
_SAME_DEFAULTS = {
    "systemd": ("systemd_service",),
    "systemd_service": ("systemd",),
    "service": ("sysvinit", "systemd", "systemd_service"),
    "package": ("yum", "dnf", "apt"),
}
# Short ones that rules judge. Each further variable that is read may multiply a task's worlds.
_FOR_RULES = frozenset(
    """
    path dest destfile name key state mode directory_mode owner group follow recurse force remote_src enabled masked
    creates removes chdir marker regexp regex section option persistent sysctl_file sysctl_set upgrade only_upgrade
    update_only exclude selection pkg package service unit
    """.split()  # noqa: SIM905
)
_FOR_RULES_OF = {"file": ("src",), "sysctl": ("value", "val"), "ini_file": ("value",), "lineinfile": ("line",)}


def _defaults(action: Action, context: Context) -> list[object]:
    """From the lowest precedence up."""
    group = (K8S_GROUP,) if action.module.startswith("k8s") else ()
    names = (*group, *_SAME_DEFAULTS.get(action.module, ()), action.module)
    return [context.module_defaults[name] for name in names if name in context.module_defaults]


class Arguments(Mapping[str, object]):
    """Templated only when they are read, as most have no bearing on what a task does."""

    def __init__(self, action: Action, context: Context, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        written: dict[str, Any] = {}
        self.deferred: dict[str, object] = {}
        self._defaults: dict[str, object] = {}
        for given in (*_defaults(action, context), action.args):
            self._defaults = dict(self.deferred)
            if isinstance(given, dict):
                written |= given
                self.deferred |= {str(name): templated(value, context.scope) for name, value in given.items()}
            elif isinstance(whole := evaluator.force(templated(given, context.scope)), dict):
                self.deferred |= whole
        self.written = written
        if FREE_FORM in written and action.module not in COMMANDS:
            whole = evaluator.force(self.deferred[FREE_FORM])
            self.deferred |= whole if isinstance(whole, dict) else {}

    def __getitem__(self, name: str) -> object:
        value = self._evaluator.data(self.deferred[name])
        if value == OMIT and name in self._defaults:
            value = self._evaluator.data(self._defaults[name])
        return None if value == OMIT else value

    def get(self, name: str, default: Any = None) -> Any:
        """Most aliases are absent, and `Mapping.get` raises an exception for each."""
        return self[name] if name in self.deferred else default

    def __contains__(self, name: object) -> bool:
        return name in self.deferred

    def __iter__(self) -> Iterator[str]:
        return iter(self.deferred)

    def __len__(self) -> int:
        return len(self.deferred)

    def for_rules(self, module: str) -> dict[str, object]:
        """Those that are given. One with a template is a hole, unless rules need its value."""
        found: dict[str, object] = {}
        for name in self.deferred:
            if name in _FOR_RULES or name in _FOR_RULES_OF.get(module, ()):
                found[name] = self[name]
            elif name in self.written:
                text = str(self.written[name])
                found[name] = Hole.UNKNOWN.named(name) if "{{" in text or "{%" in text else self.written[name]
        return {name: value for name, value in found.items() if value is not None}

    def is_literal(self, text: str) -> bool:
        """Whether the task spells out `text`, so that no variable can make it anything else."""
        return any(text in str(value) and "{{" not in str(value) for value in self.written.values())

    def text(self, *names: str) -> str:
        return next((self._evaluator.text(value) for name in names if (value := self.get(name)) is not None), "")
