"""Files that discovery cannot look into. Formats are told by their content, so each could hide a bundle."""

import errno
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from hookcheck.model import limits
from hookcheck.model.finding import Problem
from hookcheck.model.source import Span
from hookcheck.syntax.data import EncryptedError, ParseError
from hookcheck.syntax.decoding import is_encrypted
from hookcheck.syntax.files import YAML_SUFFIXES, Files

_SUFFIXES = (".yaml", ".yml", ".toml", ".tml")
_HOLD_VARIABLES = frozenset({"group_vars", "host_vars", "vars", "defaults"})
_START_BYTES = 32


def not_files(offered: Iterable[Path], named: Collection[Path], files: Files) -> Iterator[Problem]:
    for path in offered:
        if (path.name.endswith(_SUFFIXES) or path in named) and not files.is_file(path) and (kind := _kind(path)):
            yield Problem("unreadable-file", f"not a regular file, but {kind}", Span(path))


def oversized(unclaimed: Iterable[Path], files: Files) -> Iterator[Problem]:
    for path in unclaimed:
        with suppress(OSError):
            if path.name.endswith(_SUFFIXES) and files.is_file(path) and path.stat().st_size > limits.FILE_BYTES:
                message = f"was not searched for hooks: it is larger than the limit of {limits.FILE_BYTES // 2**20} MiB"
                remedy = "Split it or, if it holds no hook, allow `limit-exceeded` for its path in the configuration."
                yield Problem("limit-exceeded", message, Span(path), remedy=remedy)


def encrypted(unclaimed: Iterable[Path], files: Files) -> Iterator[Problem]:
    """Files of variables get their note from the code that loads them."""
    for path in unclaimed:
        if path.suffix in YAML_SUFFIXES and _HOLD_VARIABLES.isdisjoint(path.parts[-4:-1]):
            with suppress(ParseError):
                if is_encrypted(files.head(path, _START_BYTES)):
                    yield EncryptedError(path).as_problem()


def _kind(path: Path) -> str:
    try:
        mode = path.stat().st_mode
    except OSError as error:
        return "a loop of symbolic links" if error.errno == errno.ELOOP else ""
    return "" if stat.S_ISREG(mode) or stat.S_ISDIR(mode) else "a pipe, a socket or a device"
