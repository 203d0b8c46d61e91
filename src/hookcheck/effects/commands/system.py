"""Cron tables, mounts, kernel settings, and the facts that no step changes."""

from hookcheck.effects.commands.options import Options, Syntax, parse
from hookcheck.effects.commands.outcomes import Outcomes, created, deleted, exists, gone, words
from hookcheck.effects.commands.readings import parsed_by
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Feed, Output, RunScript, Verdict
from hookcheck.model.holes import Hole, is_known
from hookcheck.model.source import Text

_CRONTAB = Hole.PROBED.named("crontab")
_FACTS = words("uname whoami nproc arch lsb_release getconf systemd-detect-virt logname")


@parsed_by(Syntax("-u", "-l -r -e -i -n -T"))
def _crontab(command: Command, options: Options) -> Outcomes:
    name = f"crontab/{options.value('-u') or 'root'}"
    if options.has("-l"):
        yield Output(_CRONTAB + "\n")
    elif options.has("-r"):
        yield Change(Verb.DELETE, Resource.OBJECT, name, hazard=gone("the crontab"))
    elif options.operand(0) not in ("", "-"):
        unread = Change(Verb.RUN, Resource.CODE, "the jobs in a crontab file")
        yield Feed(options.operand(0), ("crontab", "-u", options.value("-u") or "root", "-"), (unread,))
    elif (table := command.stdin) is not None:
        grows = _CRONTAB in table and table.replace(_CRONTAB, "").strip()
        hazard = Hazard("adds the same job to the crontab again") if grows else None
        yield Change(Verb.WRITE, Resource.OBJECT, name, table, hazard)
        yield from _cron_jobs(table)


def _cron_jobs(table: str) -> Outcomes:
    end = -1
    for line in table.split("\n"):
        end += len(line) + 1
        times = 1 if line.lstrip().startswith("@") else 5
        fields = line.split(None, times)
        if len(fields) > times and not fields[0].startswith("#") and "=" not in fields[0]:
            job = table.cut(end - len(fields[-1]), end) if isinstance(table, Text) else fields[-1]
            yield RunScript(job, deferred=True)


@parsed_by(
    Syntax(
        "-t --types -o --options -L --label -U --uuid -O --test-opts -T --fstab -N --namespace --source --target",
        "-a --all -B --bind -R --rbind -M --move -f --fake -n --no-mtab -r "
        "--read-only -w --rw -v --verbose -l -c -s -i "
        "--make-shared --make-rshared --make-private --make-rprivate --make-slave --make-rslave",
    )
)
def _mount(command: Command, options: Options) -> Outcomes:
    if (
        not options.operands
        or options.has("-f", "--fake")
        or any(name.startswith("--make-") for name, _ in options.given)
    ):
        return
    remounts = any("remount" in value for value in options.values("-o", "--options"))
    hazard = None if remounts else Hazard("fails, or mounts it a second time on top", certain=False)
    yield Change(Verb.CREATE, Resource.OBJECT, f"mount/{options.operands[-1]}", hazard=hazard)


def _release(kind: str) -> CommandGrammar:
    @parsed_by(Syntax("-t --types -O", "-a --all -f --force -l --lazy -R --recursive -v --verbose -q --quiet -n -r -d"))
    def grammar(command: Command, options: Options) -> Outcomes:
        for target in options.operands:
            yield deleted(f"{kind}/{target}", gone(f"the {kind}", certain=False))

    return grammar


@parsed_by(Syntax("-p --priority -o --options", "-a --all -e -f -s --summary -v --noheadings", "-d --discard --show"))
def _swapon(command: Command, options: Options) -> Outcomes:
    hazard = Hazard("fails because the swap area is already in use", fails=True, certain=False)
    for target in options.operands:
        yield Change(Verb.CREATE, Resource.OBJECT, f"swap/{target}", hazard=hazard)


@parsed_by(
    Syntax("-r --pattern", "-w --write -q --quiet -e --ignore -n --values -N -a --all --system -b", "-p --load -f")
)
def _sysctl(command: Command, options: Options) -> Outcomes:
    for setting in options.operands:
        key, equals, value = setting.partition("=")
        if equals:
            path = key.replace(".", "/") if is_known(key) and "/" not in key else key
            yield Change(Verb.WRITE, Resource.FILE, f"/proc/sys/{path.strip()}", value.strip() + "\n")


@parsed_by(
    Syntax("-t --type -p --proto -f --ftype -s -r -e --equal", "-a --add -d --delete -m --modify -l --list -n -N")
)
def _semanage(command: Command, options: Options) -> Outcomes:
    name = f"{options.operand(0)}/{options.operand(1)}"
    if options.has("-a", "--add"):  # Recent releases modify the record instead.
        yield Change(Verb.CREATE, Resource.OBJECT, name, hazard=exists("the record", certain=False))
    elif options.has("-d", "--delete"):
        yield Change(Verb.DELETE, Resource.OBJECT, name)


def _module_name(path: str) -> str:
    return f"kernel-module/{path.rpartition('/')[2].partition('.ko')[0].replace('-', '_')}"


@parsed_by(Syntax(switches="-f --force -s --syslog -v --verbose -V"))
def _insmod(command: Command, options: Options) -> Outcomes:
    # `modprobe -r`, which is not modelled, may have unloaded it.
    yield from (created(_module_name(path), exists("the module", certain=False)) for path in options.operands[:1])


@parsed_by(Syntax(switches="-f --force -s --syslog -v --verbose -V"))
def _rmmod(command: Command, options: Options) -> Outcomes:
    yield from (deleted(_module_name(name)) for name in options.operands)


@parsed_by(Syntax("-a -A -d -w -W -b -e -f -F -C -k -p -r -R -S -m --backlog_wait_time", "-D -l -s -i -c -t -v"))
def _auditctl(command: Command, options: Options) -> Outcomes:
    if options.has("-D", "-d", "-W"):
        yield deleted("audit-rule/new")
    elif options.has("-a", "-A", "-w"):
        yield created("audit-rule/new", exists("the rule"))


def _fact(command: Command) -> Outcomes:
    yield Output(Hole.UNKNOWN.named(command.name) + "\n")
    yield Verdict()


def _id(command: Command) -> Outcomes:
    # With a name, it asks whether that account exists, which a step can put right.
    if not parse(command.args).operands:
        yield from _fact(command)


GRAMMARS: dict[str, CommandGrammar] = {
    "auditctl": _auditctl,
    "crontab": _crontab,
    "insmod": _insmod,
    "rmmod": _rmmod,
    "semanage": _semanage,
    "mount": _mount,
    "umount": _release("mount"),
    "swapon": _swapon,
    "swapoff": _release("swap"),
    "sysctl": _sysctl,
    **dict.fromkeys((*_FACTS, "hostname"), _fact),
    **dict.fromkeys(("sleep", "logger", "sync", "wall"), lambda _: [Verdict()]),
    "id": _id,
}
