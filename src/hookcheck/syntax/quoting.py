"""Writes a string so that every YAML parser reads a string."""

import json
import re

_PLAIN = re.compile(r"[a-z0-9](?:[\w.+/%-]|:(?=/))*", re.ASCII | re.IGNORECASE)
# Wider than any one parser: PyYAML reads `1e3` and `y` as strings, but Go's parsers do not.
_OTHER_TYPE = re.compile(
    r"y|n|yes|no|on|off|true|false|null|[\d_]+(?:\.[\d_]*)?(?:e[-+]?[\d_]+)?|0[box][-+]?[\da-f_]+|\d{4}-\d+-\d+",
    re.IGNORECASE,
)


def yaml_string(text: str) -> str:
    is_plain = _PLAIN.fullmatch(text) and not _OTHER_TYPE.fullmatch(text)
    return text if is_plain else json.dumps(text, ensure_ascii=False)
