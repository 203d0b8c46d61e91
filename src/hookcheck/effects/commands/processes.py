"""Finding processes and signalling them."""

from collections.abc import Iterable, Sequence

from hookcheck.effects.commands.options import Options, Style, Syntax
from hookcheck.effects.commands.outcomes import Outcomes, words
from hookcheck.effects.commands.readings import Judge, parsed_by
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Outcome, Output
from hookcheck.model.holes import Hole, hole_names, is_known

_PID_OF = "pid_of_"
_HARMLESS = words("0 CONT 18 WINCH 28")
_RELOADING = words("HUP USR1 USR2 1 10 12")
_ENDING = words(
    "TERM KILL INT QUIT ABRT STOP TSTP SEGV ALRM PIPE ILL TRAP BUS FPE SYS VTALRM XCPU XFSZ PROF PWR IO POLL"
)
_PGREP = Syntax(
    "-u --euid -U --uid -g --pgroup -G --group -P --parent -s --session -t --terminal -F --pidfile -d --delimiter --ns "
    "--nslist --signal -O --older -r --runstates -q --queue --cgroup",
    "-f --full -x --exact -n --newest -o --oldest -i --ignore-case -c --count -e --echo -l -a -v -L -w -A -V -h",
)
_KILLALL = Syntax(
    "--signal -s -u --user -o --older-than -y --younger-than -n --ns -Z --context",
    "-e --exact -I --ignore-case -g --process-group -i -l --list -q --quiet -r --regexp -v --verbose -w --wait -V",
)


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


def _signalling(syntax: Syntax, judge: Judge) -> CommandGrammar:
    """`judge` finds `-9` or `-KILL` as `--signal`."""
    judged = parsed_by(syntax)(judge)

    def grammar(command: Command) -> Iterable[Outcome]:
        signal, args = _split_signal(command.args)
        return judged(Command(command.name, ("--signal", signal, *args) if signal else command.args))

    return grammar


def _kill(command: Command, options: Options) -> Outcomes:
    verb = signal_verb(options.value("-s", "--signal", "-n"))
    if verb and not options.has("-l", "-L", "--list", "--table"):
        yield from (Change(verb, Resource.PROCESS, process_with(pid)) for pid in options.operands)


def _kill_by_name(command: Command, options: Options) -> Outcomes:
    is_pkill = command.name == "pkill"
    verb = signal_verb(options.value("--signal") if is_pkill else options.value("--signal", "-s"))
    if not verb or options.has("-l", "--list", "-V", "-h"):
        return
    names = [*options.operands, *map(_owner_of, options.values("-F", "--pidfile"))]
    if not names and options.given:  # Selected by user, parent or session.
        names = [Hole.UNKNOWN.named("selected")]
    yield from (Change(verb, Resource.PROCESS, name) for name in names)


def _fuser(command: Command, options: Options) -> Outcomes:
    if options.has("-k", "--kill") and (verb := signal_verb(options.value("--signal"))):
        yield Change(verb, Resource.PROCESS, Hole.PROBED.named("fuser"))


def _find_pids(command: Command, options: Options) -> Outcomes:
    if options.operands and not (command.name == "pgrep" and options.has("-c", "--count")):
        yield Output(" ".join(map(pid_of, options.operands)) + "\n")


GRAMMARS: dict[str, CommandGrammar] = {
    "kill": _signalling(Syntax("-s --signal -n -q --queue", "-l -L --list --table", style=Style.EXACT), _kill),
    "pkill": _signalling(_PGREP, _kill_by_name),
    "killall": _signalling(_KILLALL, _kill_by_name),
    "fuser": _signalling(Syntax("--signal -n --namespace", "-k --kill -m -M -s -u -v -a -c -i -w"), _fuser),
    "pidof": parsed_by(Syntax("-o -S -d", "-s -c -x -q -n -z -w"))(_find_pids),
    "pgrep": parsed_by(_PGREP)(_find_pids),
}
