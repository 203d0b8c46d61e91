"""Accounts, packages, cron tables, mounts, kernel settings, and the facts that no step changes."""

from hookcheck.effects.commands.options import parse
from hookcheck.effects.commands.outcomes import Outcomes, exists, gone, unless_help, words
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Feed, Output, RunScript, Verdict
from hookcheck.model.holes import Hole, is_known
from hookcheck.model.source import Text

_USER_VALUED = (
    "-b --base-dir -c --comment -d --home-dir --home -e --expiredate -f --inactive -g --gid -G --groups -k --skel "
    "-K --key -p --password -R --root -P --prefix -s --shell -u --uid -Z --gecos --ingroup"
)
_GROUP_VALUED = "-g --gid -K --key -p --password -R --root -P --prefix -U --users"
_PACKAGE_VALUED = "-o --option -t --target-release -c --config -x --exclude --enablerepo --disablerepo --setopt"
_INSTALLS = words("install reinstall localinstall in add")
_REMOVES = words("remove purge erase autoremove rm del")
_CRONTAB = Hole.PROBED.named("crontab")
_FACTS = words("uname whoami nproc arch lsb_release getconf systemd-detect-virt logname")


def _add_account(command: Command) -> Outcomes:
    is_group = "group" in command.name
    options = parse(command.args, _GROUP_VALUED if is_group else _USER_VALUED)
    if not options.operands or options.has("-h") or (command.name == "useradd" and options.has("-D", "--defaults")):
        return
    is_debian = command.name.startswith("add")
    if is_debian and len(options.operands) > 1:
        yield Change(Verb.CHANGE, Resource.ACCOUNT, options.operand(0))
        return
    repeatable = (is_group and options.has("-f", "--force")) or (is_debian and options.has("--system"))
    hazard = None if repeatable else exists("the group" if is_group else "the user")
    yield Change(Verb.CREATE, Resource.ACCOUNT, options.operands[-1], hazard=hazard)


def _delete_account(command: Command) -> Outcomes:
    options = parse(command.args, "-R --root -P --prefix")
    if options.operands:
        hazard = None if options.has("--system") else gone("the account")
        yield Change(Verb.DELETE, Resource.ACCOUNT, options.operand(0), hazard=hazard)


def _modify_account(command: Command) -> Outcomes:
    if operands := parse(command.args, f"{_USER_VALUED} -l --login -n --new-name").operands:
        yield Change(Verb.CHANGE, Resource.ACCOUNT, operands[-1])


def _packages(command: Command) -> Outcomes:
    options = parse(command.args, _PACKAGE_VALUED)
    action = options.operand(0)
    if action in _INSTALLS | _REMOVES and not options.has("-s", "--simulate", "--dry-run", "--download-only"):
        verb = Verb.CREATE if action in _INSTALLS else Verb.DELETE
        yield from (Change(verb, Resource.PACKAGE, name) for name in options.operands[1:])


def _package_files(command: Command) -> Outcomes:
    options = parse(command.args)
    if options.has("-q", "--query", "--test", "--dry-run", "--no-act"):
        return
    is_rpm = command.name == "rpm"
    if options.has("-i", "--install", "-U", "--upgrade"):
        refuses = is_rpm and not options.has("--force", "--replacepkgs")
        hazard = Hazard("fails because the package is already installed", fails=True) if refuses else None
        yield from (Change(Verb.CREATE, Resource.PACKAGE, name, hazard=hazard) for name in options.operands)
    elif options.has("-e", "--erase", "-r", "--remove", "-P", "--purge"):
        hazard = gone("the package") if is_rpm else None
        yield from (Change(Verb.DELETE, Resource.PACKAGE, name, hazard=hazard) for name in options.operands)


def _crontab(command: Command) -> Outcomes:
    options = parse(command.args, "-u")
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


def _mount(command: Command) -> Outcomes:
    options = parse(command.args, "-t --types -o --options -L --label -U --uuid -O")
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
    def grammar(command: Command) -> Outcomes:
        for target in parse(command.args, "-t --types -O").operands:
            yield Change(Verb.DELETE, Resource.OBJECT, f"{kind}/{target}")

    return grammar


def _swapon(command: Command) -> Outcomes:
    hazard = Hazard("fails because the swap area is already in use", fails=True, certain=False)
    for target in parse(command.args, "-p --priority -o --options").operands:
        yield Change(Verb.CREATE, Resource.OBJECT, f"swap/{target}", hazard=hazard)


def _sysctl(command: Command) -> Outcomes:
    for setting in parse(command.args).operands:
        key, equals, value = setting.partition("=")
        if equals:
            path = key.replace(".", "/") if is_known(key) and "/" not in key else key
            yield Change(Verb.WRITE, Resource.FILE, f"/proc/sys/{path.strip()}", value.strip() + "\n")


def _semanage(command: Command) -> Outcomes:
    options = parse(command.args, "-t --type -p --proto -f --ftype -s -r")
    name = f"{options.operand(0)}/{options.operand(1)}"
    if options.has("-a", "--add"):  # Recent releases modify the record instead.
        yield Change(Verb.CREATE, Resource.OBJECT, name, hazard=exists("the record", certain=False))
    elif options.has("-d", "--delete"):
        yield Change(Verb.DELETE, Resource.OBJECT, name)


def _fact(command: Command) -> Outcomes:
    yield Output(Hole.UNKNOWN.named(command.name) + "\n")
    yield Verdict()


def _id(command: Command) -> Outcomes:
    # With a name, it asks whether that account exists, which a step can put right.
    if not parse(command.args).operands:
        yield from _fact(command)


GRAMMARS: dict[str, CommandGrammar] = {
    **unless_help(
        {
            **dict.fromkeys(("useradd", "groupadd", "adduser", "addgroup"), _add_account),
            **dict.fromkeys(("userdel", "groupdel", "deluser", "delgroup"), _delete_account),
            **dict.fromkeys(("usermod", "groupmod"), _modify_account),
            **dict.fromkeys(words("apt apt-get aptitude yum dnf dnf5 tdnf microdnf zypper apk"), _packages),
            **dict.fromkeys(("dpkg", "rpm"), _package_files),
            "crontab": _crontab,
            "semanage": _semanage,
            "mount": _mount,
            "umount": _release("mount"),
            "swapon": _swapon,
            "swapoff": _release("swap"),
            "sysctl": _sysctl,
        }
    ),
    **dict.fromkeys((*_FACTS, "hostname"), _fact),
    **dict.fromkeys(("sleep", "logger", "sync", "wall"), lambda _: [Verdict()]),
    "id": _id,
}
