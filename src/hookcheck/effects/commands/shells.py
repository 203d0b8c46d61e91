"""Shells, and the interpreters whose code cannot be analysed."""

from collections.abc import Sequence

from hookcheck.effects.commands.options import parse
from hookcheck.effects.commands.outcomes import Outcomes
from hookcheck.effects.commands.sed import perl_in_place
from hookcheck.effects.commands.streams import concatenate
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, RunCommand, RunFile, RunScript
from hookcheck.model.holes import show


def script_of(argv: Sequence[str]) -> str:
    """The script that a tool such as ssh makes of its words. A single word keeps its positions, as do several lines."""
    if any("\n" in word for word in argv):
        return concatenate([part for word in argv for part in (" ", word)][1:])
    return argv[0] if len(argv) == 1 else " ".join(argv)


def read_script(command: Command) -> Outcomes:
    """For a command that starts a shell on its standard input."""
    if command.stdin is not None:
        yield RunScript(command.stdin, "bash")


def _shell(command: Command) -> Outcomes:
    args, flags = command.args, ""
    while args and args[0].startswith(("-", "+")):
        option, args = args[0], args[1:]
        if option in ("--help", "--version"):
            return
        if option in ("-", "--"):
            break
        if not option.startswith("--"):
            flags += option[1:]
        if option in ("--rcfile", "--init-file") or (not option.startswith("--") and option.endswith(("o", "O"))):
            args = args[1:]
    if "n" in flags:
        return
    if "c" in flags:
        if args:
            yield RunScript(args[0], command.name, args[2:])
    elif args and "s" not in flags and args[0] != "/dev/stdin":
        yield RunFile(args[0], command.name, args[1:])
    elif command.stdin is not None:
        yield RunScript(command.stdin, command.name, args if "s" in flags else args[1:])


def _interpreter(language: str, inline: str, version: str) -> CommandGrammar:
    def grammar(command: Command) -> Outcomes:
        options = parse(command.args, inline, stop_at_operand=True)
        if len(command.args) == 1 and options.has("--help", "--version", version):
            return
        if language == "Python" and command.args[:2] == ("-m", "pip"):
            yield RunCommand(command.args[1:])
        elif options.has(*inline.split()) or options.operand(0) in ("", "-"):
            yield Change(Verb.RUN, Resource.CODE, f"a {language} script")
        else:
            yield Change(Verb.RUN, Resource.CODE, f"the {language} script {show(options.operand(0))}")

    return grammar


def _perl(command: Command) -> Outcomes:
    yield from perl_in_place(command) or _interpreter("Perl", "-e -E", "-v")(command)


GRAMMARS: dict[str, CommandGrammar] = {
    **dict.fromkeys(("sh", "bash", "dash", "ash", "ksh", "zsh"), _shell),
    **dict.fromkeys(("python", "python2", "python3", "python[23].*"), _interpreter("Python", "-c -m", "-V")),
    **dict.fromkeys(("node", "nodejs"), _interpreter("JavaScript", "-e --eval -p", "-v")),
    "perl": _perl,
    "ruby": _interpreter("Ruby", "-e", "-v"),
}
