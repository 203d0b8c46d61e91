"""Making, resizing and tuning file systems."""

import re
from functools import partial
from typing import NamedTuple

from hookcheck.effects.commands.disks import disk, is_image, on_disk
from hookcheck.effects.commands.options import Options, Syntax
from hookcheck.effects.commands.outcomes import Outcomes, changed, created, deleted, exists, expand, unread, unseen
from hookcheck.effects.commands.readings import UnknownSubcommandError, parsed_by
from hookcheck.effects.commands.subcommands import always, configures, subcommands
from hookcheck.model.effect import Hazard
from hookcheck.model.grammar import Command, CommandGrammar
from hookcheck.model.holes import is_known, sole_hole

_FILE_SYSTEM = disk("a file system")
_SIZE = disk("a file system's size")
_BLOCK_COUNT = re.compile(r"\d+[A-Za-z]?")


class _Maker(NamedTuple):
    syntax: Syntax
    dry_run: str = ""
    force: str = ""  # Without one of these, it refuses a device that holds a file system.


_EXT = _Maker(
    Syntax("-b -C -d -e -E -g -G -i -I -J -l -L -m -M -N -o -O -r -t -T -U -z", "-c -D -F -j -q -S -v -K"), "-n -V"
)
_FAT = _Maker(Syntax("-b -D -f -F -g -h -i -l -m -M -n -r -R -s -S --codepage --offset --variant", "-a -A -c -C -I -v"))
_MAKERS = {
    **dict.fromkeys(("ext2", "ext3", "ext4", "mke2fs"), _EXT),
    **dict.fromkeys(("fat", "vfat", "msdos", "mkdosfs"), _FAT),
    **dict.fromkeys(
        ("ntfs", "mkntfs"), _Maker(Syntax("-L --label -c -s -p -H -S -z", "-f -Q -F -q"), "-n --no-action")
    ),
    "xfs": _Maker(Syntax("-b -c -d -i -l -L -m -n -p -r -s", "-f -q -K"), "-N -V", "-f"),
    "btrfs": _Maker(
        Syntax(
            "-b --byte-count --csum --checksum -d --data -m --metadata -n --nodesize -s --sectorsize -L --label -r "
            "--rootdir -O --features -R --runtime-features -U --uuid",
            "-M --mixed -K --nodiscard --shrink -f --force -q --quiet -v --verbose",
        ),
        "-V",
        "-f --force",
    ),
}
_OTHER_MAKER = _Maker(Syntax("-L --label"))
# For each group, its verbs in the order in which abbreviations resolve, and those of them that change a file system.
_BTRFS = {
    "subvolume": ("create delete list snapshot show sync get-default set-default find-new", ""),
    "filesystem": ("df du show sync defragment resize label usage mkswapfile", "resize"),
    "device": ("add delete remove scan ready stats usage replace", "add delete remove replace"),
    "replace": ("start status cancel", "start"),
}
_BTRFS_QUIET = "balance scrub check property send quota qgroup inspect-internal version help"


def _split_type(args: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
    """The type that `mkfs` is given, and the arguments that it passes to that type's own program."""
    args = tuple(word for word in args if word not in ("-V", "--verbose"))
    for index, word in enumerate(args):
        if word in ("-t", "--type") and args[index + 1 :]:
            return args[index + 1], (*args[:index], *args[index + 2 :])
        if word.startswith(("-t", "--type=")):
            return word.removeprefix("--type=").removeprefix("-t"), (*args[:index], *args[index + 1 :])
    return "ext2", args


def _mkfs(command: Command) -> Outcomes:
    kind, args = command.name.removeprefix("mkfs."), command.args
    if command.name == "mkfs":
        kind, args = _split_type(args)
    maker = _MAKERS.get(kind, _OTHER_MAKER)
    yield from always(partial(_format, maker), maker.syntax, unless=maker.dry_run)(Command(command.name, args))


def _format(maker: _Maker, command: Command, options: Options) -> Outcomes:
    paths = [*options.operands[:1], *(word for word in options.operands[1:] if not _BLOCK_COUNT.fullmatch(word))]
    # An unknown word before an image holds options, as in `mkfs.ext4 $flags disk.img`.
    if paths and is_image(paths[-1]):
        paths = [word for word in paths if sole_hole(word) is None]
    devices = [path for path in paths if not is_image(path)]
    if devices:
        yield _FILE_SYSTEM
    if devices and maker.force and not options.has(*maker.force.split()):
        yield created(f"file-system/{devices[-1].removeprefix('/dev/')}", exists("the file system"))


@parsed_by(Syntax("-L --label -U --uuid -p --pagesize -v --swapversion -s --size", "-c --check -f --force -q --quiet"))
def _mkswap(command: Command, options: Options) -> Outcomes:
    target = options.operand(0)
    if is_image(target):
        return
    if "/dev/" in target and "/dev/zram" not in target:
        yield disk("a swap device")
    elif not is_known(target):
        yield unread("`mkswap` on something that may be a disk")


@parsed_by(Syntax("--format --log", "-q --quiet -v --verbose -f --force -r -h"))
def _btrfs(command: Command, options: Options) -> Outcomes:
    first, second = options.operand(0), options.operand(1)
    if not is_known(first + second):
        yield unseen(command)
    elif group := expand(first, " ".join(_BTRFS)):
        verbs, changing = _BTRFS[group]
        verb = expand(second, verbs)
        if verb in changing.split():
            yield _FILE_SYSTEM
        elif (group, verb) == ("subvolume", "create"):
            yield created(f"subvolume/{options.operand(2)}", exists("the subvolume"))
        elif (group, verb) == ("subvolume", "delete"):
            yield deleted(f"subvolume/{options.operand(2)}")
        elif second and not verb:
            raise UnknownSubcommandError(first, second)
    elif first and not expand(first, _BTRFS_QUIET):
        raise UnknownSubcommandError(first)


@parsed_by(Syntax("-c -C -e -E -g -i -I -J -L -m -M -o -O -Q -r -T -u -U -z", "-f -j -l"))
def _tune2fs(command: Command, options: Options) -> Outcomes:
    if any(name != "-l" for name, _ in options.given):
        is_random = options.value("-U") in ("random", "time")
        yield changed(f"file-system/{options.operand(0)}", Hazard("gives it another UUID") if is_random else None)


GRAMMARS: dict[str, CommandGrammar] = {
    **dict.fromkeys(("mkfs", "mkfs.*", "mke2fs", "mkdosfs", "mkntfs"), _mkfs),
    "mkswap": _mkswap,
    "btrfs": _btrfs,
    "tune2fs": _tune2fs,
    "resize2fs": always(on_disk(_SIZE), Syntax("-d -S -z", "-f -F -M -p -b -s"), unless="-P -h"),
    "xfs_growfs": always(_SIZE, Syntax("-D -e -L -m -R -t", "-d -i -l -r -x"), unless="-n -V"),
    "ntfsresize": always(
        on_disk(_SIZE), Syntax("-s --size", "-f --force -x --expand"), unless="-i --info -n --no-action"
    ),
    "fsadm": subcommands(
        Syntax(switches="-e --ext-offline -f --force -l --lvresize -v --verbose -y --yes -c --cryptresize"),
        {"resize": _SIZE, "check": configures},
        unless="-n --dry-run",
    ),
}
