"""Service managers, and the buses that they listen on."""

from collections.abc import Sequence

from hookcheck.effects.commands.options import parse
from hookcheck.effects.commands.outcomes import Outcomes, from_verb, unless_help, unseen, words
from hookcheck.effects.commands.power import REBOOT
from hookcheck.effects.commands.processes import pid_of, signal_verb
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Output
from hookcheck.model.holes import is_known

_VERBS = {
    "start": Verb.START,
    "stop": Verb.STOP,
    "force-stop": Verb.STOP,
    "freeze": Verb.STOP,
    "restart": Verb.RESTART,
    "try-restart": Verb.RESTART,
    "condrestart": Verb.RESTART,
    "--full-restart": Verb.RESTART,
    "force-reload": Verb.RESTART,
    "reload-or-restart": Verb.RESTART,
    "try-reload-or-restart": Verb.RESTART,
    "reload-or-try-restart": Verb.RESTART,
    "reload": Verb.RELOAD,
    "kill": Verb.KILL,
    "enable": Verb.ENABLE,
    "reenable": Verb.ENABLE,
    "disable": Verb.DISABLE,
    "mask": Verb.MASK,
}
_WITH_NOW = {Verb.ENABLE: Verb.START, Verb.DISABLE: Verb.STOP, Verb.MASK: Verb.STOP}
_POWER = words("reboot poweroff halt kexec soft-reboot")
POWER_TARGETS = _POWER | words("shutdown runlevel0 runlevel6 ctrl-alt-del")
_SYSTEMCTL_VERBS = _POWER | _VERBS.keys() | words("isolate show status cat is-active is-enabled daemon-reload unmask")
_SYSTEMCTL_VALUED = (
    "-t --type -p --property -P -s --signal -H --host -M --machine -n --lines -o --output --state --root --job-mode "
    "--kill-who --kill-whom --message --when --what --preset-mode --boot-loader-entry --check-inhibitors"
)
_BUS_POWER = words("Reboot PowerOff Halt KExec SoftReboot RebootWithFlags PowerOffWithFlags ScheduleShutdown")
_BUS_VERBS = {
    "Start": Verb.START,
    "Stop": Verb.STOP,
    "Restart": Verb.RESTART,
    "TryRestart": Verb.RESTART,
    "ReloadOrRestart": Verb.RESTART,
    "ReloadOrTryRestart": Verb.RESTART,
    "Reload": Verb.RELOAD,
    "Kill": Verb.KILL,
    "Disable": Verb.DISABLE,
    "Mask": Verb.MASK,
}


def _on_units(verb: Verb, units: Sequence[str]) -> Outcomes:
    for unit in units:
        name, _, kind = unit.rpartition(".")
        if verb in (Verb.START, Verb.RESTART) and kind == "target" and name in POWER_TARGETS:
            yield REBOOT
        else:
            yield Change(verb, Resource.UNIT, unit)


def _systemctl(command: Command) -> Outcomes:
    options = parse(command.args, _SYSTEMCTL_VALUED)
    if not options.operands or options.has("--dry-run", "-h", "--user"):
        return
    action, *units = from_verb(options.operands, _SYSTEMCTL_VERBS)
    if not is_known(action):
        yield unseen(command)
    elif action in _POWER:
        if options.value("--when") not in ("cancel", "show"):
            yield REBOOT
    elif action == "isolate":
        yield from _on_units(Verb.START, [unit if "." in unit else f"{unit}.target" for unit in units])
    elif action == "show" and units and "MainPID" in options.values("-p", "--property", "-P"):
        yield Output(pid_of(units[0].removesuffix(".service")))
    elif action == "kill":
        if signalled := signal_verb(options.value("-s", "--signal")):
            yield from _on_units(signalled, units)
    elif verb := _VERBS.get(action):
        yield from _on_units(verb, units)
        if options.has("--now") and verb in _WITH_NOW:
            yield from _on_units(_WITH_NOW[verb], units)


def _service(command: Command) -> Outcomes:
    """`service NAME ACTION`, and the tools that are called in the same way."""
    operands = [word for word in command.args if word in _VERBS or not word.startswith("-")]
    if len(operands) < 2:
        return
    if operands[1] == "save" and operands[0].endswith(("tables", "-persistent")):
        yield Change(Verb.CHANGE, Resource.FIREWALL, "the saved rules")
    elif verb := _VERBS.get(operands[1]):
        yield Change(verb, Resource.UNIT, operands[0])
    elif not is_known(operands[1]):
        yield unseen(command)


def _supervisor(command: Command) -> Outcomes:
    """`sv ACTION NAME...`, and the tools that are called in the same way."""
    action, *names = parse(command.args, "-c -s -u -p -w").operands or ("",)
    if verb := _VERBS.get("stop" if action == "down" else action):
        yield from _on_units(verb, names)
    elif not is_known(action):
        yield unseen(command)


def _start_stop_daemon(command: Command) -> Outcomes:
    options = parse(command.args, "-n --name -x --exec -p --pidfile -s --signal -R --retry -u --user")
    verb = signal_verb(options.value("-s", "--signal"))
    if verb and options.has("-K", "--stop") and not options.has("-t", "--test"):
        for name in options.values("-n", "--name", "-x", "--exec", "-p", "--pidfile"):
            yield Change(verb, Resource.PROCESS, name.removesuffix(".pid"))


def _runlevel_links(command: Command) -> Outcomes:
    options = parse(command.args, "--level")
    asked = {*options.operands, *(name for name, _ in options.given)}
    names = options.operands[1:2] if command.name == "rc-update" else options.operands[:1]
    if asked & {"disable", "remove", "off", "--del", "del", "delete"}:
        yield from _on_units(Verb.DISABLE, names)
    elif asked & {"enable", "defaults", "on", "--add", "add"}:
        yield from _on_units(Verb.ENABLE, names)
    elif not all(map(is_known, options.operands[1:])):
        yield unseen(command)


def _snap(command: Command) -> Outcomes:
    operands = parse(command.args).operands
    if operands and not is_known(operands[0]):
        yield unseen(command)
    elif operands and operands[0] in ("install", "remove"):
        verb = Verb.CREATE if operands[0] == "install" else Verb.DELETE
        yield from (Change(verb, Resource.PACKAGE, name) for name in operands[1:])
    elif operands and operands[0] in _VERBS:
        # The services of a snap are `SNAP.APP`; microk8s calls its apps `daemon-NAME`.
        names = [name.rpartition(".")[2].removeprefix("daemon-") for name in operands[1:]]
        yield from _on_units(_VERBS[operands[0]], names)


def _bus_call(command: Command) -> Outcomes:
    if not any("freedesktop.systemd1" in word or "freedesktop.login1" in word for word in command.args):
        return
    for index, word in enumerate(command.args):
        method = word.rpartition(".")[2]
        if method in _BUS_POWER:
            yield REBOOT
        elif verb := _BUS_VERBS.get(method.removesuffix("Files").removesuffix("Unit")):
            if "Unit" in method:
                values = [value.rpartition("string:")[2].strip("[]'\"") for value in command.args[index + 1 :]]
                units = [value for value in values if "." in value or not is_known(value)]
            else:
                paths = [path.partition("/systemd1/unit/")[2] for path in command.args]
                units = [path.replace("_2e", ".").replace("_2d", "-") for path in paths if path]
            yield from _on_units(verb, units)


def _stops(unit: str) -> CommandGrammar:
    return lambda _: [Change(Verb.STOP, Resource.UNIT, unit)]


GRAMMARS: dict[str, CommandGrammar] = unless_help(
    {
        **dict.fromkeys(("systemctl", "deb-systemd-invoke", "initctl", "loginctl"), _systemctl),
        **dict.fromkeys(("service", "invoke-rc.d", "rc-service"), _service),
        **dict.fromkeys(("update-rc.d", "chkconfig", "rc-update"), _runlevel_links),
        **dict.fromkeys(("busctl", "dbus-send", "gdbus"), _bus_call),
        **dict.fromkeys(("k3s-killall.sh", "k3s-uninstall.sh", "k3s-agent-uninstall.sh"), _stops("k3s")),
        **dict.fromkeys(("rke2-killall.sh", "rke2-uninstall.sh", "rke2-agent-uninstall.sh"), _stops("rke2")),
        **dict.fromkeys(("supervisorctl", "sv", "monit"), _supervisor),
        "start-stop-daemon": _start_stop_daemon,
        "snap": _snap,
    }
)
