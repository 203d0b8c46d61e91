"""Refuses the TOML that `tomllib` would take too long on. Its time grows with the square of a key's parts."""

import re

from hookcheck.model import limits
from hookcheck.model.source import Text
from hookcheck.syntax.data import too_deep, too_many_values

_TOKEN = re.compile(
    r"""(?P<comment>#[^\n]*)|\"\"\"(?:[^\\]|\\.)*?(?:"{3,5}|\\?\Z)|\'\'\'.*?(?:'{3,5}|\Z)|[\[{]"""
    r"""|(?:"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?|[\w:+-]++)(?P<dot>[ \t]*+\.)?""",
    re.DOTALL,
)


def check_toml(text: Text) -> None:
    values = parts = 0
    for token in _TOKEN.finditer(text):
        values += not token["comment"]
        parts = parts + 1 if token["dot"] else 0
        if parts > limits.NESTING:
            raise too_deep(text.span(token.start()))
        if values > limits.FILE_VALUES:
            raise too_many_values(text.span())
