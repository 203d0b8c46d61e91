"""Partition tables, and tools that work on a whole disk."""

from dataclasses import replace

from hookcheck.effects.commands.options import Options, Style, Syntax
from hookcheck.effects.commands.outcomes import (
    Outcomes,
    another,
    created,
    deleted,
    exists,
    expand,
    random_output,
    unseen,
    written,
)
from hookcheck.effects.commands.readings import Judge, UnknownSubcommandError, parsed_by, unknown_option
from hookcheck.effects.commands.subcommands import Action, always, both, by_option, configures, subcommands
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar
from hookcheck.model.holes import Hole, is_known


def disk(what: str) -> Change:
    return Change(Verb.CHANGE, Resource.DISK, what)


def is_image(path: str) -> bool:
    """Whether `path` is certainly a plain file, which is nobody's disk."""
    if "/dev/" in path:
        return "/dev/shm/" in path
    if Hole.SCRATCH.within(path) or path.endswith((".img", ".raw", ".iso", ".qcow2", "swapfile")):
        return True
    return path.startswith("/") and is_known(path[:5])


def on_disk(*actions: Action, devices: slice = slice(1)) -> Judge:
    """Does `actions`, unless the operands in `devices` are all image files."""

    def judge(command: Command, options: Options) -> Outcomes:
        paths = options.operands[devices]
        if not paths or not all(map(is_image, paths)):
            yield from both(*actions)(command, options)

    return judge


_TABLE = disk("a partition table")
_GROWN = replace(_TABLE, hazard=Hazard("fails, as there is no room left to grow into", fails=True, certain=False))
_ALL = slice(None)
_PARTED_CHANGES = (
    "mklabel mktable mkpart mkpartfs mkfs rm resizepart resize move name set toggle disk_set disk_toggle rescue type"
)
_PARTED_READS = "print unit align-check quit version select help"
_SGDISK = Syntax(
    """
    -a --set-alignment -A --attributes -b --backup -B --byte-swap-name -c --change-name -d --delete -h --hybrid -i
    --info -j --adjust-main-table --move-main-table -k --move-backup-table -l --load-backup -m --gpttombr -n --new -N
    --largest-new -r --transpose -R --replicate -S --resize-table -t --typecode -T --transform-bsd -u --partition-guid
    -U --disk-guid
    """,
    """
    -C --recompute-chs -D --display-alignment -e --move-second-header -E --end-of-largest -f --first-in-largest -F
    --first-aligned-in-largest -g --mbrtogpt -G --randomize-guids -I --align-end -L --list-types -o --clear -O
    --print-mbr -p --print -P --pretend -s --sort --usage -v --verify -V -z --zap -Z --zap-all -?
    """,
    style=Style.PFLAG,
)
_SGDISK_CLEARS = "-d --delete -z --zap -Z --zap-all -o --clear"
_SGDISK_ADDS = "-n --new -N --largest-new"
_SGDISK_CHANGES = f"""
    {_SGDISK_CLEARS} {_SGDISK_ADDS} -e --move-second-header -t --typecode -c --change-name -g --mbrtogpt -G
    --randomize-guids -l --load-backup -m --gpttombr -R --replicate -s --sort -r --transpose -u --partition-guid -U
    --disk-guid -h --hybrid -S --resize-table -B --byte-swap-name -C --recompute-chs -j --adjust-main-table
    --move-main-table -k --move-backup-table -T --transform-bsd
"""
_FDISK_READS = "-l --list -x --list-details -s --getsz -h -V -v"
_FDISK = Syntax(
    "-b --sector-size -o --output -t --type -w --wipe -W --wipe-partitions -C --cylinders -H --heads -S --sectors",
    f"{_FDISK_READS} -B --protect-boot -n --noauto-pt --bytes",
    "-u --units -c --compatibility -L --color --lock",
)
_SFDISK_READS = """
    -l --list -d --dump -J --json -s --show-size -g --show-geometry -F --list-free -T --list-types -n --no-act -h -v
"""
_SFDISK_FIELDS = "--part-type --part-label --part-uuid --part-attrs"
_SFDISK = Syntax(
    "-N --partno -X --label -Y --label-nested -o --output -u --unit -O --backup-file -w --wipe -W --wipe-partitions",
    f"""
    {_SFDISK_READS} {_SFDISK_FIELDS} -V --verify -A --activate --delete --disk-id -r --reorder --relocate -a --append -b
    --backup -B --backup-pt-sectors -f --force -L --Linux --no-reread --no-tell-kernel -q --quiet --bytes
    """,
    "--color --lock --move-data",
)


def _adds_partition(command: Command, options: Options) -> Outcomes:
    # Something that is not modelled, such as `dd`, may have emptied the table.
    yield created(f"partition/{options.operand(0)}", exists("the partition", certain=False))


def _clears_partitions(command: Command, options: Options) -> Outcomes:
    for device in options.operands:
        yield deleted(f"partition/{device}")
        yield deleted(f"file-system/{device.removeprefix('/dev/')}")


@parsed_by(Syntax("-a --align", "-l --list -h -v -s --script -m --machine -j --json -f --fix ---pretend-input-tty"))
def _parted(command: Command, options: Options) -> Outcomes:
    script = " ".join(options.operands[1:]).split() or (command.stdin or "").split()
    if options.has("-l", "--list", "-h", "-v") or script[:1] == ["help"]:
        return
    if is_image(options.operand(0)) and "select" not in script:
        return
    if actions := {expand(word, _PARTED_CHANGES) for word in script if len(word) > 1} - {""}:
        yield _TABLE
        if actions & {"mklabel", "mktable", "rm"}:
            yield deleted(f"partition/{options.operand(0)}")
        elif "mkpart" in actions:
            yield from _adds_partition(command, options)
    elif script and not is_known(script[0]):
        yield unseen(command)
    elif script and not expand(script[0], _PARTED_READS):
        raise UnknownSubcommandError(script[0])


@parsed_by(_FDISK)
def _fdisk(command: Command, options: Options) -> Outcomes:
    if options.has(*_FDISK_READS.split()) or is_image(options.operand(0)):
        return
    # A dialogue that never says `w`, or gdisk's `z`, leaves the disk alone.
    keys = command.stdin
    if options.operands and (keys is None or not is_known(keys) or "w" in keys.lower() or "z" in keys.split()):
        yield _TABLE


@parsed_by(_SFDISK)
def _sfdisk(command: Command, options: Options) -> Outcomes:
    count = len(options.operands)
    only_asks = (
        (options.has(*_SFDISK_FIELDS.split()) and count < 3)
        or (options.has("--disk-id", "-A", "--activate") and count < 2)
        or options.has("-V", "--verify", "-B", "--backup-pt-sectors", *_SFDISK_READS.split())
    )
    if count and not only_asks and not is_image(options.operand(0)):
        yield _TABLE
        if options.has("-a", "--append"):
            yield from _adds_partition(command, options)


@parsed_by(_SGDISK)
def _sgdisk(command: Command, options: Options) -> Outcomes:
    if options.has("-P", "--pretend"):
        return
    targets = options.values("-R", "--replicate") or options.operands
    if targets and all(map(is_image, targets)):
        return
    requests = options.values("-A", "--attributes")
    sets_attributes = any(each != "list" and each.split(":")[1:2] not in (["show"], ["get"]) for each in requests)
    if sets_attributes or options.has(*_SGDISK_CHANGES.split()):
        yield _TABLE
        if options.has(*_SGDISK_CLEARS.split()):
            yield from _clears_partitions(command, options)
        elif options.has(*_SGDISK_ADDS.split()):
            yield from _adds_partition(command, options)
    elif not options.given and len(options.operands) > 1 and not is_known(options.operand(0)):
        yield unseen(command)
    else:
        yield from unknown_option(command, options)


@parsed_by(Syntax("--dry-run --empty --definitions --root --image --size --seed --discard --json", "--no-pager"))
def _repart(command: Command, options: Options) -> Outcomes:
    dry_run = options.value("--dry-run") or "yes"
    if is_image(options.operand(0)):
        return
    if dry_run in ("no", "n", "false", "f", "off", "0"):
        yield _TABLE
    elif not is_known(dry_run):
        yield unseen(command)


def _write_last(command: Command, options: Options) -> Outcomes:
    yield from map(written, options.operands[1:][-1:])


def _qemu_dd(command: Command, options: Options) -> Outcomes:
    yield from (written(word.removeprefix("of=")) for word in options.operands if word.startswith("of="))


@parsed_by(
    Syntax(
        "-o --offset --sizelimit -b --sector-size -j --associated -O --output",
        "-f --find --show -P --partscan -r --read-only -L --nooverlap -d --detach -D --detach-all -a --all -l --list "
        "-c --set-capacity -n --noheadings -J --json -v --verbose --direct-io --raw",
    )
)
def _losetup(command: Command, options: Options) -> Outcomes:
    name = "loop-device/new"  # A script rarely detaches one by the name that it attached.
    if options.has("-d", "--detach", "-D", "--detach-all"):
        yield deleted(name)
    elif options.has("-f", "--find") and options.operands:
        yield created(name, None if options.has("-L", "--nooverlap") else another("loop device for the same file"))
    elif len(options.operands) > 1:
        yield created(name, exists("the loop device"))


GRAMMARS: dict[str, CommandGrammar] = {
    **dict.fromkeys(("fdisk", "gdisk", "cfdisk", "cgdisk"), _fdisk),
    **dict.fromkeys(("addpart", "delpart", "resizepart"), always(on_disk(_TABLE), Syntax(), unless="-h -V")),
    "parted": _parted,
    "sfdisk": _sfdisk,
    "sgdisk": _sgdisk,
    "systemd-repart": _repart,
    "losetup": _losetup,
    "qemu-img": subcommands(
        Syntax("-f -O -o -t -T -m -S -B -b -F -l -r --output", "-c -p -q -n -W -U -u"),
        {
            "convert": _write_last,
            "dd": _qemu_dd,
            "create": lambda _, options: map(written, options.operands[:1]),
            "resize|snapshot|rebase|commit|amend": configures,
            "info|check|compare|map|measure": None,
        },
    ),
    "partx": by_option(
        Syntax(
            "-n --nr -o --output -t --type -S --sector-size",
            "-a --add -u --update -b --bytes -g --noheadings -l --list -P --pairs -r --raw -s --show -v --verbose",
        ),
        {"-d --delete": _TABLE},
    ),
    "kpartx": by_option(
        Syntax("-p", "-l -r -f -g -s -n -v"), {"-d": on_disk(disk("a mapped device")), "-a -u": configures}
    ),
    "growpart": always(on_disk(_GROWN), Syntax("--fudge --free-percent -u --update", "-v"), unless="-N --dry-run -h"),
    "wipefs": by_option(
        Syntax(
            "-o --offset -t --types -O --output",
            "-f --force -q --quiet -J --json -i --noheadings -p --parsable",
            "-b --backup --lock",
        ),
        {"-a --all -o --offset": on_disk(disk("a disk's signatures"), _clears_partitions, devices=_ALL)},
        unless="-n --no-act -h -V",
    ),
    "blkdiscard": always(
        on_disk(disk("a disk's contents"), _clears_partitions),
        Syntax("-o --offset -l --length -p --step", "-f --force -s --secure -z --zeroout -v --verbose -q --quiet"),
        unless="-h -V",
    ),
    "badblocks": by_option(
        Syntax("-b -c -d -e -i -o -p -t", "-f -n -s -v -B -X"), {"-w": on_disk(disk("a disk's contents"))}
    ),
    "blockdev": always(configures, Syntax("--setra --setfra --setbsz")),
    "nvme": subcommands(
        Syntax(
            "-n --namespace-id -o --output-format -s --ses -l --lbaf -t --transport -a --traddr", "-f --force -H -v"
        ),
        {
            "format|sanitize|create-ns|delete-ns|detach-ns|write|write-zeroes|write-uncor|dsm": disk(
                "an NVMe namespace"
            ),
            "connect|connect-all|disconnect|disconnect-all|set-feature|attach-ns|ns-rescan|flush": configures,
            "list|list-ns|list-subsys|list-ctrl|id-ctrl|id-ns|smart-log|error-log|fw-log|get-feature|get-log|discover|"
            "read|show-regs|show-hostnqn|version|sanitize-log": None,
            "gen-hostnqn": random_output("hostnqn"),
        },
    ),
}
