"""Commands that run another command."""

from collections.abc import Sequence
from itertools import takewhile

from hookcheck.effects.commands.options import parse
from hookcheck.effects.commands.outcomes import Outcomes
from hookcheck.effects.commands.shells import read_script, script_of
from hookcheck.effects.commands.streams import FOUND
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Output, RunCommand, RunScript
from hookcheck.model.holes import Hole, is_known

_SUDO_VALUED = "-u --user -g --group -h --host -p --prompt -C -D --chdir -R --chroot -T -U -r -t"
_SSH_VALUED = "-b -B -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
_SYSTEMD_RUN_VALUED = (
    "-u --unit -p --property -E --setenv -H --host -M --machine --description --slice --uid --gid --nice "
    "--service-type --working-directory --on-active --on-boot --on-startup --on-unit-active --on-unit-inactive "
    "--on-calendar --timer-property"
)
_XARGS_VALUED = "-I -n --max-args -L -P --max-procs -d --delimiter -a --arg-file -s -E"
_MOST_XARGS_RUNS = 32


def _prefix(valued: str = "", *, skip: int = 0, unless: str = "", shell: bool = False) -> CommandGrammar:
    """A wrapper with `skip` operands of its own. With `shell`, it starts a shell when no command is given."""

    def grammar(command: Command) -> Outcomes:
        options = parse(command.args, valued, stop_at_operand=True)
        if options.has("--help", "--version", *unless.split()):
            return
        if argv := options.operands[skip:]:
            yield RunCommand(argv)
        elif shell:
            yield from read_script(command)

    return grammar


def _without_assignments(argv: Sequence[str]) -> tuple[str, ...]:
    while argv and (argv[0] == "-" or ("=" in argv[0] and argv[0].partition("=")[0].isidentifier())):
        argv = argv[1:]
    return tuple(argv)


def _sudo(command: Command) -> Outcomes:
    options = parse(command.args, _SUDO_VALUED, stop_at_operand=True)
    if options.has("-l", "--list", "-v", "--validate", "-V", "--version", "--help", "-e", "--edit"):
        return
    if argv := _without_assignments(options.operands):
        yield RunCommand(argv, environment=options.operands[: -len(argv)])
    elif options.has("-s", "--shell", "-i", "--login"):
        yield from read_script(command)


def _su(command: Command) -> Outcomes:
    options = parse(command.args, "-c --command --session-command -s --shell -u --user -g --group -G -w")
    if (script := options.value("-c", "--command", "--session-command")) is not None and not options.has("-u"):
        yield RunScript(script, "bash")
    elif options.has("-u", "--user"):
        yield from _prefix("-u --user -g --group -G -w")(command)
    else:
        yield from read_script(command)


def _env(command: Command) -> Outcomes:
    options = parse(command.args, "-u --unset -C --chdir -S --split-string", stop_at_operand=True)
    if split := options.value("-S", "--split-string"):
        yield RunScript(script_of([split, *options.operands]))
    elif argv := _without_assignments(options.operands):
        yield RunCommand(argv, environment=options.operands[: -len(argv)])


def _flock(command: Command) -> Outcomes:
    argv = parse(command.args, "-w --wait --timeout -E --conflict-exit-code", stop_at_operand=True).operands[1:]
    if len(argv) > 1 and argv[0] in ("-c", "--command"):
        yield RunScript(argv[1])
    elif argv:
        yield RunCommand(argv)


def _watch(command: Command) -> Outcomes:
    if argv := parse(command.args, "-n --interval", stop_at_operand=True).operands:
        yield RunScript(script_of(argv))


def _ssh(command: Command) -> Outcomes:
    after_host = parse(command.args, _SSH_VALUED, stop_at_operand=True).operands[1:]
    if argv := parse(after_host, _SSH_VALUED, stop_at_operand=True).operands:
        # As plain words, the remote command keeps its standard input: `ssh host bash -s <<EOF`.
        split = argv if len(argv) > 1 else tuple(argv[0].split())
        if command.stdin is not None and not any(mark in word for word in split for mark in " \n;&|<>$`'\"(#"):
            yield RunCommand(split)
        else:
            yield RunScript(script_of(argv), "bash")
    else:
        yield from read_script(command)


def _pdsh(command: Command) -> Outcomes:
    if argv := parse(command.args, "-w -x -g -l -R -f -t -u", stop_at_operand=True).operands:
        yield RunScript(script_of(argv), "bash")


def _systemd_run(command: Command) -> Outcomes:
    options = parse(command.args, _SYSTEMD_RUN_VALUED, stop_at_operand=True)
    if options.operands:
        yield RunCommand(options.operands, deferred=not options.has("--wait", "--scope", "--pipe", "-P", "--pty", "-t"))


def _at(command: Command) -> Outcomes:
    options = parse(command.args, "-f -q -t")
    if file := options.value("-f"):
        yield RunCommand(("sh", file), deferred=True)
    elif command.stdin is not None and not options.has("-l", "-r", "-d", "-c"):
        yield RunScript(command.stdin, deferred=True)


def _tmux(command: Command) -> Outcomes:
    argv = parse(command.args, "-L -S -f", stop_at_operand=True).operands
    if argv and argv[0] in ("new", "new-session", "new-window", "neww", "split-window", "run", "run-shell"):
        inner = parse(argv[1:], "-s -n -c -t -e -x -y", stop_at_operand=True).operands
        if inner:
            yield RunScript(inner[0]) if len(inner) == 1 else RunCommand(inner)


def _xargs(command: Command) -> Outcomes:
    options = parse(command.args, _XARGS_VALUED, stop_at_operand=True, attached="-i -l -e")
    argv = options.operands or ("echo",)
    text = command.stdin
    if text is None or options.has("-a", "--arg-file"):
        text = Hole.PROBED.named("input")
    marker = options.value("-I", "-i", "--replace") or ("{}" if options.has("-i", "--replace") else None)
    delimiter = "\0" if options.has("-0", "--null") else options.value("-d", "--delimiter")
    separator = delimiter.replace("\\n", "\n") if delimiter else "\n" if marker else None
    items = [item.strip() for item in text.split(separator) if item.strip()]
    if marker:
        runs = [tuple(word.replace(marker, item) if marker in word else word for word in argv) for item in items]
    elif (count := (options.value("-n", "--max-args") or "")[:9]).isdecimal() and int(count):
        runs = [(*argv, *items[start : start + int(count)]) for start in range(0, len(items), int(count))]
    elif options.has("-L", "-l"):
        runs = [(*argv, *line.split()) for line in text.splitlines() if line.strip()]
    else:
        runs = [(*argv, *items)] if items or not options.has("-r", "--no-run-if-empty") else []
    yield from map(RunCommand, runs[:_MOST_XARGS_RUNS])
    if len(runs) > _MOST_XARGS_RUNS:
        yield Change(Verb.RUN, Resource.CODE, f"what `xargs` runs after its first {_MOST_XARGS_RUNS} commands")


def _find(command: Command) -> Outcomes:
    args = [word for word in command.args if word not in ("-H", "-L", "-P")]
    end = next((index for index, word in enumerate(args) if word.startswith(("-", "(", "!"))), len(args))
    name = args[args.index("-name") + 1] if "-name" in args[:-1] else "*"
    is_literal = is_known(name) and not any(mark in name for mark in "*?[")
    found = [f"{root.rstrip('/')}/{name if is_literal else FOUND}" for root in args[:end] or ["."]]
    if not {"-printf", "-ls", "-delete", "-exec", "-execdir"}.intersection(args) and end == 1:
        yield Output(f"{args[0].rstrip('/')}/{FOUND}")
    rest = iter(args[end:])
    for word in rest:
        if word == "-delete":
            yield from (Change(Verb.DELETE, Resource.FILE, path) for path in found)
        elif word in ("-exec", "-execdir", "-ok", "-okdir"):
            argv = list(takewhile(lambda part: part not in (";", "+"), rest))
            for path in found if argv else ():
                yield RunCommand(tuple(part.replace("{}", path) if "{}" in part else part for part in argv))


GRAMMARS: dict[str, CommandGrammar] = {
    **dict.fromkeys(("sudo", "doas"), _sudo),
    **dict.fromkeys(("su", "runuser"), _su),
    **dict.fromkeys(("at", "batch"), _at),
    **dict.fromkeys(("nohup", "setsid", "busybox", "chronic", "unbuffer", "eatmydata"), _prefix()),
    "env": _env,
    "flock": _flock,
    "watch": _watch,
    "ssh": _ssh,
    **dict.fromkeys(("pdsh", "clush"), _pdsh),
    "systemd-run": _systemd_run,
    "tmux": _tmux,
    "xargs": _xargs,
    "find": _find,
    "timeout": _prefix("-k --kill-after -s --signal", skip=1),
    "nice": _prefix("-n --adjustment"),
    "ionice": _prefix("-c --class -n --classdata", unless="-p --pid"),
    "chrt": _prefix(skip=1, unless="-p --pid"),
    "taskset": _prefix(skip=1, unless="-p --pid"),
    "stdbuf": _prefix("-i -o -e --input --output --error"),
    "time": _prefix("-f --format -o --output"),
    "command": _prefix(unless="-v -V"),
    "strace": _prefix("-o -e -p -s"),
    "nsenter": _prefix("-t --target -S --setuid -G --setgid", shell=True),
    "chroot": _prefix("--userspec --groups", skip=1, shell=True),
    "unshare": _prefix("--propagation -S --setuid -G --setgid -R --root -w --wd", shell=True),
    "setpriv": _prefix("--reuid --regid --ruid --rgid --euid --egid --groups --inh-caps --bounding-set"),
    "sshpass": _prefix("-p -f -d -P"),
    "screen": _prefix("-S -c -t -h -Logfile", unless="-l -r -X -v"),
    "systemd-inhibit": _prefix("--what --who --why --mode", unless="--list"),
    "systemd-cat": _prefix("-t --identifier -p --priority"),
}
