"""Service managers, and the buses that they listen on."""

from collections.abc import Sequence

from hookcheck.effects.commands.options import Options, Style, Syntax, pflag
from hookcheck.effects.commands.outcomes import Outcomes, from_verb, unless_help, unread, unseen, words
from hookcheck.effects.commands.packages import on_packages
from hookcheck.effects.commands.power import REBOOT, RESCUE
from hookcheck.effects.commands.processes import pid_of, signal_verb
from hookcheck.effects.commands.readings import Judge, UnknownSubcommandError, parsed_by, unknown_subcommand
from hookcheck.effects.commands.subcommands import subcommands
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Output
from hookcheck.model.holes import is_known, show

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
    "condreload": Verb.RELOAD,
    "condstop": Verb.STOP,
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
_POWER = words(
    "reboot poweroff halt kexec soft-reboot exit suspend hibernate hybrid-sleep suspend-then-hibernate sleep"
)
POWER_TARGETS = _POWER | words("shutdown runlevel0 runlevel6 ctrl-alt-del")
_POWER_SERVICES = frozenset(f"systemd-{name}" for name in _POWER)
_RESCUE_TARGETS = ("rescue.target", "emergency.target", "runlevel1.target")
_USUAL_TARGETS = words("default multi-user graphical runlevel2 runlevel3 runlevel4 runlevel5")
# These interrupt nothing. Some are loginctl's and initctl's.
_QUIET = words(
    """
    show status cat help is-active is-enabled is-failed is-system-running daemon-reload daemon-reexec unmask
    reset-failed get-default set-default set-property edit revert link preset preset-all add-wants add-requires thaw
    clean cancel bind set-environment unset-environment import-environment show-environment log-level log-target
    service-log-level default enable-linger disable-linger show-user show-session user-status session-status
    reload-configuration list version
    """
)
_SYSTEMCTL_VERBS = _POWER | _VERBS.keys() | _QUIET | words("isolate rescue emergency")
_SYSTEMCTL = Syntax(
    """
    -t --type -p --property -P -s --signal -H --host -M --machine -n --lines -o --output --state --root --job-mode
    --image --kill-who --kill-whom --kill-value --message --when --what --preset-mode --boot-loader-entry
    --boot-loader-menu --check-inhibitors --reboot-argument --timestamp --legend --drop-in
    """,
    """
    -a --all -r --recursive --reverse --after --before --with-dependencies -l --full --value --show-types -T --fail -i
    --show-transaction --dry-run -q --quiet --no-block --wait --user --system --failed --no-wall --global --no-reload -h
    --no-ask-password -f --force --now --runtime --firmware-setup --plain --marked --no-pager --no-legend --no-warn
    --ignore-inhibitors
    """,
)
_SERVICE_READS = words("status configtest check checkconfig test version list describe zap usage help")
_BUS_POWER = words(
    "Reboot PowerOff Halt KExec SoftReboot RebootWithFlags PowerOffWithFlags ScheduleShutdown Suspend Hibernate"
)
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
        starts = verb in (Verb.START, Verb.RESTART)
        is_power_target = kind == "target" and name in POWER_TARGETS
        if starts and (is_power_target or unit.removesuffix(".service") in _POWER_SERVICES):
            yield REBOOT
        elif starts and unit == "emergency.target":
            yield from RESCUE
        else:
            yield Change(verb, Resource.UNIT, unit)


def _isolate(unit: str) -> Outcomes:
    """Isolating a unit stops all that it does not need."""
    target = unit if "." in unit else f"{unit}.target"
    name = target.removesuffix(".target")
    if target in _RESCUE_TARGETS:
        yield from RESCUE
        return
    yield from _on_units(Verb.START, [target])
    if name not in POWER_TARGETS | _USUAL_TARGETS:
        yield unread(f"the units that isolating {show(target)} stops")


@parsed_by(_SYSTEMCTL)
def _systemctl(command: Command, options: Options) -> Outcomes:
    if not options.operands or options.has("-h", "--user"):
        return
    action, *units = from_verb(options.operands, _SYSTEMCTL_VERBS)
    if options.has("--dry-run") and action not in ("disable", "mask", "kill", "freeze"):  # These ignore it.
        return
    if not is_known(action):
        yield unseen(command)
    elif action in ("rescue", "emergency"):
        yield from RESCUE
    elif action in _POWER:
        if options.value("--when") not in ("cancel", "show"):
            yield REBOOT
    elif action == "isolate":
        yield from (outcome for unit in units for outcome in _isolate(unit))
    elif action == "show" and units and "MainPID" in options.values("-p", "--property", "-P"):
        yield Output(pid_of(units[0].removesuffix(".service")))
    elif action == "kill":
        if signalled := signal_verb(options.value("-s", "--signal")):
            yield from _on_units(signalled, units)
    elif verb := _VERBS.get(action):
        yield from _on_units(verb, units)
        if options.has("--now") and verb in _WITH_NOW:
            yield from _on_units(_WITH_NOW[verb], units)
        if options.has("--marked"):
            yield unread("the units that are marked for a restart")
    elif action not in _QUIET and not action.startswith("list-"):
        raise UnknownSubcommandError(action)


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
    elif operands[1] not in _SERVICE_READS:
        yield unknown_subcommand(command, *operands[:2])


@parsed_by(Syntax("-c --configuration -s --serverurl -u --username -p --password -w -g -d -l", "-v -i -I -t -B"))
def _supervisor(command: Command, options: Options) -> Outcomes:
    """`sv ACTION NAME...`, and the tools that are called in the same way."""
    action, *names = options.operands or ("",)
    if verb := _VERBS.get({"down": "stop", "up": "start", "term": "kill"}.get(action, action)):
        yield from _on_units(verb, names)
    elif not is_known(action):
        yield unseen(command)
    elif action not in {"", "reread", "update", "avail", "pid", "tail", "summary", "monitor", *_SERVICE_READS}:
        raise UnknownSubcommandError(action)


@parsed_by(
    Syntax(
        "-n --name -x --exec -p --pidfile -s --signal -R --retry -u --user -c --chuid -d --chdir -a --startas -g -k -N",
        "-K --stop -S --start -T --status -t --test -q --quiet -o --oknodo -b --background -m --make-pidfile -v",
    )
)
def _start_stop_daemon(command: Command, options: Options) -> Outcomes:
    verb = signal_verb(options.value("-s", "--signal"))
    if verb and options.has("-K", "--stop") and not options.has("-t", "--test"):
        for name in options.values("-n", "--name", "-x", "--exec", "-p", "--pidfile"):
            yield Change(verb, Resource.PROCESS, name.removesuffix(".pid"))


@parsed_by(Syntax("--level --type", "-f --del --add --list", style=Style.EXACT))
def _runlevel_links(command: Command, options: Options) -> Outcomes:
    asked = {*options.operands, *(name for name, _ in options.given)}
    names = options.operands[1:2] if command.name == "rc-update" else options.operands[:1]
    if asked & {"disable", "remove", "off", "--del", "del", "delete", "defaults-disabled"}:
        yield from _on_units(Verb.DISABLE, names)
    elif asked & {"enable", "defaults", "on", "--add", "add"}:
        yield from _on_units(Verb.ENABLE, names)
    elif not all(map(is_known, options.operands[1:])):
        yield unseen(command)


def _on_snap_services(verb: Verb) -> Judge:
    def judge(command: Command, options: Options) -> Outcomes:
        # The services of a snap are `SNAP.APP`; microk8s calls its apps `daemon-NAME`.
        names = [name.rpartition(".")[2].removeprefix("daemon-") for name in options.operands]
        yield from _on_units(verb, ["kubelite" if name == "microk8s" else name for name in names])

    return judge


_SNAP = subcommands(
    pflag(
        "--channel --revision --name --cohort -n",
        "--classic --devmode --dangerous --edge --beta --candidate --stable --purge --no-wait --enable --disable "
        "--reload --hold --unhold --all",
    ),
    {
        "install": on_packages(Verb.CREATE),
        "remove": on_packages(Verb.DELETE),
        **{name: _on_snap_services(_VERBS[name]) for name in ("start", "stop", "restart", "enable", "disable")},
        "reboot": REBOOT,
        "list|info|find|version|services|logs|changes|tasks|connections|get|set|unset|wait|watch|alias|unalias|aliases|"
        "connect|disconnect|refresh|revert|switch|download|ack|known|save|saved|warnings": None,
    },
)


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


GRAMMARS: dict[str, CommandGrammar] = {
    **dict.fromkeys(("systemctl", "deb-systemd-invoke", "deb-systemd-helper", "initctl", "loginctl"), _systemctl),
    **dict.fromkeys(("update-rc.d", "chkconfig", "rc-update"), _runlevel_links),
    **dict.fromkeys(("supervisorctl", "sv", "monit"), _supervisor),
    **unless_help(
        {
            **dict.fromkeys(("service", "invoke-rc.d", "rc-service"), _service),
            **dict.fromkeys(("busctl", "dbus-send", "gdbus"), _bus_call),
        }
    ),
    **dict.fromkeys(("k3s-killall.sh", "k3s-uninstall.sh", "k3s-agent-uninstall.sh"), _stops("k3s")),
    **dict.fromkeys(("rke2-killall.sh", "rke2-uninstall.sh", "rke2-agent-uninstall.sh"), _stops("rke2")),
    "start-stop-daemon": _start_stop_daemon,
    "snap": _SNAP,
}
