"""Network configuration tools other than iproute2."""

from hookcheck.effects.commands.options import parse
from hookcheck.effects.commands.outcomes import Outcomes, expand, unless_help, unseen
from hookcheck.effects.commands.subcommands import always, by_option, by_verb
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar
from hookcheck.model.holes import is_known

# For each object, its verbs in the order in which abbreviations resolve, and those of them that change something.
_NMCLI = {
    "general": ("status hostname permissions logging reload", "reload"),
    "networking": ("on off connectivity", "on off"),
    "connection": (
        "show up down add edit delete reload load modify clone import export migrate monitor",
        "up down add edit delete reload load modify clone import migrate",
    ),
    "device": (
        "status show set connect reapply disconnect delete down up monitor modify wifi lldp",
        "set connect reapply disconnect delete down up modify",
    ),
}
_ETHTOOL_SETTERS = (
    "-s --change -K --features --offload -G --set-ring -A --pause -C --coalesce -L --set-channels -N -U --config-nfc "
    "--config-ntuple -X --set-rxfh-indir --rxfh -r --negotiate -E --change-eeprom --reset --set-eee --set-fec "
    "--set-priv-flags --set-tunable"
)
_OVS_CHANGES = ("add", "del", "set", "remove", "clear", "create", "destroy", "emer")


def _network(what: str) -> Change:
    return Change(Verb.CHANGE, Resource.NETWORK, what)


def _ifconfig(command: Command) -> Outcomes:
    settings = [word for word in command.args if word not in ("-a", "-s", "-v")][1:]
    if len(settings) == 1 and not is_known(settings[0]):
        yield unseen(command)
    elif settings:
        yield _network("an interface")


def _nmcli(command: Command) -> Outcomes:
    options = parse(command.args, "-f --fields -g --get-values -m --mode -c --colors -e --escape -w --wait")
    kind, word = expand(options.operand(0), " ".join(_NMCLI)), options.operand(1)
    if not is_known(options.operand(0) + word):
        yield unseen(command)
    elif kind and options.operand(2) != "help" and not options.has("--offline"):
        verbs, changing = _NMCLI[kind]
        verb = expand(word, verbs)
        if verb in changing.split():
            hazard = Hazard("adds another connection of the same name") if verb == "add" else None
            yield Change(Verb.CHANGE, Resource.NETWORK, "NetworkManager's connections", hazard=hazard)


def _ovs_vsctl(command: Command) -> Outcomes:
    operands = [word for word in command.args if not word.startswith("-")]
    if "--dry-run" in command.args or not operands:
        return
    if any(word.partition("-")[0] in _OVS_CHANGES for word in operands):
        yield _network("an Open vSwitch bridge")
    elif not is_known(operands[0]):
        yield unseen(command)


def _setkey(command: Command) -> Outcomes:
    if parse(command.args).has("-F", "-f", "-c"):
        yield _network("IPsec state")


def _swanctl(command: Command) -> Outcomes:
    changing = ("--load-", "--initiate", "--terminate", "--install", "--uninstall", "--rekey")
    if any(word.startswith(changing) or word in ("-q", "-c", "-s", "-i", "-t") for word in command.args):
        yield _network("IPsec state")


_INTERFACE = always(_network("an interface"), unless="-n --no-act -h -V", valued="-i --interfaces -X")

GRAMMARS: dict[str, CommandGrammar] = unless_help(
    {
        **dict.fromkeys(("ifup", "ifdown", "ifreload", "ifenslave"), _INTERFACE),
        **dict.fromkeys(
            ("ipsec", "strongswan"),
            by_verb(_network("IPsec state"), "start stop restart reload update up down route unroute auto setup"),
        ),
        "ifconfig": _ifconfig,
        "nmcli": _nmcli,
        "ovs-vsctl": _ovs_vsctl,
        "setkey": _setkey,
        "swanctl": _swanctl,
        "route": by_verb(_network("a route"), "add del delete flush", valued="-A"),
        "netplan": by_verb(_network("the netplan configuration"), "apply try set rebind"),
        "networkctl": by_verb(_network("a link"), "up down delete reload reconfigure renew forcerenew edit mask"),
        "brctl": by_verb(
            _network("a bridge"),
            "addbr delbr addif delif stp hairpin setageing setbridgeprio setfd sethello setmaxage setpathcost",
        ),
        "nmstatectl": by_verb(_network("the network state"), "apply set edit rollback"),
        "vconfig": by_verb(_network("a VLAN"), "add rem set_flag set_egress_map set_ingress_map"),
        "ethtool": by_option(_network("a link's settings"), _ETHTOOL_SETTERS),
        "dhclient": always(_network("an address"), unless="-h"),
        "arp": by_option(_network("a neighbour entry"), "-s --set -d --delete -f --file", valued="-i -H"),
        "wg-quick": by_verb(_network("a WireGuard interface"), "up down"),
        "ipvsadm": by_option(
            _network("IPVS services"),
            "-A -E -D -C -R -a -e -d --add-service --edit-service --delete-service --clear --restore --add-server "
            "--edit-server --delete-server",
        ),
    }
)
