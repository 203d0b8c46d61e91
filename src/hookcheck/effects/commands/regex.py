"""Regular expressions from the code under analysis: translate them, refuse the explosive ones, find text they match."""

import re
import warnings
from collections.abc import Sequence
from re import _parser  # type: ignore[attr-defined]
from string import ascii_letters, digits, punctuation
from typing import Any

_Items = Sequence[tuple[Any, Any]]

_POSIX_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": re.escape(punctuation),
    "space": r"\s",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}
_TOKEN = re.compile(r"\[\^?\]?(?:\[:\w+:\]|[^\]])*+\]|\\.|.", re.DOTALL)
_BRACKET_PART = re.compile(r"\[:(\w+):\]|\\[nt]|.", re.DOTALL)
_ANCHORS = {r"\<": r"\b", r"\>": r"\b", r"\`": "^", r"\'": "$"}
_OPERATORS = frozenset("(){}|+?")

# In order of preference: the first are the least likely to mean something to the pattern.
_ALPHABET = "".join(dict.fromkeys("q7 " + ascii_letters + digits + "\t" + punctuation + "\n"))
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
_REPEATS = frozenset({"MAX_REPEAT", "MIN_REPEAT", "POSSESSIVE_REPEAT"})
_MAX_PATTERN = 500
_MAX_COUNT = 64
_REPEAT_WAYS = 30
_MAX_WAYS = _REPEAT_WAYS**4 * 8
_VARIANTS = 4


def from_posix(pattern: str, *, extended: bool) -> str:
    """Python's spelling of a GNU basic or extended expression. It is invalid if the original is."""
    tokens = _TOKEN.findall(pattern)
    if not extended:
        tokens = [_swap_escape(token) for token in tokens]
    parts = []
    for index, token in enumerate(tokens):
        before = tokens[index - 1] if index else "("
        after = tokens[index + 1] if index + 1 < len(tokens) else ")"
        misplaced = (
            (token == "*" and before in ("(", "|", "^"))
            or (token == "^" and not extended and before not in ("(", "|"))
            or (token == "$" and not extended and after not in (")", "|"))
        )
        parts.append("\\" + token if misplaced else _translate(token))
    return "".join(parts)


def _swap_escape(token: str) -> str:
    if token in _OPERATORS:
        return "\\" + token
    return token[1] if token[0] == "\\" and token[1:] in _OPERATORS else token


def _translate(token: str) -> str:
    if len(token) == 1:
        return token
    if token[0] == "[":
        return f"[{_BRACKET_PART.sub(_bracket_part, token[1:-1])}]"
    if token[1].isalpha() and token[1] not in "bBnrsStwWx":
        return token[1]
    return _ANCHORS.get(token, token)


def _bracket_part(part: re.Match[str]) -> str:
    if part[1]:
        return _POSIX_CLASSES.get(part[1], "")
    return "\\" + part[0] if part[0] in "\\[]&~|" else part[0]


def compile_safe(pattern: str, flags: int = 0) -> re.Pattern[str] | None:
    """None if the pattern is invalid, or could take too long even on a short line."""
    if len(pattern) > _MAX_PATTERN:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(pattern, flags) if _ways(_parser.parse(pattern, flags)) <= _MAX_WAYS else None
    except (re.error, OverflowError, RecursionError, ValueError):
        return None


def samples(pattern: re.Pattern[str]) -> list[str]:
    """A few short texts that are built to match. Anchors and negative look-arounds may still reject some."""
    with warnings.catch_warnings(action="ignore"):
        items = _parser.parse(pattern.pattern, pattern.flags)
    return list(dict.fromkeys(_sample(items, variant, {}) for variant in range(_VARIANTS)))


def _sample(items: _Items, variant: int, groups: dict[int, str]) -> str:
    text = ""
    for op, value in items:
        if op.name in _REPEATS:
            least, most, body = value
            text += _sample(body, variant, groups) * (least if variant == 1 else min(max(least, 1), most))
        elif op.name == "SUBPATTERN":
            groups[value[0]] = _sample(value[3], variant, groups)
            text += groups[value[0]]
        elif op.name == "BRANCH":
            text += _sample(value[1][variant % len(value[1])], variant, groups)
        elif op.name in ("ASSERT", "ATOMIC_GROUP"):
            text += _sample(value[1] if op.name == "ASSERT" else value, variant, groups)
        elif op.name == "GROUPREF":
            text += groups.get(value, "")
        else:
            text += _accepted(op.name, value)[:1]
    return text[:_MAX_PATTERN]


def _accepted(op: str, value: Any) -> str:
    """The characters that a one-character item accepts; none for any other item."""
    if op == "LITERAL":
        return chr(value)
    if op == "NOT_LITERAL":
        return _ALPHABET.replace(chr(value), "")
    if op == "ANY":
        return _ALPHABET
    if op == "RANGE":
        return "".join(char for char in _ALPHABET if value[0] <= ord(char) <= value[1])
    if op == "CATEGORY":
        escape = _CATEGORIES[value.name.rpartition("_")[2]]
        return "".join(re.findall(escape.upper() if "_NOT_" in value.name else escape, _ALPHABET))
    if op == "IN":
        members = "".join(_accepted(member.name, detail) for member, detail in value)
        negated = value[0][0].name == "NEGATE"
        return "".join(char for char in _ALPHABET if (char in members) != negated)
    return ""


def _ways(items: _Items, *, repeated: bool = False) -> float:
    """Roughly how many ways a backtracking matcher can try."""
    ways = 1.0
    flat = _ungrouped(items)
    for index, (op, value) in enumerate(flat):
        if op.name in _REPEATS:
            least, most, body = value
            if repeated or least > _MAX_COUNT:
                return float("inf")
            ways *= _ways(body, repeated=most > 1)
            if least < most and not _ends_clearly(body, flat[index + 1 : index + 2]):
                ways *= min(most - least + 1, _REPEAT_WAYS)
        elif op.name == "BRANCH":
            if repeated:
                return float("inf")
            ways *= sum(_ways(branch) for branch in value[1])
        elif op.name in ("ASSERT", "ASSERT_NOT"):
            ways *= _ways(value[1]) * (_REPEAT_WAYS if repeated else 1)
        elif op.name == "GROUPREF_EXISTS":
            return float("inf")
    return ways


def _ungrouped(items: _Items) -> _Items:
    flat: list[tuple[Any, Any]] = []
    for op, value in items:
        if op.name in ("SUBPATTERN", "ATOMIC_GROUP"):
            flat += _ungrouped(value[3] if op.name == "SUBPATTERN" else value)
        else:
            flat.append((op, value))
    return flat


def _ends_clearly(body: _Items, following: _Items) -> bool:
    """Whether a repeat has only one place to stop, because what follows cannot start like it."""
    if not following:
        return False
    own, next_ = _first(body), _first(following)
    return bool(own and next_) and set(own).isdisjoint(next_)


def _first(items: _Items) -> str:
    for op, value in _ungrouped(items)[:1]:
        if op.name in _REPEATS:
            return _first(value[2]) if value[0] else ""
        return _accepted(op.name, value)
    return ""
