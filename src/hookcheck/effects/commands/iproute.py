"""iproute2: `ip`, `bridge` and `tc`, which accept any abbreviation of their words."""

from collections.abc import Sequence

from hookcheck.effects.commands.outcomes import Outcomes, exists, expand, gone, unless_help, unseen
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Feed, RunCommand
from hookcheck.model.holes import is_known

# In the order in which each tool resolves an abbreviation.
_OBJECTS = {
    "ip": "address addrlabel maddress route rule neighbor neighbour ntable link l2tp fou ila macsec tunnel tuntap tap "
    "token monitor xfrm mroute mrule netns netconf vrf sr nexthop mptcp",
    "bridge": "link fdb mdb vlan vni monitor",
    "tc": "qdisc class filter chain actions monitor",
}
_VERBS = (
    "add change chg replace delete list show lst get flush append prepend save restore set update deleteall del "
    "allocspi setdefault property help"
)
_READS = ("", "list", "show", "lst", "get", "save", "help")
_VALUED = ("-f", "-family", "-n", "-netns", "-l", "-loops", "-rc", "-rcvbuf")
_WHAT = {
    "address": "an address",
    "route": "a route",
    "rule": "a routing rule",
    "link": "a link",
    "neighbor": "a neighbour entry",
    "neighbour": "a neighbour entry",
    "tunnel": "a tunnel",
    "xfrm": "IPsec state",
    "qdisc": "traffic control settings",
    "class": "traffic control settings",
    "filter": "traffic control settings",
}
_REPEATED = {"rule": Hazard("adds the same rule again, or fails because it exists")}


def _iproute(command: Command) -> Outcomes:
    args = command.args
    while args and args[0].startswith("-"):
        option = "-" + args[0].lstrip("-")
        if option in ("-b", "-batch"):
            yield from _batch(command, args[1:2])
            return
        args = args[2:] if option in _VALUED else args[1:]
    # An unknown word before an object is an option, such as the address family.
    while len(args) > 1 and not is_known(args[0]) and expand(args[1], _OBJECTS[command.name]) and args[1] != "add":
        args = args[1:]
    if args:
        yield from _on_object(command, args)


def _batch(command: Command, file: Sequence[str]) -> Outcomes:
    if file and file[0] not in ("-", "/dev/stdin"):
        yield Feed(file[0], (command.name, "-batch", "-"), (unseen(command),))
        return
    if command.stdin is None:
        yield unseen(command)
        return
    for line in command.stdin.splitlines():
        if args := line.partition("#")[0].split():
            yield from _on_object(command, args)


def _on_object(command: Command, args: Sequence[str]) -> Outcomes:
    kind = expand(args[0], _OBJECTS[command.name])
    word, *rest = args[2 if kind == "xfrm" else 1 :] or [""]
    verb = "set" if (command.name, kind) == ("ip", "link") and word in ("s", "se") else expand(word, _VERBS)
    if not is_known(word) or not (kind or is_known(args[0])):
        yield unseen(command)
    elif kind in ("netns", "vrf") and expand(word, "exec"):
        if rest[1:]:
            yield RunCommand(tuple(rest[1:]))
    elif kind and kind != "monitor" and verb not in _READS and "help" not in rest:
        what = _WHAT.get(kind, f"{kind} settings")
        if verb == "add":
            hazard = _REPEATED.get(kind) or exists("it", certain=kind in ("address", "route", "link"))
            yield Change(Verb.CREATE, Resource.NETWORK, what, hazard=hazard)
        elif verb == "delete":
            yield Change(Verb.DELETE, Resource.NETWORK, what, hazard=gone("it", certain=False))
        else:
            yield Change(Verb.DELETE if verb == "flush" else Verb.CHANGE, Resource.NETWORK, what)


GRAMMARS: dict[str, CommandGrammar] = unless_help(dict.fromkeys(_OBJECTS, _iproute))
