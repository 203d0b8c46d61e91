"""iproute2: `ip`, `bridge` and `tc`, which accept any abbreviation of their words."""

from collections.abc import Sequence

from hookcheck.effects.commands.outcomes import Outcomes, exists, expand, gone, unless_help, unread, unseen, words
from hookcheck.effects.commands.readings import unknown_subcommand
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Feed, RunCommand
from hookcheck.model.holes import is_known, show

# In the order in which each tool resolves an abbreviation.
_OBJECTS = {
    "ip": "address addrlabel maddress route rule neighbor neighbour ntable link l2tp fou ila macsec tunnel tuntap tap "
    "tcpmetrics tcp_metrics token monitor xfrm mroute mrule netns netconf vrf sr nexthop mptcp ioam help stats",
    "bridge": "link fdb mdb vlan vni monitor help",
    "tc": "qdisc class filter chain actions monitor help",
}
_OPTIONS = {
    "ip": "loops family 4 6 0 M B human human-readable iec stats statistics details resolve oneline timestamp tshort "
    "Version force batch brief json pretty rcvbuf color help netns Numeric all echo",
    "bridge": "help Version stats statistics details oneline timestamp family 4 6 netns color compressvlans force json "
    "pretty batch",
    "tc": "stats statistics details raw pretty graph Version iec help force batch netns Numeric names nm cf conf color "
    "timestamp tshort json oneline brief echo",
}
_VALUED = ("loops", "family", "rcvbuf", "netns", "cf", "conf")
_VERBS = (
    "add change chg replace delete list show lst get flush append prepend save restore set update deleteall del "
    "allocspi setdefault property attach link help showdump identify pids list-id xstats afstats count getdefault"
)
_READS = words("list show lst get save help showdump identify pids list-id xstats afstats count getdefault")
_INERT_OBJECTS = ("monitor", "help", "tcpmetrics", "tcp_metrics", "stats")
_SET_FIRST = ("link", "netns")  # For these, `s` is `set` and not `show`.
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
    args, in_all_namespaces = command.args, False
    while args and args[0].startswith("-"):
        word, args = args[0], args[1:]
        if word == "--":
            break
        option = expand(word.lstrip("-").partition("=")[0], _OPTIONS[command.name])
        if option in ("help", "Version"):
            return
        if option == "batch":
            yield from _batch(command, args[:1])
            return
        if not option:
            yield unread(f"the option `{show(word)}` of `{command.name}`")
        in_all_namespaces |= option == "all"
        args = args[1:] if option in _VALUED else args
    if in_all_namespaces and len(args) > 2 and expand(args[1], "exec"):
        args = (*args[:2], "all", *args[2:])  # Where the namespace's name would be.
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
    verb = "set" if command.name == "ip" and kind in _SET_FIRST and word in ("s", "se") else expand(word, _VERBS)
    asks_for_help = rest[:1] == ["help"] or (rest[-1:] == ["help"] and rest[-3:-2] == ["type"])
    if kind in _INERT_OBJECTS or (kind == "xfrm" and "monitor" in args[1:2]):
        return
    if not is_known(word) or not (kind or is_known(args[0])):
        yield unseen(command)
    elif kind in ("netns", "vrf") and expand(word, "exec"):
        if rest[1:]:
            yield RunCommand(tuple(rest[1:]))
    elif not kind or (word and not verb):
        yield unknown_subcommand(command, *args[: 2 if kind else 1])
    elif verb and verb not in _READS and not asks_for_help:
        what = _WHAT.get(kind, f"{kind} settings")
        if verb == "add":
            hazard = _REPEATED.get(kind) or exists("it", certain=kind in ("address", "route", "link"))
            yield Change(Verb.CREATE, Resource.NETWORK, what, hazard=hazard)
        elif verb == "delete":
            yield Change(Verb.DELETE, Resource.NETWORK, what, hazard=gone("it", certain=False))
        else:
            yield Change(Verb.DELETE if verb == "flush" else Verb.CHANGE, Resource.NETWORK, what)


GRAMMARS: dict[str, CommandGrammar] = unless_help(dict.fromkeys(_OBJECTS, _iproute))
