"""Shell code that a script quotes, to hand it to `ssh`, `su` or `eval`."""

import re

from hookcheck.effects.commands.streams import concatenate
from hookcheck.model.source import Text

_QUOTING_HELPER = re.compile(r"(?i)(?:.*[_:.-])?(?:(?:sh|shell_?)?quote|(?:sh|shell)_?escape)(?:_args?)?")


def is_quoting_helper(function: str) -> bool:
    return bool(_QUOTING_HELPER.fullmatch(function))


def quoted(text: str) -> str:
    """`text` as one word of shell code, with its positions."""
    parts, start = ["'"], 0
    for end in (*(quote.start() for quote in re.finditer("'", text)), len(text)):
        parts += [text.cut(start, end) if isinstance(text, Text) else text[start:end], "'\"'\"'"]
        start = end + 1
    return concatenate([*parts[:-1], "'"])
