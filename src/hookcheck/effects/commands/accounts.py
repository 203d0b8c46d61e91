"""Users, groups and their passwords."""

from hookcheck.effects.commands.options import Options, Syntax
from hookcheck.effects.commands.outcomes import Outcomes, created, deleted, exists, gone
from hookcheck.effects.commands.readings import parsed_by
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar
from hookcheck.model.holes import Hole

_USER = Syntax(
    """
    -b --base-dir -c --comment -d --home-dir --home -e --expiredate -f --inactive -g --gid -G --groups -k --skel -K
    --key -p --password -R --root -P --prefix -s --shell -u --uid -Z --selinux-user
    """,
    """
    -r --system -m --create-home -M --no-create-home -N --no-user-group -U --user-group -o --non-unique -D --defaults -l
    --no-log-init -h
    """,
)
_DEBIAN = Syntax(
    "--home --shell --uid --gid --gecos --comment --ingroup --firstuid --lastuid --conf -c -g -G -h -s -u -k",
    "--system --group --disabled-password --disabled-login --no-create-home -q --quiet --force-badname -S -D -H -r -m",
)
_GROUP = Syntax(
    "-g --gid -K --key -p --password -R --root -P --prefix -U --users", "-f --force -r --system -o --non-unique -h"
)


def _add(command: Command, options: Options) -> Outcomes:
    is_group, is_debian = "group" in command.name, command.name.startswith("add")
    if not options.operands or (not is_debian and options.has("-h", "-D", "--defaults")):
        return
    if is_debian and len(options.operands) > 1:
        yield Change(Verb.CHANGE, Resource.ACCOUNT, options.operand(0))
        return
    repeatable = (is_group and options.has("-f", "--force")) or (is_debian and options.has("--system"))
    hazard = None if repeatable else exists("the group" if is_group else "the user")
    yield Change(Verb.CREATE, Resource.ACCOUNT, options.operands[-1], hazard=hazard)


@parsed_by(
    Syntax("-R --root -P --prefix --backup-to", "-r --remove -f --force --system --remove-home --group -q --quiet")
)
def _delete(command: Command, options: Options) -> Outcomes:
    if options.operands:
        hazard = None if options.has("--system") else gone("the account")
        yield Change(Verb.DELETE, Resource.ACCOUNT, options.operand(0), hazard=hazard)


def _set_password(account: str, password: str) -> Change:
    """The password itself is kept out of the effect: only whether it is random matters."""
    content = Hole.VOLATILE.named("password") if Hole.VOLATILE.within(password) else None
    return Change(Verb.CHANGE, Resource.ACCOUNT, account, content)


@parsed_by(_USER.plus("-l --login -n --new-name", "-a --append -L --lock --unlock --move-home"))
def _modify(command: Command, options: Options) -> Outcomes:
    if options.operands:
        yield _set_password(options.operands[-1], options.value("-p", "--password") or "")


@parsed_by(Syntax("-c --crypt-method -R --root -s --sha-rounds", "-e --encrypted -m --md5"))
def _chpasswd(command: Command, options: Options) -> Outcomes:
    for line in (command.stdin or Hole.UNKNOWN.named("input")).splitlines():
        account, _, password = line.partition(":")
        yield _set_password(account if password else Hole.UNKNOWN.named("user"), line)


@parsed_by(Syntax("-n -x -w -i -R", "--stdin -d --delete -e --expire -l --lock -u --unlock -S --status -a -q"))
def _passwd(command: Command, options: Options) -> Outcomes:
    if not options.has("-S", "--status"):
        yield _set_password(options.operand(0) or "root", command.stdin or "")


@parsed_by(Syntax("-a --add -d --delete -A --administrators -M --members -Q --root", "-r --remove-password -R"))
def _gpasswd(command: Command, options: Options) -> Outcomes:
    group = options.operand(0)
    yield Change(Verb.CHANGE, Resource.ACCOUNT, group)
    yield from (created(f"membership/{user} of {group}") for user in options.values("-a", "--add"))
    for user in options.values("-d", "--delete"):
        yield deleted(f"membership/{user} of {group}", gone("the member", certain=False))


GRAMMARS: dict[str, CommandGrammar] = {
    **dict.fromkeys(("adduser", "addgroup"), parsed_by(_DEBIAN)(_add)),
    **dict.fromkeys(("userdel", "groupdel", "deluser", "delgroup"), _delete),
    **dict.fromkeys(("usermod", "groupmod"), _modify),
    "useradd": parsed_by(_USER)(_add),
    "groupadd": parsed_by(_GROUP)(_add),
    "chpasswd": _chpasswd,
    "passwd": _passwd,
    "gpasswd": _gpasswd,
}
