"""Finding processes and signalling them."""

from collections.abc import Sequence

from hookcheck.effects.commands.options import parse
from hookcheck.effects.commands.outcomes import Outcomes, unless_help, words
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Output
from hookcheck.model.holes import Hole, hole_names, is_known

_PID_OF = "pid_of_"
_HARMLESS = words("0 CONT 18 WINCH 28")
_RELOADING = words("HUP USR1 USR2 1 10 12")
_ENDING = words("TERM KILL INT QUIT ABRT STOP TSTP SEGV ALRM PIPE")
_SELECTORS = "-u --euid -U --uid -g --pgroup -G --group -P --parent -s --session -t --terminal -F --pidfile -d --ns"


def pid_of(process: str) -> str:
    """A hole for the id of `process`, from which `kill` can tell what it signals."""
    name = process.partition(" ")[0].rpartition("/")[2].replace("[", "").replace("]", "").strip("^$")
    return Hole.PROBED.named(_PID_OF + name) if is_known(name) else name


def signal_verb(signal: str | None) -> Verb | None:
    """What a signal does to a daemon, if anything."""
    name = (signal or "TERM").upper().removeprefix("SIG")
    if name in _HARMLESS:
        return None
    return Verb.RELOAD if name in _RELOADING else Verb.KILL


def _split_signal(args: Sequence[str]) -> tuple[str | None, list[str]]:
    """Takes out `-9` or `-KILL`, which getopt would read as a cluster."""
    for index, word in enumerate(args):
        name = word[1:].upper().removeprefix("SIG")
        if word.startswith("-") and (name.isdigit() or name in _HARMLESS | _RELOADING | _ENDING):
            return name, [*args[:index], *args[index + 1 :]]
    return None, list(args)


def _owner_of(pid_file: str) -> str:
    """The daemon that a pid file belongs to, given its path or the name of the hole that was read from it."""
    parts = pid_file.removesuffix(".pid").rpartition("/")[2].split("_")
    return "-".join(dict.fromkeys(part for part in parts if part not in ("var", "run")))


def process_with(pid: str) -> str:
    for name in hole_names(pid):
        if name.startswith(_PID_OF):
            return name.removeprefix(_PID_OF).replace("_", "-")
        if name.endswith(".pid") and Hole.PROBED.within(pid):
            return _owner_of(name)
    return pid


def _kill(command: Command) -> Outcomes:
    signal, args = _split_signal(command.args)
    options = parse(args, "-s --signal -n")
    verb = signal_verb(options.value("-s", "--signal", "-n") or signal)
    if verb and not options.has("-l", "-L", "--list", "--table"):
        yield from (Change(verb, Resource.PROCESS, process_with(pid)) for pid in options.operands)


def _kill_by_name(command: Command) -> Outcomes:
    signal, args = _split_signal(command.args)
    is_pkill = command.name == "pkill"
    signal_options = ("--signal",) if is_pkill else ("--signal", "-s")
    options = parse(args, f"--signal {_SELECTORS}" if is_pkill else "--signal -s -u --user -o -y")
    verb = signal_verb(options.value(*signal_options) or signal)
    if verb and not options.has("-l", "--list", "-V"):
        for name in (*options.operands, *map(_owner_of, options.values("-F", "--pidfile"))):
            yield Change(verb, Resource.PROCESS, name)


def _find_pids(command: Command) -> Outcomes:
    options = parse(command.args, _SELECTORS if command.name == "pgrep" else "-o -S")
    if options.operands and not (command.name == "pgrep" and options.has("-c", "--count")):
        yield Output(" ".join(map(pid_of, options.operands)) + "\n")


GRAMMARS: dict[str, CommandGrammar] = unless_help(
    {"kill": _kill, "pkill": _kill_by_name, "killall": _kill_by_name, "pidof": _find_pids, "pgrep": _find_pids}
)
