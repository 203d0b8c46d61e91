"""Packet filters."""

from hookcheck.effects.commands.options import parse
from hookcheck.effects.commands.outcomes import Outcomes, exists, gone, unless_help, unseen, words
from hookcheck.effects.commands.subcommands import always, by_verb
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar
from hookcheck.model.holes import is_known

_DUPLICATE = Hazard("adds the same rule again")
_TABLE_ACTIONS: dict[str, tuple[Verb, Hazard | None]] = {
    "-A --append -I --insert": (Verb.CREATE, _DUPLICATE),
    "-N --new-chain --new": (Verb.CREATE, exists("the chain")),
    "-D --delete": (Verb.DELETE, gone("the rule", certain=False)),
    "-F --flush -X --delete-chain": (Verb.DELETE, None),
    "-P --policy -R --replace -E --rename-chain": (Verb.CHANGE, None),
}
_TABLE_READS = words("-L --list -S --list-rules -C --check -h -V")
_TABLE_VALUED = "-t --table -j --jump -m --match -p -s -d -i -o -g --comment --log-prefix"
_NFT_CHANGES = words("add create insert replace delete destroy flush rename")
_IPSET_CHANGES = words(
    "create add del destroy flush rename swap restore n a d x f e w -N -A -D -X -F -E -W -R --create --add --del "
    "--destroy --flush --rename --swap --restore"
)
_FIREWALLD_CHANGES = (
    "--add-", "--remove-", "--set-", "--new-", "--delete-", "--change-", "--load-", "--reload", "--complete-reload",
    "--runtime-to-permanent", "--panic-o", "--lockdown-o", "--passthrough", "--reset-to-defaults", "--enabled",
    "--disabled", "--port", "--service=",
)  # fmt: skip
_FIREWALLD_READS = ("--list-", "--get-", "--query-", "--info-", "--state", "--check-config")


def _firewall(what: str) -> Change:
    return Change(Verb.CHANGE, Resource.FIREWALL, what)


def _tables(command: Command) -> Outcomes:
    options = parse(command.args, _TABLE_VALUED)
    family = command.name.partition("-")[0]
    if options.has(*_TABLE_READS):
        return
    for names, (verb, hazard) in _TABLE_ACTIONS.items():
        if options.has(*names.split()):
            yield Change(verb, Resource.FIREWALL, f"{family} rules", hazard=hazard)
            return
    if not all(map(is_known, command.args)):
        yield unseen(command)


def _nft(command: Command) -> Outcomes:
    options = parse(command.args, "-f --file -I --includepath -D --define")
    if options.has("-c", "--check"):
        return
    if options.has("-f", "--file"):
        yield _firewall("nftables rules")
    for statement in " ".join(options.operands).replace("\n", ";").split(";"):
        verb, kind, *_ = *statement.split(), "", ""
        if verb in _NFT_CHANGES:
            hazard = _DUPLICATE if verb in ("add", "insert") and kind == "rule" else None
            done = Verb.DELETE if verb in ("flush", "delete", "destroy") else Verb.CREATE
            yield Change(done, Resource.FIREWALL, "nftables rules", hazard=hazard)
        elif not is_known(verb):
            yield unseen(command)


def _ipset(command: Command) -> Outcomes:
    repeatable = ("-!", "-exist", "--exist")
    verb = next((word for word in command.args if word not in (*repeatable, "-q", "-quiet")), "")
    if verb in _IPSET_CHANGES:
        adds = verb in ("create", "add", "-N", "-A") and not any(word in repeatable for word in command.args)
        yield Change(Verb.CHANGE, Resource.FIREWALL, "an IP set", hazard=exists("it") if adds else None)
    elif not is_known(verb):
        yield unseen(command)


def _firewall_cmd(command: Command) -> Outcomes:
    if any(word.startswith(_FIREWALLD_READS) for word in command.args):
        return
    if any(word.startswith(_FIREWALLD_CHANGES) for word in command.args):
        yield _firewall("firewalld rules")
    elif not all(map(is_known, command.args)):
        yield unseen(command)


_BACKENDS = ("iptables", "ip6tables", "ebtables", "arptables")
_TABLES = [backend + variant for backend in _BACKENDS for variant in ("", "-legacy", "-nft")]

GRAMMARS: dict[str, CommandGrammar] = unless_help(
    {
        **dict.fromkeys(_TABLES, _tables),
        **{
            f"{name}-restore": always(_firewall(f"{name.partition('-')[0]} rules"), unless="-t --test -h -V")
            for name in _TABLES
        },
        **dict.fromkeys(("firewall-cmd", "firewall-offline-cmd"), _firewall_cmd),
        "iptables-apply": always(_firewall("iptables rules"), unless="-h -V"),
        "nft": _nft,
        "ipset": _ipset,
        "ufw": by_verb(
            _firewall("ufw rules"),
            "enable disable reload reset default allow deny reject limit delete insert prepend route rule logging",
            unless="--dry-run",
        ),
        "netfilter-persistent": by_verb(
            _firewall("the saved iptables rules"), "start stop restart reload force-reload flush save"
        ),
    }
)
