"""Modules that act on services, or on the machine as a whole."""

from collections.abc import Iterator

from hookcheck.effects.commands.power import REBOOT
from hookcheck.effects.commands.services import POWER_TARGETS
from hookcheck.effects.modules.arguments import flag, state, text, undecided
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.grammar import ModuleCall, ModuleGrammar, Outcome

_STATES = {
    "started": Verb.START,
    "running": Verb.START,
    "stopped": Verb.STOP,
    "restarted": Verb.RESTART,
    "reloaded": Verb.RELOAD,
    "killed": Verb.KILL,
}
_MANAGERS = ("service", "systemd", "systemd_service", "sysvinit", "runit", "svc", "supervisorctl", "monit")
_POWER_TARGETS = frozenset(f"{name}.target" for name in POWER_TARGETS)


def _service(call: ModuleCall) -> Iterator[Outcome]:
    if not (unit := text(call, "name", "service", "unit")):
        return
    if (wanted := state(call)) is None:
        yield undecided(call)
    elif unit in _POWER_TARGETS and wanted in ("started", "restarted"):
        yield REBOOT
    elif wanted in _STATES:
        yield Change(_STATES[wanted], Resource.UNIT, unit)
    for argument, on, off in (("enabled", Verb.ENABLE, Verb.DISABLE), ("masked", Verb.MASK, None)):
        if not text(call, argument):
            continue
        if (setting := flag(call, argument)) is None:
            yield undecided(call, argument)
        elif verb := on if setting else off:
            yield Change(verb, Resource.UNIT, unit)


def _reboot(call: ModuleCall) -> Iterator[Outcome]:
    yield REBOOT


GRAMMARS: dict[str, ModuleGrammar] = {**dict.fromkeys(_MANAGERS, _service), "reboot": _reboot, "shutdown": _reboot}
