"""Commands that make, move, change and remove files."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from hookcheck.effects.commands import options
from hookcheck.effects.commands.options import Options, Style, Syntax
from hookcheck.effects.commands.readings import parsed_by
from hookcheck.effects.commands.streams import derived, read_input
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Copy, Outcome, Output, RunScript
from hookcheck.model.holes import Hole, fill, is_known

_EXISTS = Hazard("fails, as the path exists by then", fails=True)
# Something that is not modelled, such as a package or an archive, may bring the file back on each run.
_GONE = Hazard("fails, as the file is gone by then", fails=True, certain=False)
_PLACING = Syntax(
    "-t --target-directory -S --suffix",
    "-T --no-target-directory -f --force -i --interactive -n --no-clobber "
    "-v --verbose -b -u -Z --strip-trailing-slashes",
    "--backup --update --context",
)
_CP = _PLACING.plus(
    "--no-preserve --sparse",
    "-a --archive -r -R --recursive -p --preserve -d -H -L --dereference "
    "-P --no-dereference -l --link -s --symbolic-link "
    "-x --parents --reflink --remove-destination",
)
_RSYNC = Syntax(
    """
    -e --rsh -f --filter --exclude --include --exclude-from --include-from --files-from --chmod --chown --rsync-path -T
    --temp-dir --timeout --port --bwlimit --log-file --backup-dir --suffix --link-dest --password-file --info -B -M
    """,
    """
    -n --dry-run --list-only -a --archive -v --verbose -z --compress -r --recursive -l -L -p -t -g -o -D -H -A -X -u -q
    -c -P -h -i -S -x -R -b -K -O -W --progress --partial --delete --checksum --update --ignore-existing --numeric-ids
    """,
    style=Style.EXACT,
)
_SCP = Syntax("-i -o -P -F -J -l -c -S -D -X", "-r -p -q -v -C -B -O -A -R -s")
_TAR = Syntax(
    """
    -f --file -C --directory -T --files-from -X --exclude-from -I --use-compress-program --exclude --strip-components
    --transform --xform --owner --group --mode --mtime -b -g -H --format -K -L -N -V --to-command
    """,
    """
    -x --extract --get -c --create -r --append -t --list -u -O --to-stdout -z --gzip -j --bzip2 -J --xz --zstd -a -v
    --verbose -p -P -h -k --keep-old-files --skip-old-files -m -o -S --overwrite --no-same-owner --wildcards
    """,
)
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
    """A file in a working or temporary directory or a cache was most likely put there by the same run."""
    if Hole.PROBED.within(path):  # It was found there a moment ago.
        return None
    return _GONE if path.startswith(("/", "~")) and not path.startswith(("/tmp/", "/var/tmp/", "/var/cache/")) else None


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


@parsed_by(_CP)
def _cp(command: Command, parsed: Options) -> Iterator[Outcome]:
    for source, target in _placements(parsed):
        yield from _copy(command, source, target)


@parsed_by(_PLACING.plus("-m --mode -o --owner -g --group", "-d --directory -D -c -C --compare -p -s --strip"))
def _install(command: Command, parsed: Options) -> Iterator[Outcome]:
    if parsed.has("-d", "--directory"):
        yield from (_file(Verb.CREATE, path) for path in parsed.operands)
        return
    for source, target in _placements(parsed):
        yield from _copy(command, source, target)


def _transfer(command: Command, parsed: Options) -> Iterator[Outcome]:
    if command.name == "rsync" and parsed.has("-n", "--dry-run", "--list-only"):
        return
    for source, target in _placements(parsed):
        remote = _REMOTE.match(target)
        yield from _copy(command, source, target[remote.end() :] if remote else target)


@parsed_by(_PLACING)
def _mv(command: Command, parsed: Options) -> Iterator[Outcome]:
    for source, target in _placements(parsed):
        yield from _copy(command, source, target)
        yield _file(Verb.DELETE, source, hazard=_gone(source))


@parsed_by(Syntax(switches="-f --force -r -R --recursive -d --dir -v --verbose -i -I -p --parents --one-file-system"))
def _remove(command: Command, parsed: Options) -> Iterator[Outcome]:
    for path in parsed.operands:
        yield _file(Verb.DELETE, path, hazard=None if parsed.has("-f", "--force") else _gone(path))


@parsed_by(_PLACING.plus(switches="-s --symbolic -r --relative --no-dereference -L -P -d -F"))
def _ln(command: Command, parsed: Options) -> Iterator[Outcome]:
    hazard = None if parsed.has("-f", "--force", "-b", "--backup") else _EXISTS
    if len(parsed.operands) == 1 and not parsed.has("-t", "--target-directory"):
        yield _file(Verb.CREATE, posixpath.basename(parsed.operand(0)), hazard=hazard)
    for target, link in _placements(parsed):
        yield _file(Verb.CREATE, link, hazard=hazard)
        if target == "/dev/null" and (unit := _UNIT_LINK.fullmatch(link)):
            yield Change(Verb.MASK, Resource.UNIT, unit[1])


@parsed_by(Syntax("-m --mode", "-p --parents -v --verbose -Z"))
def _make(command: Command, parsed: Options) -> Iterator[Outcome]:
    for path in parsed.operands[:1] if command.name == "mknod" else parsed.operands:
        yield _file(Verb.CREATE, path, hazard=None if parsed.has("-p", "--parents") else _EXISTS)


def _each(verb: Verb, syntax: Syntax) -> CommandGrammar:
    return parsed_by(syntax)(lambda _, parsed: [_file(verb, path) for path in parsed.operands])


def _attributes(command: Command) -> Iterator[Outcome]:
    # No other option takes a value, so one reading will do. In `chmod -x FILE` the mode looks like an option.
    parsed = Syntax("--reference --from", "-R --recursive -v --verbose -c --changes -f -V").parse(command.args)
    has_mode = command.name in ("chmod", "chattr") and any(not name.startswith("--") for name in parsed.unknown)
    only_files = parsed.has("--reference") or has_mode
    yield from (_file(Verb.CHANGE, path) for path in parsed.operands[0 if only_files else 1 :])


@parsed_by(Syntax("-s --size -r --reference", "-c --no-create -o --io-blocks"))
def _truncate(command: Command, parsed: Options) -> Iterator[Outcome]:
    size = parsed.value("-s", "--size") or ""
    hazard = Hazard("changes the size again") if size.startswith(("+", "-")) else None
    for path in parsed.operands:
        yield _file(Verb.WRITE, path, "") if size == "0" else _file(Verb.EDIT, path, hazard=hazard)


def _raw_write(path: str, content: str | None = None) -> Change:
    """Whatever the device is called, a tool that copies blocks to it overwrites it."""
    if not is_known(path) and fill(path, "") == "/dev/":
        return Change(Verb.WRITE, Resource.DISK, f"raw blocks to {path}")
    return _file(Verb.WRITE, path, content)


@parsed_by(Syntax("-n --iterations -s --size --random-source", "-f --force -u -v --verbose -x -z --zero", "--remove"))
def _shred(command: Command, parsed: Options) -> Iterator[Outcome]:
    for path in parsed.operands:
        yield _raw_write(path)
        if parsed.has("-u", "--remove"):
            yield _file(Verb.DELETE, path)


@parsed_by(Syntax(switches="-a --append -i --ignore-interrupts -p --output-error"))
def _tee(command: Command, parsed: Options) -> Iterator[Outcome]:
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
            *(word for key in args[0] for word in ([f"-{key}", next(values, "")] if key in "fCTXIb" else [f"-{key}"])),
            *values,
        ]
    yield from _archive(Command(command.name, tuple(args), command.stdin))


@parsed_by(_TAR)
def _archive(command: Command, parsed: Options) -> Iterator[Outcome]:
    yield from map(RunScript, parsed.values("--to-command"))
    archive = parsed.value("-f", "--file") or "-"
    if parsed.has("-x", "--extract", "--get") and not parsed.has("-O", "--to-stdout"):
        directory = parsed.value("-C", "--directory") or "."
        yield _unpacked(directory, _EXISTS if parsed.has("-k", "--keep-old-files") else None)
    elif parsed.has("-c", "--create", "-r", "--append") and archive != "-":
        yield _file(Verb.APPEND if parsed.has("-r", "--append") else Verb.WRITE, archive)


def _unpacked(directory: str, hazard: Hazard | None = None) -> Change:
    """An edit, since what the directory held before stays there."""
    return _file(Verb.EDIT, directory, hazard=hazard)


@parsed_by(Syntax("-d -P -O -I", "-l -t -p -c -v -Z -o -n -q -j -u -f -a -x -X -K"))
def _unzip(command: Command, parsed: Options) -> Iterator[Outcome]:
    if not parsed.has("-l", "-t", "-p", "-c", "-v", "-Z"):
        directory = parsed.value("-d") or "."
        asks = not parsed.has("-o", "-n") and _gone(directory)
        hazard = Hazard("stops to ask whether to replace the files", fails=True, certain=False)
        yield _unpacked(directory, hazard if asks else None)


@parsed_by(
    Syntax(
        "-S --suffix -T --threads",
        "-c --stdout --to-stdout -t --test -l --list -d --decompress -f --force -k --keep -q -v -r -n -N -z -e --best",
    )
)
def _compress(command: Command, parsed: Options) -> Iterator[Outcome]:
    if not parsed.operands or parsed.has("-c", "--stdout", "-t", "--test", "-l", "--list"):
        yield Output(derived(command.name, read_input(command, parsed.operands)))
        return
    suffix = {"gzip": ".gz", "bzip2": ".bz2", "xz": ".xz"}.get(command.name)
    for path in parsed.operands:
        result = path + suffix if suffix and not parsed.has("-d", "--decompress") else posixpath.splitext(path)[0]
        yield _file(Verb.WRITE, result, hazard=None if parsed.has("-f", "--force") else _EXISTS)
        if not parsed.has("-k", "--keep"):
            yield _file(Verb.DELETE, path)


@parsed_by(
    Syntax(
        "-p --strip -i --input -d --directory -o --output -r --reject-file -F --fuzz -B -z --suffix -D -V",
        "--dry-run -N --forward -R --reverse -b --backup -f --force -t --batch -s --silent -u -l -E",
    )
)
def _patch(command: Command, parsed: Options) -> Iterator[Outcome]:
    if output := parsed.value("-o", "--output"):
        yield _file(Verb.WRITE, output)
    elif not parsed.has("--dry-run"):
        target = posixpath.join(parsed.value("-d", "--directory") or "", parsed.operand(0)) or "."
        yield _file(Verb.EDIT, target, hazard=Hazard("fails, as the patch is applied by then", fails=True))


GRAMMARS: dict[str, CommandGrammar] = {
    **dict.fromkeys(("chmod", "chown", "chgrp", "chattr"), _attributes),
    **dict.fromkeys(("gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz"), _compress),
    **dict.fromkeys(("mkdir", "mkfifo", "mknod"), _make),
    **dict.fromkeys(("rm", "rmdir", "unlink"), _remove),
    "rsync": parsed_by(_RSYNC)(_transfer),
    "scp": parsed_by(_SCP)(_transfer),
    **dict.fromkeys(("tee", "sponge"), _tee),
    "cp": _cp,
    "dd": _dd,
    "fallocate": _each(Verb.CREATE, Syntax("-l --length -o --offset", "-n -p -z -d -x -v")),
    "install": _install,
    "ln": _ln,
    "mv": _mv,
    "patch": _patch,
    "shred": _shred,
    "tar": _tar,
    "touch": _each(Verb.CREATE, Syntax("-d --date -r --reference -t --time", "-a -m -c --no-create -h")),
    "truncate": _truncate,
    "unzip": _unzip,
}
