"""Rebooting and powering off, and the updaters that may do so."""

from hookcheck.effects.commands.options import Options, Syntax, pflag
from hookcheck.effects.commands.outcomes import Outcomes, another, created, deleted, unread, unseen
from hookcheck.effects.commands.readings import UnknownSubcommandError, parsed_by
from hookcheck.effects.commands.subcommands import always, by_option, configures, subcommands
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar
from hookcheck.model.holes import Hole, is_known

REBOOT = Change(Verb.REBOOT, Resource.MACHINE)
# The rescue and emergency modes stop every ordinary service.
RESCUE = (Change(Verb.STOP, Resource.UNIT, "kubelet"), Change(Verb.STOP, Resource.UNIT, "containerd"))


@parsed_by(Syntax("-t -e", "--no-wall"))
def _init(command: Command, options: Options) -> Outcomes:
    runlevel = options.operand(0)
    if runlevel in ("0", "6"):
        yield REBOOT
    elif runlevel in ("1", "s", "S", "single", "emergency"):
        yield from RESCUE
    elif not is_known(runlevel):
        yield unseen(command)
    elif runlevel not in ("", "2", "3", "4", "5", "q", "Q", "u", "U"):
        raise UnknownSubcommandError(runlevel)


_KEXEC_STAGES = "-l --load -p --load-panic -u --unload -S --status -v -h"


@parsed_by(
    Syntax(
        "-t --type --initrd --ramdisk --append --command-line --dtb --mem-min --mem-max --entry --module",
        f"{_KEXEC_STAGES} -e --exec -f --force -d --debug -i -s -c -a -x --no-ifdown -y --no-sync --reuse-cmdline",
    )
)
def _kexec(command: Command, options: Options) -> Outcomes:
    if options.has("-e", "--exec", "-f", "--force") or (options.operands and not options.has(*_KEXEC_STAGES.split())):
        yield REBOOT


@parsed_by(Syntax("--os --sysroot --install --uninstall --append --delete", "-r --reboot --apply -A -y --idempotent"))
def _image_update(command: Command, options: Options) -> Outcomes:
    if options.has("-r", "--reboot", "--apply") or "reboot" in options.operands:
        yield REBOOT
    elif not is_known(options.operand(0)):
        yield unseen(command)


@parsed_by(Syntax("-m -c -r -f -t -u", "-v -q -n -b -p -k -l -w -o"))
def _needrestart(command: Command, options: Options) -> Outcomes:
    if options.value("-r") != "l" and not options.has("-b", "-p", "-o", "-k", "-w"):
        yield Change(Verb.RESTART, Resource.UNIT, Hole.UNKNOWN.named("outdated_services"))


def _clean_cloud_init(command: Command, options: Options) -> Outcomes:
    yield from [REBOOT] if options.has("-r", "--reboot") else configures(command, options)


def _update_firmware(command: Command, options: Options) -> Outcomes:
    yield from configures(command, options)
    if not options.has("--no-reboot-check"):
        yield unread("whether `fwupdmgr` reboots after the update")


GRAMMARS: dict[str, CommandGrammar] = {
    **dict.fromkeys(
        ("reboot", "poweroff", "halt"),
        always(
            REBOOT,
            Syntax(switches="-f --force -p --poweroff --reboot --halt -n --no-sync -d --no-wtmp --no-wall -i -h"),
            unless="-w --wtmp-only",
        ),
    ),
    **dict.fromkeys(("init", "telinit"), _init),
    **dict.fromkeys(("rpm-ostree", "transactional-update", "bootc"), _image_update),
    **dict.fromkeys(
        ("unattended-upgrade", "unattended-upgrades"),
        always(
            unread("whether `unattended-upgrade` is set to reboot"),
            Syntax(switches="-d --debug -v --verbose"),
            unless="--dry-run --download-only -h",
        ),
    ),
    "shutdown": always(
        REBOOT, Syntax("-t", "-r --reboot -h -H --halt -P --poweroff -a -f -F --no-wall"), unless="-c -k --show"
    ),
    "kexec": _kexec,
    "ipmitool": subcommands(
        Syntax(
            "-A -b -B -C -d -D -e -f -H -I -k -l -L -m -N -o -O -p -P -R -S -t -T -U -y -z", "-a -c -E -g -K -s -v -Y"
        ),
        {
            "power cycle|reset|off|down|soft|diag, chassis power cycle|reset|off|down|soft|diag": REBOOT,
            "power status|on|up, chassis power status|on|up, chassis status|"
            "restart_cause|poh|selftest, sdr|sensor|fru": (None),
            "chassis bootdev|bootparam|identify|policy, lan|user|channel|sel|sol|mc|bmc|session|dcmi|pef": configures,
        },
    ),
    "needrestart": _needrestart,
    "do-release-upgrade": always(
        unread("the restarts and the reboot of `do-release-upgrade`"),
        Syntax("-m --mode -f --frontend", "-d --devel-release -p --proposed -q --quiet"),
        unless="-c --check-dist-upgrade-only -h -V",
    ),
    "cloud-init": subcommands(
        Syntax(
            "-f --file -n --name --frequency -m --mode -c --configs --config-file --format",
            "-d --debug --force -r --reboot -l --logs --long --local -s --seed -w --wait --machine-id --system -v",
        ),
        {
            "clean": _clean_cloud_init,
            "init|modules|single": unread("the modules that `cloud-init` runs"),
            "status|query|schema|analyze|features|collect-logs": None,
        },
    ),
    "fwupdmgr": subcommands(
        pflag("--filter", "-y --assume-yes --force --no-reboot-check --offline --json --no-unreported-check -v"),
        {
            "update|upgrade|install|local-install|downgrade|reinstall|switch-branch|sync": _update_firmware,
            "refresh|enable-remote|disable-remote|modify-remote|clear-results": configures,
            "get-devices|get-updates|get-upgrades|get-history|get-releases|get-remotes|get-details|security": None,
        },
    ),
    "efibootmgr": by_option(
        Syntax(
            "-b --bootnum -d --disk -e -E -i --iface -l --loader -L --label -n --bootnext -o --bootorder -p --part -t "
            "--timeout -@",
            "-q --quiet -v --verbose -u --unicode -g --gpt -w --write-signature -V",
        ),
        {
            "-c --create -C --create-only": created("boot-entry/new", another("boot entry")),
            "-B --delete-bootnum -D --remove-dups": deleted("boot-entry/new"),
            "-a --active -A --inactive -n --bootnext -N --delete-bootnext -o "
            "--bootorder -O -t --timeout -T": configures,
        },
    ),
}
