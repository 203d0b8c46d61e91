"""What is layered on disks: LVM, RAID, encryption, ZFS, Ceph and storage networks."""

from hookcheck.effects.commands.disks import disk, on_disk
from hookcheck.effects.commands.options import Options, Style, Syntax
from hookcheck.effects.commands.outcomes import Outcomes, another, changed, created, deleted, exists, unseen, words
from hookcheck.effects.commands.readings import Judge, UnknownSubcommandError, parsed_by
from hookcheck.effects.commands.subcommands import always, both, by_option, configures, creates, deletes, subcommands
from hookcheck.model.effect import Hazard
from hookcheck.model.grammar import Command, CommandGrammar, RunCommand
from hookcheck.model.holes import is_known

_LVM_CHANGES = words(
    """
    pvcreate pvremove pvresize pvmove pvchange vgcreate vgremove vgextend vgreduce vgrename vgmerge vgsplit vgchange
    vgcfgrestore vgimport vgexport vgimportclone vgconvert lvcreate lvremove lvextend lvreduce lvresize lvrename
    lvconvert lvchange
    """
)
_LVM_READS = words(
    """
    pvs vgs lvs pvdisplay vgdisplay lvdisplay pvscan vgscan lvscan lvmdiskscan vgcfgbackup config dumpconfig lvmconfig
    version help fullreport formats segtypes devtypes vgmknodes
    """
)
_LVM = Syntax(
    """
    -n --name -L --size -l --extents -a --activate -V --virtualsize -i --stripes -I --stripesize -m --mirrors --type
    -W --wipesignatures -Z --zero -c --chunksize --config --devices --devicesfile --commandprofile --profile --thinpool
    --poolmetadata --poolmetadatasize --metadataprofile --addtag --deltag --reportformat -S --select -A --autobackup
    --dataalignment --metadatasize --physicalextentsize
    """,
    "-y --yes -f --force -q --quiet -v --verbose -d --debug -T --thin -r --resizefs -s --snapshot",
)


def _change_lvm(command: Command, options: Options) -> Outcomes:
    yield disk("LVM volumes")
    first = options.operand(0)
    if command.name == "vgcreate":
        yield created(f"volume-group/{first}", exists("the volume group"))
    elif command.name == "vgremove":
        yield from (deleted(f"volume-group/{name}") for name in options.operands)
    elif command.name == "lvcreate":
        name = options.value("-n", "--name")
        path = f"{first.removeprefix('/dev/').partition('/')[0]}/{name or 'new'}"
        is_named = name is not None or "/" in first.removeprefix("/dev/")
        yield created(f"logical-volume/{path}", exists("the volume") if is_named else another("volume"))
    elif command.name == "lvremove":
        yield from (deleted(f"logical-volume/{name.removeprefix('/dev/')}") for name in options.operands)
    elif command.name in ("lvextend", "lvresize") and (options.value("-L", "--size") or "").startswith("+"):
        yield changed(f"logical-volume/{first.removeprefix('/dev/')}", Hazard("grows it again"))


@parsed_by(_LVM.up_to_operand())
def _lvm(command: Command, options: Options) -> Outcomes:
    name = options.operand(0)
    if name in _LVM_CHANGES:
        yield RunCommand((name, *command.args[: -len(options.operands)], *options.operands[1:]))
    elif not is_known(name) or (not name and command.stdin):
        yield unseen(command)
    elif name and name not in _LVM_READS:
        raise UnknownSubcommandError(name)


_MDADM = by_option(
    Syntax(
        """
        -c --config --chunk -e --metadata --homehost -n --raid-devices -x --spare-devices -z --size -Z --array-size -l
        --level -p --layout --parity --bitmap --bitmap-chunk --backup-file --data-offset -N --name -k -u --uuid -m -U
        --consistency-policy --super-minor --update --action --mail --program -d --delay -i --pid-file
        """,
        """
        -A --assemble -I --incremental -v --verbose -q --quiet --force -s --scan --assume-clean -R --run -o --readonly
        -w --readwrite -t --test -Y --export -X --examine-bitmap -W --wait --wait-clean --brief --detail-platform -y -h
        -V
        """,
        "-b --auto",
    ),
    {
        "-C --create -B --build -G --grow -S --stop -a --add --re-add --add-spare -r --remove -f --fail --set-faulty "
        "--replace --zero-superblock --kill-subarray": disk("a RAID array"),
        "-C --create": creates("array"),
        "-S --stop": lambda _, options: [deleted(f"array/{name}") for name in options.operands],
    },
    unless="-D --detail -E --examine -Q --query -F --monitor --follow",
)
_CRYPTSETUP = subcommands(
    Syntax(
        """
        --type -M -c --cipher -s --key-size -h --hash -d --key-file -i --iter-time --pbkdf --header --sector-size -S
        --key-slot -l --keyfile-size --keyfile-offset --label --subsystem --uuid -o --offset -b --size -p --skip -T
        --tries -t --timeout --pbkdf-memory --pbkdf-parallel --pbkdf-force-iterations --integrity --align-payload
        --header-backup-file --master-key-file --volume-key-file --reduce-device-size --luks2-metadata-size
        """,
        "-q --batch-mode -v --verbose --debug -y --verify-passphrase --use-random --use-urandom --allow-discards -r "
        "--readonly --encrypt --decrypt --persistent",
        style=Style.PFLAG,
    ),
    {
        "luksFormat|reencrypt|erase|luksErase|convert|luksHeaderRestore": on_disk(disk("an encrypted volume")),
        "resize": disk("an encrypted volume"),
        "open|luksOpen|plainOpen": creates("mapping", at=1, unless="--test-passphrase"),
        "close|luksClose|plainClose|remove": deletes("mapping"),
        "luksAddKey": created("key-slot/new", another("key slot")),
        "create|luksRemoveKey|luksChangeKey|luksKillSlot|luksHeaderBackup|"
        "luksSuspend|luksResume|refresh|config|token": (configures),
        "status|isLuks|luksDump|luksUUID|benchmark": None,
    },
    unless="--test-args",
)
_ZFS_FILE_SYSTEM = disk("a ZFS file system")
_ZFS_POOL = disk("a ZFS pool")


def _set_property(command: Command, options: Options) -> Outcomes:
    resizes = any(word.startswith("volsize=") for word in options.operands)
    yield from [_ZFS_FILE_SYSTEM] if resizes else configures(command, options)


def _forget(kind: str) -> Judge:
    return lambda _, options: [deleted(f"{kind}/{name}") for name in options.operands]


def _destroy_dataset(command: Command, options: Options) -> Outcomes:
    if "@" in options.operand(0):
        yield deleted(f"snapshot/{options.operand(0)}")
    else:
        yield from both(_ZFS_FILE_SYSTEM, _forget("dataset"))(command, options)


def _iscsi_session(command: Command, options: Options) -> Outcomes:
    name = f"iscsi-session/{options.value('-T', '--targetname') or 'all'}"
    if options.has("-u", "--logout"):
        yield deleted(name)
    else:
        yield created(name, exists("the session", certain=False))


GRAMMARS: dict[str, CommandGrammar] = {
    **dict.fromkeys(_LVM_CHANGES, always(_change_lvm, _LVM, unless="-t --test -h --longhelp")),
    "lvm": _lvm,
    "mdadm": _MDADM,
    "cryptsetup": _CRYPTSETUP,
    "dmsetup": subcommands(
        Syntax(
            "--table -u --uuid -j --major -m --minor -o --options --target -S --select", "-f --force -c -C -v -y -r"
        ),
        {
            "create|remove|remove_all|reload|load|rename|wipe_table": disk("a mapped device"),
            "suspend|resume|message|mknodes|clear|udevcomplete_all": configures,
            "ls|info|status|table|deps|targets|version|wait": None,
        },
    ),
    "zpool": subcommands(
        Syntax("-o -O -m -R -t -d -c -T", "-f -a -H -p -v -x -N -P -L -g -e"),
        {
            "create": both(_ZFS_POOL, creates("pool")),
            "destroy": both(_ZFS_POOL, _forget("pool")),
            "add|remove|attach|detach|replace|split|labelclear": _ZFS_POOL,
            "import|export|set|scrub|trim|clear|online|offline|upgrade|sync|reopen|resilver": configures,
            "list|status|get|iostat|history|events|version|wait": None,
        },
        unless="-n",
    ),
    "zfs": subcommands(
        Syntax("-o -V -b -t -d -S -i -I -x", "-p -r -R -f -F -H -s -u -v -a -P"),
        {
            "create": both(_ZFS_FILE_SYSTEM, creates("dataset", unless="-p")),
            "destroy": _destroy_dataset,
            "clone|rename|rollback|receive|recv": _ZFS_FILE_SYSTEM,
            "snapshot|snap": creates("snapshot"),
            "set": _set_property,
            "inherit|mount|unmount|umount|share|unshare|allow|unallow|load-key|unload-key|hold|release": configures,
            "list|get|send|diff|holds|userspace|groupspace|version": None,
        },
        unless="-n",
    ),
    "ceph-volume": subcommands(
        Syntax(
            "--cluster --log-level --log-path --data --block.db --block.wal --osd-id --osd-fsid --format --db-devices",
            "--bluestore --dmcrypt --destroy --all --yes --no-systemd --no-auto",
        ),
        {
            "lvm create|prepare|batch|zap|new-db|new-wal|migrate, raw prepare": disk("a Ceph OSD's disk"),
            "activate, lvm|raw|simple activate, lvm deactivate|trigger, simple scan": configures,
            "inventory, lvm|raw list": None,
        },
        unless="--report",
    ),
    "multipath": by_option(
        Syntax("-v -p -b -R", "-l -t -T -c -C -u -U -h -i -q"), {"-f -F -r -a -w -W": configures}, unless="-d"
    ),
    "iscsiadm": by_option(
        Syntax(
            "-m --mode -t --type -p --portal -T --targetname -I --interface -o --op -n --name -v --value -P --print -r "
            "--sid -d --debug -L --loginall -U --logoutall",
            "-S --show -s --stats -h -V",
        ),
        {
            "-l --login -u --logout": _iscsi_session,
            "-o --op -t --type -D --discover -R --rescan -L --loginall -U --logoutall": configures,
        },
    ),
}
