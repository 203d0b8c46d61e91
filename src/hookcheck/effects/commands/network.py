"""Network configuration tools other than iproute2."""

from itertools import groupby

from hookcheck.effects.commands.options import Options, Style, Syntax
from hookcheck.effects.commands.outcomes import Outcomes, created, deleted, exists, expand, unless_help, unseen, words
from hookcheck.effects.commands.readings import Judge, UnknownSubcommandError, parsed_by, unknown_subcommand
from hookcheck.effects.commands.subcommands import always, both, by_option, configures, creates, subcommands
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar
from hookcheck.model.holes import is_known

# For each object, its verbs in the order in which abbreviations resolve, and those of them that change something.
_NMCLI = {
    "general": ("status hostname permissions logging reload", "reload"),
    "networking": ("on off connectivity", "on off"),
    "radio": ("all wifi wwan", ""),
    "connection": (
        "show up down add edit delete reload load modify clone import export migrate monitor",
        "up down add edit delete reload load modify clone import migrate",
    ),
    "device": (
        "status show set connect reapply disconnect delete down up monitor modify wifi lldp",
        "set connect reapply disconnect delete down up modify",
    ),
    "agent": ("secret polkit all", ""),
    "monitor": ("", ""),
    "help": ("", ""),
}
_ETHTOOL_SETTERS = (
    "-s --change -K --features --offload -G --set-ring -A --pause -C --coalesce -L --set-channels -N -U --config-nfc "
    "--config-ntuple -X --set-rxfh-indir --rxfh -r --negotiate -E --change-eeprom --reset --set-eee --set-fec "
    "--set-priv-flags --set-tunable -f --flash -W --set-dump --set-phy-tunable -Q --per-queue"
)
_ETHTOOL_GETTERS = """
    -a --show-pause -c --show-coalesce -g --show-ring -i --driver -d --register-dump -e --eeprom-dump -k --show-features
    --show-offload -p --identify -P --show-permaddr -S --statistics -n -u --show-nfc --show-ntuple -T
    --show-time-stamping -x --show-rxfh-indir --show-rxfh -l --show-channels -m --module-info --show-priv-flags
    --show-eee --show-fec --get-tunable --json -I --include-statistics -h
"""
_OVS_CHANGES = ("add", "del", "set", "remove", "clear", "create", "destroy", "emer")
_OVS_READS = ("show", "list", "get", "find", "br", "port", "iface", "init", "wait", "comment")
_NMCLI_SYNTAX = Syntax(
    "-f --fields -g --get-values -m --mode -c --colors -e --escape -w --wait",
    "-t --terse -p --pretty -a --ask -s --show-secrets -o --overview --offline --active --temporary -h -v",
    style=Style.LONG_ONLY,
)


def _network(what: str) -> Change:
    return Change(Verb.CHANGE, Resource.NETWORK, what)


def _ifconfig(command: Command) -> Outcomes:
    settings = [word for word in command.args if word not in ("-a", "-s", "-v")][1:]
    if len(settings) == 1 and not is_known(settings[0]):
        yield unseen(command)
    elif settings:
        yield _network("an interface")


@parsed_by(_NMCLI_SYNTAX)
def _nmcli(command: Command, options: Options) -> Outcomes:
    first, word, detail = options.operand(0), options.operand(1), options.operand(2)
    kind = expand(first, " ".join(_NMCLI))
    if not is_known(first + word):
        yield unseen(command)
        return
    if first and not kind:
        raise UnknownSubcommandError(first)
    if not kind or not word or "help" in (word, detail) or options.has("--offline", "-h"):
        return
    verbs, changing = _NMCLI[kind]
    verb = expand(word, verbs)
    if not verb:
        raise UnknownSubcommandError(first, word)
    if kind == "radio":
        yield from [_network("the radio switches")] if detail else []
    elif verb in changing.split() or (verb == "wifi" and expand(detail, "connect hotspot")):
        hazard = Hazard("adds another connection of the same name") if verb == "add" else None
        yield Change(Verb.CHANGE, Resource.NETWORK, "NetworkManager's connections", hazard=hazard)


def _ovs_vsctl(command: Command) -> Outcomes:
    """Its commands are separated by `--`, and an option's value always follows `=`, but for that of `-t`."""
    if "--dry-run" in command.args:
        return
    groups = [list(group) for is_gap, group in groupby(command.args, lambda word: word == "--") if not is_gap]
    for options in map(Syntax("-t --timeout --db", attached="-v", style=Style.EXACT).parse, groups):
        verb, name = options.operand(0), options.operand(2 if options.operand(0) == "add-port" else 1)
        if any(word.partition("-")[0] in _OVS_CHANGES for word in options.operands[: 1 + len(options.unknown)]):
            yield _network("an Open vSwitch bridge")
        elif not is_known(verb):
            yield unseen(command)
        elif verb and verb.partition("-")[0] not in _OVS_READS:
            yield unknown_subcommand(command, verb)
        if verb in ("add-br", "add-port") and not options.has("--may-exist"):
            yield created(f"switch-port/{name}", exists("it"))
        elif verb in ("del-br", "del-port"):
            yield deleted(f"switch-port/{options.operands[-1]}")


def _forgets(kind: str) -> Judge:
    return lambda _, options: [deleted(f"{kind}/{options.operand(0)}")]


def _devlink(command: Command, options: Options) -> Outcomes:
    changing = words("set add del split unsplit reload flash")
    if not changing.isdisjoint(options.operands[:4]):
        yield _network("a network device")
    elif not all(map(is_known, options.operands[:2])) or options.has("-b", "--batch"):
        yield unseen(command)
    elif len(options.operands) > 2 and words("show get info help dump diagnose").isdisjoint(options.operands):
        raise UnknownSubcommandError(*options.operands[:3])


_IPSEC = _network("IPsec state")
_ROUTE = _network("a route")
_BRIDGE = _network("a bridge")
_WIREGUARD = _network("a WireGuard interface")
_INTERFACE = always(
    _network("an interface"),
    Syntax("-i --interfaces -X --exclude -o --option --allow --state-dir", "-a --all -f --force -v --verbose"),
    unless="-n --no-act -h -V --syntax-check",
)
_SWANCTL_CHANGES = """
    -q --load-all -c --load-conns -s --load-creds -a --load-pools -b --load-authorities -i --initiate -t --terminate -p
    --install -u --uninstall -R --rekey -d --redirect
"""
_SWANCTL_READS = """
    -l --list-sas -L --list-conns -P --list-pols -x --list-certs -A --list-pools -B --list-authorities -g --list-algs -S
    --stats -v -T --log -m --monitor-sa -C --counters --raw --pretty --noprompt --clear -h
"""

GRAMMARS: dict[str, CommandGrammar] = {
    **dict.fromkeys(("ifup", "ifdown", "ifreload", "ifenslave"), _INTERFACE),
    **dict.fromkeys(
        ("ipsec", "strongswan"),
        subcommands(
            Syntax(),
            {
                "start|stop|restart|reload|update|up|down|route|unroute|auto|setup|add|delete|replace": _IPSEC,
                "rereadsecrets|rereadall|initnss|checknss": configures,
                "status|statusall|trafficstatus|version|verify|listall|listcerts|leases|showhostkey|barf": None,
            },
        ),
    ),
    **unless_help({"ifconfig": _ifconfig, "ovs-vsctl": _ovs_vsctl}),
    "nmcli": _nmcli,
    "setkey": by_option(Syntax("-f", "-D -P -a -d -l -n -p -v -x -k -r -h -V"), {"-F -f -c": _IPSEC}),
    "swanctl": by_option(Syntax("--child --ike --file --uri --timeout", _SWANCTL_READS), {_SWANCTL_CHANGES: _IPSEC}),
    "route": subcommands(
        Syntax("-A", "-n -v -e -F -C -N -net -host --numeric --inet --inet6"),
        {
            "add": both(_ROUTE, creates("route")),
            "del|delete": both(_ROUTE, _forgets("route")),
            "flush": _ROUTE,
        },
    ),
    "netplan": subcommands(
        Syntax("--root-dir --mapping --timeout --config-file --state --origin-hint -f --format", "--debug -a --all"),
        {
            "apply|try|set|rebind": _network("the netplan configuration"),
            "generate": configures,
            "get|info|ip|status": None,
        },
    ),
    "networkctl": subcommands(
        Syntax("-n --lines --json --drop-in", "-a --all -s --stats -l --full --no-pager --no-legend --no-reload"),
        {
            "up|down|delete|reload|reconfigure|renew|forcerenew|edit|mask|unmask": _network("a link"),
            "list|status|lldp|label|cat": None,
        },
    ),
    "brctl": subcommands(
        Syntax(),
        {
            "addbr": both(_BRIDGE, creates("bridge")),
            "delbr": both(_BRIDGE, _forgets("bridge")),
            "addif|delif|stp|hairpin|setageing|setbridgeprio|setfd|sethello|setmaxage|setpathcost|setportprio": _BRIDGE,
            "show|showmacs|showstp": None,
        },
    ),
    "nmstatectl": subcommands(
        Syntax("--timeout", "--no-verify --no-commit --json -k --kernel -q -r"),
        {"apply|set|edit|rollback|service": _network("the network state"), "show|version|commit|gc|format": None},
    ),
    "netctl": subcommands(
        Syntax(),
        {
            "start|stop|stop-all|restart|switch-to|enable|disable|reenable|restore": _network("an interface"),
            "list|status|is-active|is-enabled|verify|store": None,
        },
    ),
    "wicked": subcommands(
        Syntax("--config --log-level --debug --timeout"),
        {"ifup|ifdown|ifreload": _network("an interface"), "ifstatus|ifcheck|show|show-config|show-xml": None},
    ),
    "vconfig": subcommands(
        Syntax(), {"add|rem|set_flag|set_egress_map|set_ingress_map": _network("a VLAN"), "set_name_type": configures}
    ),
    "ethtool": by_option(Syntax("--debug", _ETHTOOL_GETTERS), {_ETHTOOL_SETTERS: _network("a link's settings")}),
    "dhclient": always(
        _network("an address"), Syntax("-cf -lf -pf -sf -df -e -s -p -g", "-v -r -x -d -q -nw -w -i -I"), unless="-h"
    ),
    "dhcpcd": always(
        _network("an address"), Syntax("-f -c -h -S -t", "-n -k -x -b -q -w"), unless="-T --test -U --dumplease -V"
    ),
    "arp": by_option(
        Syntax("-i --device -H --hw-type -A -t", "-a -e -n --numeric -v --verbose -D --use-device"),
        {"-s --set -d --delete -f --file": _network("a neighbour entry")},
    ),
    "wg-quick": subcommands(
        Syntax(),
        {
            "up": both(_WIREGUARD, creates("interface")),
            "down": both(_WIREGUARD, _forgets("interface")),
            "save": _WIREGUARD,
            "strip": None,
        },
    ),
    "ipvsadm": by_option(
        Syntax(
            "-t --tcp-service -u --udp-service -f --fwmark-service -s --scheduler "
            "-r --real-server -w --weight -M -x -y",
            "-L -l --list -S --save -Z --zero -n --numeric -c --connection --stats --rate --timeout --daemon --exact "
            "--sort -g --gatewaying -i --ipip -m --masquerading --set -h -v",
            "-p --persistent",
        ),
        {
            "-A -E -D -C -R -a -e -d --add-service --edit-service --delete-service --clear --restore --add-server "
            "--edit-server --delete-server": _network("IPVS services")
        },
    ),
    "devlink": parsed_by(Syntax("-b --batch -N --Netns", "-j --json -p --pretty -s -v -n -f --force -i -V"))(_devlink),
    "ovs-ofctl": subcommands(
        Syntax("-O --protocols -F --flow-format -t --timeout", "--strict --bundle --names --no-names --no-stats -m"),
        {
            "add-flow|add-flows|mod-flows|del-flows|replace-flows|mod-port|mod-table|add-group|add-groups|mod-group|"
            "del-groups|add-meter|mod-meter|del-meter|del-meters|bundle": _network("Open vSwitch flows"),
            "show|dump-flows|dump-ports|dump-ports-desc|dump-tables|dump-groups|dump-meters|dump-aggregate|diff-flows|"
            "monitor|snoop|probe|ping": None,
        },
    ),
    # The resolver's settings are allowed.
    "resolvectl": subcommands(
        Syntax("-i --interface -t --type -p --protocol -c --class", "--no-pager"),
        {
            "dns|domain|default-route|llmnr|mdns|dnssec|dnsovertls|nta|revert|flush-caches|reset-statistics|"
            "reset-server-features|log-level": configures,
            "status|query|service|statistics|monitor|show-cache": None,
        },
    ),
}
