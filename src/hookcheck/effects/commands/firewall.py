"""Packet filters."""

import re
from collections.abc import Sequence
from itertools import pairwise

from hookcheck.effects.commands.options import Options, Style, Syntax
from hookcheck.effects.commands.outcomes import (
    Outcomes,
    exists,
    expand,
    gone,
    unless_help,
    unread,
    unseen,
    words,
    written,
)
from hookcheck.effects.commands.readings import UnknownSubcommandError, parsed_by, unknown_option
from hookcheck.effects.commands.subcommands import always, by_option, configures, subcommands
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar
from hookcheck.model.holes import is_known

_DUPLICATE = Hazard("adds the same rule again")
_TABLE_ACTIONS: dict[str, tuple[Verb, Hazard | None]] = {
    "-A --append -I --insert": (Verb.CREATE, _DUPLICATE),
    "-N --new-chain": (Verb.CREATE, exists("the chain")),
    "-D --delete": (Verb.DELETE, gone("the rule", certain=False)),
    "-F --flush -X --delete-chain --init-table": (Verb.DELETE, None),
    "-P --policy -R --replace -E --rename-chain --atomic-commit": (Verb.CHANGE, None),
}
_TABLE_READS = words("-L --list -S --list-rules -C --check -Z --zero")
# Of the extensions' options, those are listed whose value is free text, or that look like an abbreviation.
_IPTABLES = Syntax(
    """
    -A --append -I --insert -N --new-chain -D --delete -P --policy -R --replace -E --rename-chain -C --check -t --table
    -j --jump -g --goto -m --match -p --protocol -s --source -d --destination -i --in-interface -o --out-interface -c
    --set-counters -M --modprobe --comment --log-prefix --nflog-prefix --string --pol
    """,
    "-n --numeric -v --verbose -x --exact -f --fragments --line-numbers -V --init-table --atomic-commit --set --log",
    "-L --list -S --list-rules -F --flush -X --delete-chain -Z --zero -w --wait -W --wait-interval -h",
)
_NFT = Syntax(
    "-f --file -I --includepath -D --define -d --debug",
    """
    -c --check -h -v -V -i --interactive -o --optimize -a --handle -s --stateless -t --terse -S --service -N
    --reversedns -u --guid -n --numeric -y --numeric-priority -p --numeric-protocol -T --numeric-time -e --echo -j
    --json
    """,
    stop_at_operand=True,
)
_NFT_READS = words("list get describe monitor export reset define undefine redefine")
_NFT_VERBS = words("add create insert replace delete destroy flush rename include import")
_NFT_OBJECTS = words("table chain set map element flowtable counter quota ct limit secmark synproxy")
_NFT_ENCLOSED = re.compile(r'"[^"]*"|\{[^{}]*\}|#.*')
# In the order in which an abbreviation is resolved.
_IPSET_COMMANDS = "create new add del test destroy x list save restore flush rename e swap w help version quit"
_IPSET_LETTERS = dict(
    zip(
        "NADTXLSRFEWHhVv",
        "create add del test destroy list save restore flush rename swap help help version version".split(),  # noqa: SIM905
        strict=True,
    )
)
_IPSET_READS = words("test list save help version quit")
_FIREWALLD_CHANGES = (
    "--add-", "--remove-", "--set-", "--new-", "--delete-", "--change-", "--load-", "--reload", "--complete-reload",
    "--runtime-to-permanent", "--panic-o", "--lockdown-o", "--passthrough", "--reset-to-defaults", "--enabled",
    "--disabled", "--port",
)  # fmt: skip
_FIREWALLD_READS = ("--list-", "--get-", "--query-", "--info-", "--path-", "--state", "--check-config")


def _firewall(what: str) -> Change:
    return Change(Verb.CHANGE, Resource.FIREWALL, what)


def _tables(command: Command) -> Outcomes:
    # One reading will do: the action is an option, and no operand can undo it.
    options = _IPTABLES.parse(command.args)
    family = command.name.partition("-")[0]
    if options.has("-h", "--help", "-V", "--version"):
        return
    for names, (verb, hazard) in _TABLE_ACTIONS.items():
        if options.has(*names.split()):
            part = _touched(command, options, names.split())
            yield Change(verb, Resource.FIREWALL, f"{family} rules", hazard=hazard, parts=(part,))
            return
    if options.has(*_TABLE_READS):
        return
    if not all(map(is_known, command.args)):
        yield unseen(command)
    else:
        yield from unknown_option(command, options)


def _touched(command: Command, options: Options, action: Sequence[str]) -> str:
    """The chains or rules that an action is about, as a path. A rule is told by its target and its values."""
    table = options.value("-t", "--table") or "filter"
    chain = options.value(*action) or next((word for word in options.operands if "/" not in word), "*")
    if "-N" in action or options.has("-X", "--delete-chain"):
        return f"{table}/chains/{chain}"
    target = options.value("-j", "--jump", "-g", "--goto")
    if target is None:  # All of the chain's rules, or one by its number.
        return f"{table}/rules/{chain}/*"
    ports = (value for option, value in pairwise(command.args) if option.endswith(("port", "ports")))
    addresses = options.values("-s", "--source", "-d", "--destination", "-i", "-o", "--in-interface", "--out-interface")
    return f"{table}/rules/{chain}/{target}/" + " ".join(sorted((*ports, *addresses))).replace("/", " ")


@parsed_by(Syntax("-t --table -f --file -M --modprobe", "-c --counters"))
def _save(command: Command, options: Options) -> Outcomes:
    yield from map(written, options.values("-f", "--file"))


@parsed_by(_NFT)
def _nft(command: Command, options: Options) -> Outcomes:
    if options.has("-c", "--check", "-h", "-v", "-V"):
        return
    if options.has("-f", "--file"):
        yield _firewall("nftables rules")
    script = " ".join(options.operands)
    if options.has("-i", "--interactive"):
        script = command.stdin or ""
    if script.lstrip().startswith("{"):
        yield unread("the JSON commands of `nft`")
        return
    while (bare := _NFT_ENCLOSED.sub(" ", script)) != script:
        script = bare
    for statement in re.split("[;\n]", script):
        verb, kind = [*statement.split(), "", ""][:2]
        if not is_known(verb):
            yield unseen(command)
        elif verb and verb not in _NFT_READS:
            yield _nft_change(verb, kind) if verb in _NFT_VERBS else _nft_change("add", verb)


def _nft_change(verb: str, kind: str) -> Change:
    """`add` may be left out, and so may `rule`."""
    hazard = None
    if verb in ("add", "insert") and kind not in _NFT_OBJECTS and is_known(kind):
        hazard = _DUPLICATE
    elif verb == "create":
        hazard = exists(f"the {kind}")
    done = Verb.DELETE if verb in ("flush", "delete", "destroy") else Verb.CREATE
    return Change(done, Resource.FIREWALL, "nftables rules", hazard=hazard)


def _ipset(command: Command) -> Outcomes:
    yield from _ipset_command(Command(command.name, tuple(map(_ipset_word, command.args)), command.stdin))


def _ipset_word(word: str) -> str:
    """The command that `-A` or `--add` stands for."""
    if word.startswith("--") and len(word) > 3 and (name := expand(word[2:], _IPSET_COMMANDS)):
        return name
    return _IPSET_LETTERS.get(word[1:], word) if word.startswith("-") else word


@parsed_by(
    Syntax(
        "-o --output -f --file",
        "-! --exist -q --quiet -r --resolve -s --sorted -n --name -t --terse -j --json",
        style=Style.LONG_ONLY,
    )
)
def _ipset_command(command: Command, options: Options) -> Outcomes:
    word = options.operand(0)
    verb = expand(word, _IPSET_COMMANDS)
    if not is_known(word) or word == "-":
        yield unseen(command)
    elif verb in _IPSET_READS:
        yield from map(written, options.values("-f", "--file"))
    elif verb:
        adds = verb in ("create", "new", "add") and not options.has("-!", "--exist")
        yield Change(Verb.CHANGE, Resource.FIREWALL, "an IP set", hazard=exists("it") if adds else None)
    elif word:
        raise UnknownSubcommandError(word)


def _firewall_cmd(command: Command) -> Outcomes:
    # A passthrough's own words are iptables', and `--service` only selects what another option reads or changes.
    own = command.args
    if "--passthrough" in own:
        start = own.index("--passthrough")
        is_read = _IPTABLES.parse(own[start + 2 :]).has(*_TABLE_READS)
        own = own[:start] if is_read else own[: start + 1]
    names = [word.partition("=")[0] for word in own if word.startswith("--")]
    reads = any(name.startswith(_FIREWALLD_READS) for name in names) or "--passthrough" in command.args
    if any(name.startswith(_FIREWALLD_CHANGES) for name in names) or ("--service" in names and not reads):
        creates = any(name.startswith("--new-") for name in names)
        yield Change(Verb.CHANGE, Resource.FIREWALL, "firewalld rules", hazard=exists("it") if creates else None)
    elif reads:
        return
    elif not all(map(is_known, own)):
        yield unseen(command)
    else:
        yield from unknown_option(command, Syntax("--zone --policy", "--permanent -q --quiet -h -V").parse(own))


_BACKENDS = ("iptables", "ip6tables", "ebtables", "arptables")
_TABLES = [backend + variant for backend in _BACKENDS for variant in ("", "-legacy", "-nft")]
_RESTORE = Syntax("-T --table -M --modprobe", "-c --counters -n --noflush -v --verbose", "-w --wait -W --wait-interval")

GRAMMARS: dict[str, CommandGrammar] = {
    **dict.fromkeys(_TABLES, _tables),
    **{
        f"{name}-restore": always(_firewall(f"{name.partition('-')[0]} rules"), _RESTORE, unless="-t --test -h -V")
        for name in _TABLES
    },
    **{f"{name}-save": _save for name in _TABLES},
    **unless_help(dict.fromkeys(("firewall-cmd", "firewall-offline-cmd"), _firewall_cmd)),
    **dict.fromkeys(
        ("iptables-apply", "ip6tables-apply"),
        always(_firewall("iptables rules"), Syntax("-t --timeout -w --write -c --command"), unless="-h -V"),
    ),
    "nft": _nft,
    "ipset": _ipset,
    "ufw": subcommands(
        Syntax(switches="-f --force"),
        {
            "enable|disable|reload|reset|default|allow|deny|reject|limit|delete|insert|prepend|route|rule|logging, "
            "app update|default": _firewall("ufw rules"),
            "status|show|version, app list|info": None,
        },
        unless="--dry-run",
    ),
    **dict.fromkeys(
        ("netfilter-persistent", "iptables-persistent"),
        subcommands(
            Syntax(), {"start|stop|restart|reload|force-reload|flush|save": _firewall("the saved iptables rules")}
        ),
    ),
    **dict.fromkeys(
        ("shorewall", "shorewall6"),
        subcommands(
            Syntax(switches="-q -v -t"),
            {
                "start|stop|restart|reload|clear|restore|safe-restart|allow|drop|reject": _firewall(
                    "Shorewall's rules"
                ),
                "check|status|show|dump|version": None,
            },
        ),
    ),
    # Tracked connections are no rules.
    "conntrack": by_option(
        Syntax(
            "-s --src --orig-src -d --dst --orig-dst -r --reply-src -q --reply-dst -p --proto -f --family -m --mark -o "
            "--output -w --zone --sport --dport --orig-port-src --orig-port-dst --state -u --status -t --timeout",
            "-L --dump -G --get -E --event -C --count -S --stats -n --src-nat -g "
            "--dst-nat -j --any-nat -z --zero -V -h",
        ),
        {"-D --delete -F --flush -U --update -I --create -A --add": configures},
    ),
}
