"""Rebooting and powering off."""

from hookcheck.effects.commands.options import parse
from hookcheck.effects.commands.outcomes import Outcomes, unless_help, unseen
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar
from hookcheck.model.holes import is_known

REBOOT = Change(Verb.REBOOT, Resource.MACHINE)


def _reboot(command: Command) -> Outcomes:
    if not parse(command.args).has("-w", "--wtmp-only"):
        yield REBOOT


def _shutdown(command: Command) -> Outcomes:
    if not parse(command.args, "-t").has("-c", "-k", "--show"):
        yield REBOOT


def _init(command: Command) -> Outcomes:
    runlevel = parse(command.args, "-t -e").operand(0)
    if runlevel in ("0", "6"):
        yield REBOOT
    elif not is_known(runlevel):
        yield unseen(command)


def _kexec(command: Command) -> Outcomes:
    options = parse(command.args, "-t --type --initrd --append --command-line")
    only_stages = options.has("-l", "--load", "-p", "--load-panic", "-u", "--unload", "-S", "--status", "-v", "-h")
    if options.has("-e", "--exec", "-f", "--force") or (options.operands and not only_stages):
        yield REBOOT


def _ipmitool(command: Command) -> Outcomes:
    options = parse(command.args, "-I -H -U -P -L -p -f")
    action = options.operands[options.operand(0) == "chassis" :]
    if action[:1] == ("power",) and {"cycle", "reset", "off", "soft"}.intersection(action):
        yield REBOOT


def _image_update(command: Command) -> Outcomes:
    if {"-r", "--reboot", "reboot", "--apply"}.intersection(command.args):
        yield REBOOT


GRAMMARS: dict[str, CommandGrammar] = unless_help(
    {
        **dict.fromkeys(("reboot", "poweroff", "halt"), _reboot),
        **dict.fromkeys(("init", "telinit"), _init),
        **dict.fromkeys(("rpm-ostree", "transactional-update", "bootc"), _image_update),
        "ipmitool": _ipmitool,
        "shutdown": _shutdown,
        "kexec": _kexec,
    }
)
