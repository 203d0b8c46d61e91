"""Commands that make, move, change and remove files."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from hookcheck.effects.commands import options
from hookcheck.effects.commands.options import Options
from hookcheck.effects.commands.streams import derived, read_input
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Copy, Outcome, Output
from hookcheck.model.holes import Hole, fill, is_known

_EXISTS = Hazard("fails, as the path exists by then", fails=True)
# Something that is not modelled, such as a package or an archive, may bring the file back on each run.
_GONE = Hazard("fails, as the file is gone by then", fails=True, certain=False)
_PLACING = "-t --target-directory -S --suffix"
_DIRECTORY = re.compile(
    r"(.*/)?(\.\.?|~|s?bin|[^/]+\.d|[^/]+\.wants)|.*/|/(etc|opt|root|srv|tmp|usr/local|var/tmp|var/backups)"
    r"|/etc/(cron\.[a-z]+|default|docker|containerd|netplan|network|iptables|systemd/(system|network)|.*/network-scripts)"
)
_UNIT_LINK = re.compile(r"(?:.*/systemd/system/|[^/]*/)?([^/]+\.(?:service|socket))")
_REMOTE = re.compile(r"[^/]+:")


def looks_like_directory(path: str) -> bool:
    return bool(_DIRECTORY.fullmatch(path))


def destination_of(source: str, destination: str, *, directory: bool = False) -> str:
    """Where `source` ends up. Unless the caller knows, a directory is recognised by its name."""
    if directory or looks_like_directory(destination):
        return posixpath.join(destination, posixpath.basename(source.rstrip("/")))
    return destination


def _file(verb: Verb, path: str, content: str | None = None, hazard: Hazard | None = None) -> Change:
    return Change(verb, Resource.FILE, path, content, hazard)


def _gone(path: str) -> Hazard | None:
    """A file in a working or temporary directory was most likely unpacked or built there by the same run."""
    if Hole.PROBED.within(path):  # It was found there a moment ago.
        return None
    return _GONE if path.startswith(("/", "~")) and not path.startswith(("/tmp/", "/var/tmp/")) else None


def _placements(parsed: Options) -> Iterator[tuple[str, str]]:
    directory = parsed.value("-t", "--target-directory")
    sources = parsed.operands if directory else parsed.operands[:-1]
    for source in sources:
        target = directory or parsed.operands[-1]
        if not parsed.has("-T", "--no-target-directory"):
            target = destination_of(source, target, directory=bool(directory) or len(sources) > 1)
        yield source, target


def _copy(command: Command, source: str, target: str) -> Iterator[Outcome]:
    if source in ("/dev/null", "/dev/stdin"):
        yield _file(Verb.WRITE, target, "" if source == "/dev/null" else command.stdin)
    else:
        yield _file(Verb.WRITE, target)
        yield Copy(source, target)


def _cp(command: Command) -> Iterator[Outcome]:
    for source, target in _placements(options.parse(command.args, _PLACING)):
        yield from _copy(command, source, target)


def _install(command: Command) -> Iterator[Outcome]:
    parsed = options.parse(command.args, f"{_PLACING} -m --mode -o --owner -g --group")
    if parsed.has("-d", "--directory"):
        yield from (_file(Verb.CREATE, path) for path in parsed.operands)
        return
    for source, target in _placements(parsed):
        yield from _copy(command, source, target)


def _transfer(command: Command) -> Iterator[Outcome]:
    rsync = command.name == "rsync"
    valued = (
        "-e --rsh -f --filter --exclude --include --chmod --chown --rsync-path" if rsync else "-i -o -P -F -J -l -c"
    )
    parsed = options.parse(command.args, valued)
    if rsync and parsed.has("-n", "--dry-run", "--list-only"):
        return
    for source, target in _placements(parsed):
        remote = _REMOTE.match(target)
        yield from _copy(command, source, target[remote.end() :] if remote else target)


def _mv(command: Command) -> Iterator[Outcome]:
    for source, target in _placements(options.parse(command.args, _PLACING)):
        yield from _copy(command, source, target)
        yield _file(Verb.DELETE, source, hazard=_gone(source))


def _remove(command: Command) -> Iterator[Outcome]:
    parsed = options.parse(command.args)
    for path in parsed.operands:
        yield _file(Verb.DELETE, path, hazard=None if parsed.has("-f", "--force") else _gone(path))


def _ln(command: Command) -> Iterator[Outcome]:
    parsed = options.parse(command.args, _PLACING)
    hazard = None if parsed.has("-f", "--force", "-b", "--backup") else _EXISTS
    if len(parsed.operands) == 1 and not parsed.has("-t", "--target-directory"):
        yield _file(Verb.CREATE, posixpath.basename(parsed.operand(0)), hazard=hazard)
    for target, link in _placements(parsed):
        yield _file(Verb.CREATE, link, hazard=hazard)
        if target == "/dev/null" and (unit := _UNIT_LINK.fullmatch(link)):
            yield Change(Verb.MASK, Resource.UNIT, unit[1])


def _make(command: Command) -> Iterator[Outcome]:
    parsed = options.parse(command.args, "-m --mode")
    for path in parsed.operands[:1] if command.name == "mknod" else parsed.operands:
        yield _file(Verb.CREATE, path, hazard=None if parsed.has("-p", "--parents") else _EXISTS)


def _each(verb: Verb, valued: str) -> CommandGrammar:
    return lambda command: [_file(verb, path) for path in options.parse(command.args, valued).operands]


def _attributes(command: Command) -> Iterator[Outcome]:
    parsed = options.parse(command.args, "--reference")
    # In `chmod -x FILE` the mode looks like an option.
    only_files = parsed.has("--reference") or (
        command.name in ("chmod", "chattr") and parsed.has("-r", "-w", "-x", "-i")
    )
    yield from (_file(Verb.CHANGE, path) for path in parsed.operands[0 if only_files else 1 :])


def _truncate(command: Command) -> Iterator[Outcome]:
    parsed = options.parse(command.args, "-s --size -r --reference")
    size = parsed.value("-s", "--size") or ""
    hazard = Hazard("changes the size again") if size.startswith(("+", "-")) else None
    for path in parsed.operands:
        yield _file(Verb.WRITE, path, "") if size == "0" else _file(Verb.EDIT, path, hazard=hazard)


def _raw_write(path: str, content: str | None = None) -> Change:
    """Whatever the device is called, a tool that copies blocks to it overwrites it."""
    if not is_known(path) and fill(path, "") == "/dev/":
        return Change(Verb.WRITE, Resource.DISK, f"raw blocks to {path}")
    return _file(Verb.WRITE, path, content)


def _shred(command: Command) -> Iterator[Outcome]:
    parsed = options.parse(command.args, "-n --iterations -s --size")
    for path in parsed.operands:
        yield _raw_write(path)
        if parsed.has("-u", "--remove"):
            yield _file(Verb.DELETE, path)


def _tee(command: Command) -> Iterator[Outcome]:
    parsed = options.parse(command.args)
    verb = Verb.APPEND if parsed.has("-a", "--append") else Verb.WRITE
    yield from (_file(verb, path, command.stdin) for path in parsed.operands)
    yield Output(read_input(command, ()))


def _dd(command: Command) -> Iterator[Outcome]:
    settings = {word.partition("=")[0]: options.tail(word, word.find("=") + 1) for word in command.args}
    content = read_input(command, [settings["if"]] if "if" in settings else ())
    if "of" not in settings:
        yield Output(derived("dd", content))
    elif "append" in settings.get("oflag", "") and "notrunc" in settings.get("conv", ""):
        yield _file(Verb.APPEND, settings["of"], content)
    else:
        yield _raw_write(settings["of"], content)


def _tar(command: Command) -> Iterator[Outcome]:
    args: Sequence[str] = command.args
    if args and re.fullmatch("[A-Za-z]+", args[0]):
        values = iter(args[1:])
        args = [
            *(word for key in args[0] for word in ([f"-{key}", next(values, "")] if key in "fC" else [f"-{key}"])),
            *values,
        ]
    parsed = options.parse(args, "-f --file -C --directory -T -X -I --exclude --strip-components --transform")
    archive = parsed.value("-f", "--file") or "-"
    if parsed.has("-x", "--extract", "--get") and not parsed.has("-O", "--to-stdout"):
        yield _unpacked(parsed.value("-C", "--directory") or ".")
    elif parsed.has("-c", "--create", "-r", "--append") and archive != "-":
        yield _file(Verb.APPEND if parsed.has("-r", "--append") else Verb.WRITE, archive)


def _unpacked(directory: str, hazard: Hazard | None = None) -> Change:
    """An edit, since what the directory held before stays there."""
    return _file(Verb.EDIT, directory, hazard=hazard)


def _unzip(command: Command) -> Iterator[Outcome]:
    parsed = options.parse(command.args, "-d -P")
    if not parsed.has("-l", "-t", "-p", "-c", "-v", "-Z"):
        directory = parsed.value("-d") or "."
        asks = not parsed.has("-o", "-n") and _gone(directory)
        hazard = Hazard("stops to ask whether to replace the files", fails=True, certain=False)
        yield _unpacked(directory, hazard if asks else None)


def _compress(command: Command) -> Iterator[Outcome]:
    parsed = options.parse(command.args, "-S --suffix -T")
    if not parsed.operands or parsed.has("-c", "--stdout", "-t", "--test", "-l", "--list"):
        yield Output(derived(command.name, read_input(command, parsed.operands)))
        return
    suffix = {"gzip": ".gz", "bzip2": ".bz2", "xz": ".xz"}.get(command.name)
    for path in parsed.operands:
        result = path + suffix if suffix and not parsed.has("-d", "--decompress") else posixpath.splitext(path)[0]
        yield _file(Verb.WRITE, result, hazard=None if parsed.has("-f", "--force") else _EXISTS)
        if not parsed.has("-k", "--keep"):
            yield _file(Verb.DELETE, path)


def _patch(command: Command) -> Iterator[Outcome]:
    parsed = options.parse(command.args, "-p --strip -i --input -d --directory -o --output -r -F")
    if output := parsed.value("-o", "--output"):
        yield _file(Verb.WRITE, output)
    elif not parsed.has("--dry-run"):
        target = posixpath.join(parsed.value("-d", "--directory") or "", parsed.operand(0)) or "."
        yield _file(Verb.EDIT, target, hazard=Hazard("fails, as the patch is applied by then", fails=True))


def _git(command: Command) -> Iterator[Outcome]:
    outer = options.parse(command.args, "-C -c --git-dir --work-tree", stop_at_operand=True)
    parsed = options.parse(outer.operands[1:], "-b --branch --depth -o --origin -c --config -j --reference --filter")
    directory = outer.value("-C") or ""
    if outer.operand(0) == "clone":
        name = parsed.operand(1) or re.split("[/:]", parsed.operand(0).rstrip("/"))[-1].removesuffix(".git")
        yield _file(Verb.CREATE, posixpath.join(directory, name), hazard=_EXISTS)
    elif outer.operand(0) == "config" and parsed.has("--add"):
        yield Change(
            Verb.CHANGE, Resource.OBJECT, f"git-config/{parsed.operand(0)}", hazard=Hazard("adds the value again")
        )


GRAMMARS: dict[str, CommandGrammar] = {
    **dict.fromkeys(("chmod", "chown", "chgrp", "chattr"), _attributes),
    **dict.fromkeys(("gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz"), _compress),
    **dict.fromkeys(("mkdir", "mkfifo", "mknod"), _make),
    **dict.fromkeys(("rm", "rmdir", "unlink"), _remove),
    **dict.fromkeys(("rsync", "scp"), _transfer),
    **dict.fromkeys(("tee", "sponge"), _tee),
    "cp": _cp,
    "dd": _dd,
    "fallocate": _each(Verb.CREATE, "-l --length -o --offset"),
    "git": _git,
    "install": _install,
    "ln": _ln,
    "mv": _mv,
    "patch": _patch,
    "shred": _shred,
    "tar": _tar,
    "touch": _each(Verb.CREATE, "-d --date -r --reference -t"),
    "truncate": _truncate,
    "unzip": _unzip,
}
