"""Text as it flows into a command and out of it."""

from collections.abc import Sequence

from hookcheck.model.grammar import Command
from hookcheck.model.holes import Hole, hole_names
from hookcheck.model.source import Piece, SplicedText, Text

FOUND = Hole.PROBED.named("file")  # Ends each line of a listing, such as `find` prints. There may be none.
_VOLATILE_FILES = ("/dev/urandom", "/dev/random", "/proc/sys/kernel/random/uuid", "/proc/uptime")


def read_input(command: Command, files: Sequence[str]) -> str:
    """What a filter reads: its files, or else its standard input."""
    stdin = Hole.UNKNOWN.named("input") if command.stdin is None else command.stdin
    if stdin in map(Hole.PROBED.named, _VOLATILE_FILES):
        stdin = stdin.replace(Hole.PROBED, Hole.VOLATILE)
    return concatenate([stdin if file == "-" else _content_of(file) for file in files or ("-",)])


def derived(tool: str, text: str) -> str:
    """A hole for what `tool` makes of `text`, which varies for the same reason as `text` does."""
    names = hole_names(text)[:1]
    if names and names[0].startswith("pid_of_"):
        # Whatever picks a process id out of a listing, `kill` still has to know whose it is.
        return Hole.PROBED.named(names[0])
    kind = next((kind for kind in (Hole.VOLATILE, Hole.PROBED) if kind.within(text)), Hole.UNKNOWN)
    return kind.named("_".join([tool, *names]))


def _content_of(path: str) -> str:
    return (Hole.VOLATILE if path in _VOLATILE_FILES else Hole.PROBED).named(path)


def concatenate(parts: Sequence[str]) -> str:
    """The parts as one string, in which those that have positions keep them."""
    anchor = next((part for part in parts if isinstance(part, Text)), None)
    if anchor is None:
        return "".join(parts)
    return SplicedText(
        Piece(part, part) if isinstance(part, Text) else Piece(part, anchor, copied=False) for part in parts
    )
