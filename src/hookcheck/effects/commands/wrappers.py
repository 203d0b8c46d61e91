"""Commands that run another command."""

from collections.abc import Sequence
from itertools import takewhile

from hookcheck.effects.commands.options import Options, Syntax, parse
from hookcheck.effects.commands.outcomes import Outcomes
from hookcheck.effects.commands.readings import parsed_by
from hookcheck.effects.commands.shells import read_script, script_of
from hookcheck.effects.commands.streams import FOUND
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Output, RunCommand, RunScript
from hookcheck.model.holes import Hole, is_known

_MOST_XARGS_RUNS = 32
_NAMESPACES = "-m --mount -u --uts -i --ipc -n --net -p --pid -C --cgroup -U --user -T --time"


def _leading(valued: str = "", switches: str = "", attached: str = "") -> Syntax:
    """A wrapper's options end where the command begins."""
    return Syntax(valued, switches, attached, stop_at_operand=True)


_SUDO = _leading(
    "-u --user -g --group -h --host -p --prompt -C --close-from -D --chdir -R --chroot -T --command-timeout -U "
    "--other-user -r --role -t --type",
    "-A --askpass -b --background -B -E -e --edit -H --set-home -i --login -K -k -l --list -n --non-interactive -N -P "
    "--preserve-groups -S --stdin -s --shell -V -v --validate",
    "--preserve-env",
)
_SU = Syntax(
    "-c --command --session-command -s --shell -u --user -g --group -G --supp-group -w --whitelist-environment",
    "-l --login -m -p --preserve-environment -f --fast -P --pty",
)
_SSH = _leading(
    "-b -B -c -D -E -e -F -I -i -J -L -l -m -O -o -p -P -Q -R -S -W -w",
    "-A -a -C -f -G -g -K -k -M -N -n -q -s -T -t -V -v -X -x -Y -y",
)
_SYSTEMD_RUN = _leading(
    """
    -u --unit -p --property -E --setenv -H --host -M --machine --description --slice --uid --gid --nice --service-type
    --working-directory --on-active --on-boot --on-startup --on-unit-active --on-unit-inactive --on-calendar
    --timer-property --path-property --socket-property
    """,
    "--wait --scope --pipe -P --pty -t -q --quiet -G --collect --no-block -r --remain-after-exit --user --system -d "
    "--same-dir --no-ask-password --send-sighup",
)
_XARGS = _leading(
    "-I -n --max-args -L -P --max-procs -d --delimiter -a --arg-file -s --max-chars -E --process-slot-var",
    "-0 --null -r --no-run-if-empty -t --verbose -p --interactive -x --exit -o --open-tty",
    "-i --replace -l --max-lines -e --eof",
)


def _prefix(
    valued: str = "", switches: str = "", attached: str = "", *, skip: int = 0, unless: str = "", shell: bool = False
) -> CommandGrammar:
    """A wrapper with `skip` operands of its own. With `shell`, it starts a shell when no command is given."""

    @parsed_by(_leading(valued, f"{switches} {unless}", attached))
    def grammar(command: Command, options: Options) -> Outcomes:
        if options.has(*unless.split()):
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


@parsed_by(_SUDO)
def _sudo(command: Command, options: Options) -> Outcomes:
    if options.has("-l", "--list", "-v", "--validate", "-V", "-e", "--edit"):
        return
    if argv := _without_assignments(options.operands):
        yield RunCommand(argv, environment=options.operands[: -len(argv)])
    elif options.has("-s", "--shell", "-i", "--login"):
        yield from read_script(command)


def _su(command: Command) -> Outcomes:
    if _SU.up_to_operand().parse(command.args).has("-u", "--user"):
        yield from _prefix(_SU.valued, _SU.switches)(command)
    else:
        yield from _su_shell(command)


@parsed_by(_SU)
def _su_shell(command: Command, options: Options) -> Outcomes:
    if (script := options.value("-c", "--command", "--session-command")) is not None:
        yield RunScript(script, "bash")
    elif arguments := [word for word in options.operands if word != "-"][1:]:  # They are passed to the user's shell.
        yield RunCommand(("bash", *arguments))
    else:
        yield from read_script(command)


@parsed_by(_leading("-u --unset -C --chdir -S --split-string -a --argv0", "-i --ignore-environment --null -v --debug"))
def _env(command: Command, options: Options) -> Outcomes:
    if split := options.value("-S", "--split-string"):
        yield RunScript(script_of([split, *options.operands]))
    elif argv := _without_assignments(options.operands):
        yield RunCommand(argv, environment=options.operands[: -len(argv)])


@parsed_by(
    _leading(
        "-w --wait --timeout -E --conflict-exit-code",
        "-s --shared -x -e --exclusive -u --unlock -n --nb --nonblock -o --close -F --no-fork --verbose",
    )
)
def _flock(command: Command, options: Options) -> Outcomes:
    argv = options.operands[1:]
    if len(argv) > 1 and argv[0] in ("-c", "--command"):
        yield RunScript(argv[1])
    elif argv:
        yield RunCommand(argv)


@parsed_by(
    _leading("-n --interval -q --equexit", "-t --no-title -b -c --color -e -g -p -x --exec -w", "-d --differences")
)
def _watch(command: Command, options: Options) -> Outcomes:
    if argv := options.operands:
        yield RunScript(script_of(argv))


@parsed_by(_SSH)
def _ssh(command: Command, options: Options) -> Outcomes:
    if argv := _SSH.parse(options.operands[1:]).operands:
        # As plain words, the remote command keeps its standard input: `ssh host bash -s <<EOF`.
        split = argv if len(argv) > 1 else tuple(argv[0].split())
        if command.stdin is not None and not any(mark in word for word in split for mark in " \n;&|<>$`'\"(#"):
            yield RunCommand(split)
        else:
            yield RunScript(script_of(argv), "bash")
    else:
        yield from read_script(command)


@parsed_by(_leading("-w -x -g -l -R -f -t -u", "-a -b -B -S -N -q -L"))
def _pdsh(command: Command, options: Options) -> Outcomes:
    if argv := options.operands:
        yield RunScript(script_of(argv), "bash")


@parsed_by(_SYSTEMD_RUN)
def _systemd_run(command: Command, options: Options) -> Outcomes:
    if options.operands:
        yield RunCommand(options.operands, deferred=not options.has("--wait", "--scope", "--pipe", "-P", "--pty", "-t"))


@parsed_by(Syntax("-f -q -t -u", "-l -r -d -c -m -M -v -b -V"))
def _at(command: Command, options: Options) -> Outcomes:
    if file := options.value("-f"):
        yield RunCommand(("sh", file), deferred=True)
    elif command.stdin is not None and not options.has("-l", "-r", "-d", "-c"):
        yield RunScript(command.stdin, deferred=True)


@parsed_by(_leading("-L -S -f -c -T", "-u -v -l -C -D -N -V"))
def _tmux(command: Command, options: Options) -> Outcomes:
    yield from map(RunScript, options.values("-c"))
    action = options.operand(0)
    if action in ("new", "new-session", "new-window", "neww", "split-window", "run", "run-shell"):
        if inner := parse(options.operands[1:], "-s -n -c -t -e -x -y -F -l", stop_at_operand=True).operands:
            yield RunScript(inner[0]) if len(inner) == 1 else RunCommand(inner)
    elif action in ("send", "send-keys"):
        yield Change(Verb.RUN, Resource.CODE, "the keys that `tmux` sends")


@parsed_by(_XARGS)
def _xargs(command: Command, options: Options) -> Outcomes:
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
    elif options.has("-L", "-l", "--max-lines"):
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
    **dict.fromkeys(("nohup", "busybox", "chronic", "unbuffer", "eatmydata", "fakeroot"), _prefix()),
    "setsid": _prefix(switches="-c --ctty -f --fork -w --wait"),
    "env": _env,
    "flock": _flock,
    "watch": _watch,
    "ssh": _ssh,
    **dict.fromkeys(("pdsh", "clush"), _pdsh),
    "systemd-run": _systemd_run,
    "tmux": _tmux,
    "xargs": _xargs,
    "find": _find,
    "timeout": _prefix("-k --kill-after -s --signal", "--foreground --preserve-status -v --verbose", skip=1),
    "nice": _prefix("-n --adjustment"),
    "ionice": _prefix("-c --class -n --classdata", "-t --ignore", unless="-p --pid"),
    "chrt": _prefix(
        "-T -P -D", "-f --fifo -r --rr -o --other -b --batch -i --idle -d -R -v", skip=1, unless="-p --pid"
    ),
    "taskset": _prefix(switches="-c --cpu-list -a --all-tasks", skip=1, unless="-p --pid"),
    "stdbuf": _prefix("-i -o -e --input --output --error"),
    "time": _prefix("-f --format -o --output", "-p --portability -v --verbose -a --append -q"),
    "command": _prefix(switches="-p", unless="-v -V"),
    "strace": _prefix("-o -e -p -s -u -E -P", "-f -t -T -c -v -y -q -r"),
    "nsenter": _prefix(
        "-t --target -S --setuid -G --setgid -W --wdns",
        "-a --all -F --no-fork -Z --preserve-credentials",
        f"{_NAMESPACES} -r --root -w --wd",
        shell=True,
    ),
    "chroot": _prefix("--userspec --groups", "--skip-chdir", skip=1, shell=True),
    "unshare": _prefix(
        "--propagation -S --setuid -G --setgid -R --root -w --wd --setgroups --map-user --map-group",
        f"{_NAMESPACES} -f --fork -r --map-root-user -c --map-current-user --mount-proc --kill-child",
        shell=True,
    ),
    "setpriv": _prefix(
        "--reuid --regid --ruid --rgid --euid --egid --groups --inh-caps --bounding-set --ambient-caps",
        "--clear-groups --keep-groups --init-groups --no-new-privs --reset-env",
    ),
    "sshpass": _prefix("-p -f -d -P", "-e -v"),
    "screen": _prefix("-S -c -t -h -p -Logfile", "-d -D -m -L -A -U -q", unless="-ls -list -wipe -r -X -v"),
    "systemd-inhibit": _prefix("--what --who --why --mode", "--no-pager", unless="--list"),
    "systemd-cat": _prefix("-t --identifier -p --priority --stderr-priority --level-prefix"),
}
