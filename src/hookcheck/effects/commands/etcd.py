"""etcd's clients."""

from hookcheck.effects.commands.options import Options, pflag
from hookcheck.effects.commands.outcomes import Outcomes, another, created, exists, random_output, written
from hookcheck.effects.commands.subcommands import both, configures, creates, deletes, subcommands
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar

_SYNTAX = pflag(
    """
    --endpoints --endpoint -C --peers --cacert --cert --key --ca-file --cert-file --key-file --user -u --password
    -w --write-out -o --output --command-timeout --dial-timeout --keepalive-time --keepalive-timeout --timeout
    -d --discovery-srv --peer-urls --data-dir --wal-dir --name --initial-cluster --initial-cluster-token --lease
    --initial-advertise-peer-urls --backup-dir --rev --limit --new-user-password --bump-revision
    """,
    """
    --debug --hex --insecure-skip-tls-verify --insecure-transport --cluster --learner --prefix --keys-only --no-sync
    --print-value-only --skip-hash-check --no-password --from-key --mark-compacted
    """,
)


def _save(command: Command, options: Options) -> Outcomes:
    yield from map(written, options.operands[:1])


def _restore(command: Command, options: Options) -> Outcomes:
    directory = options.value("--data-dir") or f"{options.value('--name') or 'default'}.etcd"
    yield Change(Verb.CREATE, Resource.FILE, directory, hazard=exists("the data directory"))


def _put(command: Command, options: Options) -> Outcomes:
    yield Change(Verb.WRITE, Resource.OBJECT, f"etcd-key/{options.operand(0)}", options.operand(1) or command.stdin)


def _backup(command: Command, options: Options) -> Outcomes:
    yield from map(written, options.values("--backup-dir"))


_CLIENT = subcommands(
    _SYNTAX,
    {
        "snapshot save": _save,
        "snapshot restore": _restore,
        "backup": _backup,
        "put|set": _put,
        "mk|mkdir": creates("etcd-key"),
        "rm|rmdir": deletes("etcd-key"),
        "member add": creates("etcd-member"),
        "member remove": deletes("etcd-member"),
        "user add": creates("etcd-user"),
        "user delete|remove": deletes("etcd-user"),
        "role add": creates("etcd-role"),
        "role delete|remove": deletes("etcd-role"),
        "lease grant": both(created("etcd-lease/new", another("lease")), random_output("lease")),
        "del|txn|defrag|compaction|compact|move-leader|migrate|update|setdir, member update|promote, alarm disarm, "
        "auth enable|disable, user passwd|grant-role|revoke-role, role grant-permission|revoke-permission, "
        "lease revoke|keep-alive": configures,
        "get|ls|watch|version|endpoint|cluster-health|check|hashkv|completion, snapshot status, auth status, "
        "member|alarm|user|role|lease list, user|role get, lease timetolive": None,
    },
)

GRAMMARS: dict[str, CommandGrammar] = dict.fromkeys(("etcdctl", "etcdctl.sh", "etcdutl"), _CLIENT)
