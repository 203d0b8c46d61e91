"""Partition tables, volumes and file systems."""

from hookcheck.effects.commands.options import parse
from hookcheck.effects.commands.outcomes import Outcomes, expand, unless_help, unseen, words
from hookcheck.effects.commands.subcommands import always, by_option, by_verb
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, RunCommand
from hookcheck.model.holes import Hole, is_known


def _disk(what: str) -> Change:
    return Change(Verb.CHANGE, Resource.DISK, what)


_TABLE = _disk("a partition table")
_FILE_SYSTEM = _disk("a file system")
_SIZE = _disk("a file system's size")

_PARTED_CHANGES = (
    "mklabel mktable mkpart mkpartfs mkfs rm resizepart resize move name set toggle disk_set disk_toggle rescue type"
)
_SGDISK_CHANGES = (
    "-n --new -N --largest-new -d --delete -z --zap -Z --zap-all -o --clear -e --move-second-header -t --typecode "
    "-c --change-name -g --mbrtogpt -G --randomize-guids -l --load-backup -m --gpttombr -R --replicate -s --sort "
    "-r --transpose -u --partition-guid -U --disk-guid -h --hybrid -A --attributes -S --resize-table"
)
_SFDISK_READS = (
    "-l --list -d --dump -J --json -s --show-size -g --show-geometry -F --list-free -V --verify -T --list-types "
    "-n --no-act -h -v"
)
_LVM = words(
    "pvcreate pvremove pvresize pvmove pvchange vgcreate vgremove vgextend vgreduce vgrename vgmerge vgsplit vgchange "
    "vgcfgrestore lvcreate lvremove lvextend lvreduce lvresize lvrename lvconvert lvchange"
)


def _is_image(path: str) -> bool:
    """Whether `path` is certainly a plain file, which is nobody's disk."""
    if Hole.SCRATCH.within(path) or path.endswith((".img", ".raw", ".iso", "swapfile")):
        return True
    return path.startswith("/") and not path.startswith("/dev/") and is_known(path[:5])


def _parted(command: Command) -> Outcomes:
    options = parse(command.args, "-a --align")
    script = " ".join(options.operands[1:]).split() or (command.stdin or "").split()
    if options.has("-l", "--list", "-h", "-v") or _is_image(options.operand(0)) or script[:1] == ["help"]:
        return
    if any(len(word) > 1 and expand(word, _PARTED_CHANGES) for word in script):
        yield _TABLE
    elif script and not is_known(script[0]):
        yield unseen(command)


def _fdisk(command: Command) -> Outcomes:
    options = parse(command.args, "-b -o -t -w -W", attached="-u -c -L")
    if options.has("-l", "--list", "-x", "--list-details", "-s", "-h", "-V", "-v") or _is_image(options.operand(0)):
        return
    # A dialogue that never says `w` leaves the disk alone.
    keys = command.stdin
    if options.operands and (keys is None or not is_known(keys) or "w" in keys.lower()):
        yield _TABLE


def _sfdisk(command: Command) -> Outcomes:
    options = parse(command.args, "-N -X --label -o -u")
    asks = options.has("--part-type", "--part-label", "--part-uuid", "--part-attrs") and len(options.operands) < 3
    if options.operands and not (asks or options.has(*_SFDISK_READS.split()) or _is_image(options.operand(0))):
        yield _TABLE


def _mkfs(command: Command) -> Outcomes:
    kind = command.name.partition(".")[2]
    is_ext = kind.startswith("ext") or command.name in ("mke2fs", "mkfs")
    # `-n` is a dry run for ext file systems only; for XFS that is `-N`.
    dry = "-n" if is_ext else "-N" if kind == "xfs" else "--dry-run"
    options = parse(command.args, "-t --type -L --label -U -b -m -O -E -i -I -T -d -l -s" + " -N" * is_ext)
    if options.operands and not options.has(dry) and not any(map(_is_image, options.operands)):
        yield _FILE_SYSTEM


def _mkswap(command: Command) -> Outcomes:
    target = parse(command.args, "-L --label -U --uuid -p --pagesize").operand(0)
    if target.startswith("/dev/") and not target.startswith("/dev/zram"):
        yield _disk("a swap device")
    elif not is_known(target) and not _is_image(target):
        yield Change(Verb.RUN, Resource.CODE, "`mkswap` on something that may be a disk")


def _lvm(command: Command) -> Outcomes:
    if command.args and command.args[0] in _LVM:
        yield RunCommand(command.args)
    elif command.args and not is_known(command.args[0]):
        yield unseen(command)


def _btrfs(command: Command) -> Outcomes:
    options = parse(command.args)
    changing = {"filesystem": "resize", "device": "add delete remove", "replace": "start"}
    group = expand(options.operand(0), " ".join(changing))
    if not is_known(options.operand(0) + options.operand(1)):
        yield unseen(command)
    elif group and expand(options.operand(1), changing[group]):
        yield _FILE_SYSTEM


def _repart(command: Command) -> Outcomes:
    options = parse(command.args)
    if options.value("--dry-run") in ("no", "false", "0") and not _is_image(options.operand(0)):
        yield _TABLE


def _qemu_img(command: Command) -> Outcomes:
    operands = parse(command.args, "-f -O -o -t -T -m -S -B").operands
    if len(operands) > 2 and operands[0] == "convert":
        yield Change(Verb.WRITE, Resource.FILE, operands[-1])


GRAMMARS: dict[str, CommandGrammar] = unless_help(
    {
        **dict.fromkeys(("fdisk", "gdisk", "cfdisk"), _fdisk),
        **dict.fromkeys(("mkfs", "mkfs.*", "mke2fs", "mkdosfs", "mkntfs"), _mkfs),
        **dict.fromkeys(_LVM, always(_disk("LVM volumes"), unless="-t --test -h", valued="-n -L -l -a -s -V")),
        "parted": _parted,
        "sfdisk": _sfdisk,
        "mkswap": _mkswap,
        "lvm": _lvm,
        "btrfs": _btrfs,
        "sgdisk": by_option(_TABLE, _SGDISK_CHANGES, unless="-P --pretend", valued="-b -i"),
        "systemd-repart": _repart,
        "qemu-img": _qemu_img,
        "partx": by_option(_TABLE, "-d --delete", valued="-n --nr -o -t"),
        "dmsetup": by_verb(_disk("a mapped device"), "create remove remove_all reload load rename wipe_table"),
        "growpart": always(_TABLE, unless="-N --dry-run -h"),
        "wipefs": by_option(_disk("a disk's signatures"), "-a --all -o --offset", unless="-n --no-act", valued="-t -O"),
        "resize2fs": always(_SIZE, unless="-P"),
        "xfs_growfs": always(_SIZE, unless="-n -V"),
        "fsadm": by_verb(_SIZE, "resize", unless="-n --dry-run"),
        "blkdiscard": always(_disk("a disk's contents"), unless="-h -V"),
        "mdadm": by_option(
            _disk("a RAID array"),
            "-C --create -B --build -G --grow -S --stop -a --add --re-add -r --remove -f --fail --zero-superblock",
            unless="-D --detail -E --examine -Q --query -F --monitor",
        ),
        "cryptsetup": by_verb(
            _disk("an encrypted volume"),
            "luksFormat reencrypt resize erase luksErase convert luksHeaderRestore",
            valued="--type -M -c --cipher -s --key-size -h --hash -d --key-file -i --iter-time --pbkdf --header",
        ),
        "zpool": by_verb(
            _disk("a ZFS pool"), "create destroy add remove attach detach replace split labelclear", unless="-n"
        ),
        "nvme": by_verb(_disk("an NVMe namespace"), "format sanitize create-ns delete-ns write write-zeroes"),
    }
)
