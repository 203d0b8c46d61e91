"""The commands that act on the shell itself."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from hookcheck.effects.commands.options import parse
from hookcheck.effects.commands.shells import script_of
from hookcheck.effects.paths import absolute
from hookcheck.effects.record import Site
from hookcheck.effects.shell import conditions
from hookcheck.effects.shell.flow import StatementContext
from hookcheck.effects.shell.result import EITHER, FAILURE, SUCCESS, Result, merge
from hookcheck.effects.shell.state import ARGUMENTS, UNKNOWN_ARGUMENTS, CallFrame, Value
from hookcheck.model import limits
from hookcheck.model.grammar import Verdict
from hookcheck.model.holes import Hole, derived, is_known, show
from hookcheck.model.source import located

if TYPE_CHECKING:
    from hookcheck.effects.shell.interpreter import Interpreter

Builtin = Callable[["Interpreter", Sequence[str], Site, StatementContext], Result]
_RELEASE_KEYS = ("ID", "NAME", "PRETTY_NAME", "VERSION", "VARIANT", "DISTRIB_", "UBUNTU_", "PLATFORM_ID", "BUILD_ID")


def _test(shell: Interpreter, argv: Sequence[str], site: Site, at: StatementContext) -> Result:
    return Result(
        conditions.evaluate(argv[1:] if argv[0] == "test" else argv[1:-1], shell.probes, globs=argv[0] == "[[")
    )


def _leave(shell: Interpreter, argv: Sequence[str], site: Site, at: StatementContext) -> Result:
    status = argv[1] if len(argv) > 1 else None
    if status is not None and is_known(status):
        result = Result(Verdict(status == "0"))
    else:
        result = Result(shell.state.status if status is None else shell.probes.status_in(status) or EITHER)
    if argv[0] == "return" and shell.frames:
        shell.frames[-1].returns.append((shell.state.copy(), result))
    elif argv[0] in ("break", "continue"):
        shell.loop_exits.append(shell.state.copy())
    shell.state.live = False
    shell.state.failed = argv[0] == "exit" and result.verdict.succeeds is False
    return result


def _set(shell: Interpreter, argv: Sequence[str], site: Site, at: StatementContext) -> Result:
    for index, word in enumerate(argv[1:], 1):
        if argv[index - 1][:1] in "-+" and argv[index - 1].endswith("o"):
            shell.state.errexit = argv[index - 1][0] == "-" if word == "errexit" else shell.state.errexit
            shell.state.pipefail = argv[index - 1][0] == "-" if word == "pipefail" else shell.state.pipefail
        elif word == "--" or not word.startswith(("-", "+")):
            shell.state.assign(ARGUMENTS, [tuple(argv[index + (word == "--") :])])
            break
        elif "e" in word:
            shell.state.errexit = word[0] == "-"
    return Result()


def _shift(shell: Interpreter, argv: Sequence[str], site: Site, at: StatementContext) -> Result:
    count = argv[1] if len(argv) > 1 else "1"

    def shifted(arguments: Value) -> Value:
        if not count.isdecimal():
            return (UNKNOWN_ARGUMENTS,)
        return arguments[int(count[:6]) :] or ((UNKNOWN_ARGUMENTS,) if UNKNOWN_ARGUMENTS in arguments else ())

    shell.state.assign(ARGUMENTS, map(shifted, shell.state.values(ARGUMENTS)))
    return Result()


def _cd(shell: Interpreter, argv: Sequence[str], site: Site, at: StatementContext) -> Result:
    target = next((word for word in argv[1:] if not word.startswith("-")), "")
    current = shell.state.cwd
    stack = next((each for each in shell.state.values("DIRSTACK") if isinstance(each, tuple)), ())
    if argv[0] == "pushd":
        shell.state.assign("DIRSTACK", [(current, *stack[: limits.NESTING])])
    elif argv[0] == "popd":
        target = stack[0] if stack else ""
        shell.state.assign("DIRSTACK", [stack[1:]])
    elif "-" in argv:
        previous, *others = shell.state.values("OLDPWD")
        target = previous if isinstance(previous, str) and not others else ""
    shell.state.assign("OLDPWD", [current or Hole.UNKNOWN.named("OLDPWD")])
    if target and is_known(target.partition("/")[0]) and not target.startswith(("/", "~")):
        target = f"{current or Hole.UNKNOWN.named('PWD')}/{target}"
    shell.state.assign("PWD", [target or Hole.UNKNOWN.named("PWD")])
    return Result(EITHER)


def _pwd(shell: Interpreter, argv: Sequence[str], site: Site, at: StatementContext) -> Result:
    return Result(SUCCESS, (shell.state.cwd or Hole.UNKNOWN.named("PWD"),))


def _read(shell: Interpreter, argv: Sequence[str], site: Site, at: StatementContext) -> Result:
    options = parse(argv[1:], "-a -d -i -n -N -p -t -u")
    lines = [line for line in (at.stdin or Hole.UNKNOWN.named("input")).splitlines() if line.strip()]
    separator = shell.state.separator
    if argv[0] != "read":
        shell.state.assign(next(iter(options.operands), "MAPFILE"), [tuple(lines)])
    elif array := options.value("-a"):
        shell.state.assign(array, [tuple(line.split(separator)) for line in lines])
    else:
        names = options.operands or ["REPLY"]
        for index, name in enumerate(names):
            shell.state.assign(name, (_column(line, separator, index, len(names), name) for line in lines))
    return Result(Verdict(on_success=shell.probes.listed(at.stdin or "")))


def _column(line: str, separator: str | None, index: int, count: int, name: str) -> str:
    columns = line.split(separator, count - 1)
    # With fewer columns than names the separator is probably another one.
    return columns[index].strip() if len(columns) == count else derived(name, line)


def _printf(shell: Interpreter, argv: Sequence[str], site: Site, at: StatementContext) -> Result:
    if len(argv) < 4 or argv[1] != "-v":
        return shell.execution.command(argv, site, shell.streams(at))
    shell.state.assign(argv[2], shell.execution.command((argv[0], *argv[3:]), site).outputs)
    return Result()


def _getopts(shell: Interpreter, argv: Sequence[str], site: Site, at: StatementContext) -> Result:
    for name in (*argv[2:3], "OPTARG", "OPTIND"):
        shell.state.assign(name, [Hole.UNKNOWN.named(name)])
    return Result(EITHER)


def _let(shell: Interpreter, argv: Sequence[str], site: Site, at: StatementContext) -> Result:
    return shell.arithmetic(" ".join(argv[1:]))


def _eval(shell: Interpreter, argv: Sequence[str], site: Site, at: StatementContext) -> Result:
    return shell.evaluate(located(script_of(argv[1:]), site.span), at)


def _trap(shell: Interpreter, argv: Sequence[str], site: Site, at: StatementContext) -> Result:
    operands = [word for word in argv[1:] if not word.startswith("-")]
    if len(operands) > 1:
        shell.traps.append(located(operands[0], site.span))
    return Result()


def _source(shell: Interpreter, argv: Sequence[str], site: Site, at: StatementContext) -> Result:
    if len(argv) < 2:
        return Result(FAILURE)
    shell.execution.uses.file(argv[1], "sources", site, shell.state.cwd)
    texts, inside = shell.execution.find(absolute(argv[1], shell.state.cwd), site, "sources")
    shell.execution.uses.sourcing(texts, site, inside)
    if not texts:
        if not argv[1].endswith(("-release", "/environment", "/etc/profile")) and "/etc/default/" not in argv[1]:
            shell.execution.record.unseen(f"the sourced file `{show(argv[1])}`, which is not in the project", site)
        shell.state.forget_defaults(_RELEASE_KEYS if argv[1].endswith("-release") else ("",))
        return Result(EITHER)
    name = f"source {argv[1]}"
    if any(frame.name == name for frame in shell.frames):
        return Result(EITHER)
    return merge([shell.within(CallFrame(name, inside, ()), text, partial(shell.evaluate, text, at)) for text in texts])


def _prefix(shell: Interpreter, argv: Sequence[str], site: Site, at: StatementContext) -> Result:
    """`command`, `builtin` and `exec` run the rest, but never a function."""
    options = parse(argv[1:], "-a", stop_at_operand=True)
    if options.has("-v", "-V"):
        return _locate(shell, ["type", *options.operands], site, at)
    if not options.operands or options.operand(0).startswith("{"):  # As in `exec {descriptor}>file`.
        return Result()
    result = shell.invoke(options.operands, site, at, functions=False)
    shell.state.live &= argv[0] != "exec"
    return result


def _locate(shell: Interpreter, argv: Sequence[str], site: Site, at: StatementContext) -> Result:
    return shell.probes.locate(argv[-1:])


def _constant(verdict: Verdict) -> Builtin:
    return lambda shell, argv, site, at: Result(verdict)


BUILTINS: dict[str, Builtin] = {
    **dict.fromkeys(("test", "[", "[["), _test),
    **dict.fromkeys(("exit", "return", "break", "continue"), _leave),
    **dict.fromkeys(("cd", "pushd", "popd"), _cd),
    **dict.fromkeys(("read", "mapfile", "readarray"), _read),
    **dict.fromkeys(("source", "."), _source),
    **dict.fromkeys(("command", "builtin", "exec", "coproc"), _prefix),
    **dict.fromkeys(("type", "hash"), _locate),
    **dict.fromkeys((":", "true", "/bin/true", "/usr/bin/true"), _constant(SUCCESS)),
    **dict.fromkeys(("false", "/bin/false", "/usr/bin/false"), _constant(FAILURE)),
    **dict.fromkeys(("alias", "unalias", "shopt", "umask", "ulimit", "wait", "disown", "jobs"), _constant(EITHER)),
    "eval": _eval,
    "getopts": _getopts,
    "let": _let,
    "printf": _printf,
    "pwd": _pwd,
    "set": _set,
    "shift": _shift,
    "trap": _trap,
}
