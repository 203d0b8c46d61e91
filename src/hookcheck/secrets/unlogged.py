"""Takes the values out of a message about a `no_log` task, and leaves the fault.

Any part of a message may come from an argument, in any form. So a word stays only if there is a reason to show it.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from hookcheck.model import limits
from hookcheck.model.effect import Effect, Resource
from hookcheck.model.errors import nearest
from hookcheck.model.finding import Finding, Problem
from hookcheck.model.gaps import STEP_RULES
from hookcheck.model.holes import show
from hookcheck.secrets.finder import values_in, variable_holders
from hookcheck.secrets.masker import MASK
from hookcheck.syntax.data import Map, ParseError
from hookcheck.syntax.files import Files

_PART = re.compile(r"""`[^`]*`|(?<!\w)'[^']*'(?!\w)|"[^"]*"|[^\s`]+""")
_PROSE = re.compile(r"[A-Za-z]+(?:['-][a-z]+)*")
_WORD = re.compile(r"[^\W_]+")
_TOKEN = re.compile(r"[\w./-]+")  # A name or a path, with all its parts.
_NAME = re.compile(r"[\w-]+")
_FIELD_PATH = re.compile(r"([\w-]+)(?:\.[A-Za-z]+|\[\d+\])+")
_KEY_LINE = re.compile(r"""^[ \t-]*["']?([A-Za-z][\w./-]*)["']?:(?: |$)""", re.MULTILINE)
_TEMPLATE = re.compile(r"\{[{%]([^}]*)")
_ASSIGNED = re.compile(r"(?<!\S)([a-z_]+)=[^\s=]")
_FREE_FORM = ("shell", "command", "raw", "script", "cmd")
_NAMED_IN_WORDS = (
    Resource.NETWORK,
    Resource.FIREWALL,
    Resource.DISK,
    Resource.NODE_LABELS,
    Resource.MKE,
    Resource.CODE,
)
_LIMITS = {format(limit, style) for name, limit in vars(limits).items() if name.isupper() for style in ("", ",")}
_SHORTEST = 4  # A shorter word of a value is as likely to be a word of the sentence.


class Redaction:
    """`keys` are those of the finding's files, and `manual` is the text of its rule's page.

    `figures` are the numbers that lint itself may have put in the message.
    """

    def __init__(self, keys: Iterable[str], values: Iterable[str], manual: str, figures: set[str]) -> None:
        self._keys = {name for key in keys for name in (key, *key.split("."))}
        self._values = set(values)
        self._value_words = {word for value in self._values for word in _WORD.findall(value) if len(word) >= _SHORTEST}
        self._tokens = {token.strip("./-") for value in self._values for token in _TOKEN.findall(value)}
        self._figures = figures - self._tokens
        self._manual = set(_NAME.findall(manual))
        self._manual_code = set(re.findall(r"`([^`]+)`", manual))

    def remedy(self, remedy: str, message: str) -> str:
        """A remedy may also name the key that a misspelt one stands for, and what the redacted `message` names."""
        names = re.findall(r"`([A-Za-z_]+)`", remedy)
        meant = {f"`{name}`" for name in names if not self.is_value(name) and nearest(name, self._keys)}
        fields = {name for path in re.findall(r"`([^`]*)`", message) for name in path.split(".")} - {MASK}
        return self.message(remedy, meant | {f"`{name}`" for name in fields})

    def message(self, message: str, kept: Collection[str] = ()) -> str:
        masked = _PART.sub(lambda part: part[0] if part[0] in kept else self._shown(part[0]), message)
        return re.sub(rf"{re.escape(MASK)}(?: {re.escape(MASK)})+", MASK, masked)

    def _shown(self, part: str) -> str:
        if len(part) > 1 and part[0] == part[-1] and part[0] in "`'\"":
            return f"{part[0]}{self._quoted(part[1:-1])}{part[0]}"
        word = part.lstrip("(").rstrip(".,:;?)")
        is_prose = _PROSE.fullmatch(word) and (len(word) < _SHORTEST or self._is_usual(word))
        is_shown = not word or is_prose or word in self._keys or word in self._figures or self._is_documented(word)
        return part if is_shown else part.replace(word, MASK, 1)

    def _is_usual(self, word: str) -> bool:
        """The "known" of a sentence does not come from the value `known_hosts`."""
        stem = word.removesuffix("'s")
        is_at_most_a_part = stem.isalpha() and stem.islower() and stem not in self._tokens
        return stem in self._manual or is_at_most_a_part or not self.is_value(word)

    def _is_documented(self, text: str) -> bool:
        """Code that the manual quotes, such as `set -o pipefail`. A single word could as well be a password."""
        return text in self._manual_code and not _NAME.fullmatch(text)

    def _quoted(self, text: str) -> str:
        if self._is_name(text) or self._is_documented(text):
            return text
        key, colon, value = text.partition(": ")
        if colon and self._is_name(key):
            return f"{key}: {value if self._is_name(value) else MASK}"
        return MASK

    def _is_name(self, text: str) -> bool:
        """A key, a field below one, or a word of the manual."""
        if text in self._keys or self._keys.issuperset(re.sub(r"\[\d+\]", "", text).split(".")):
            return True
        if self.is_value(text):
            return False
        if path := _FIELD_PATH.fullmatch(text):
            return path[1] in self._keys
        return text in self._manual

    def is_value(self, text: str) -> bool:
        return text in self._values or not self._value_words.isdisjoint(set(_WORD.findall(text)) - self._keys)


class DefinedVariables:
    """Whatever the files that lint has read so far give for a name, in any scope, and what a platform gives."""

    def __init__(self, files: Files, given: Iterable[Mapping[str, object]] = ()) -> None:
        self._files, self._given = files, given

    def behind(self, written: Iterable[str]) -> Iterator[str]:
        """The texts, and the values of the variables that their templates lead to."""
        pending, followed = list(written), set[str]()
        while pending:
            yield (text := pending.pop())
            names = {name for template in _TEMPLATE.findall(text) for name in re.findall(r"\w+", template)}
            for name in names - followed:
                pending += values_in([holder[name] for holder in self._holders if name in holder])
            followed |= names

    @cached_property
    def _holders(self) -> list[Mapping[str, object]]:
        paths = [path for path in self._files.already_read() if path.suffix in ("", ".yml", ".yaml", ".json")]
        return [*self._given, *(holder for path in paths for holder in self._files.remembered(_holders_in, path))]


def _holders_in(files: Files, path: Path) -> list[Map]:
    try:
        return variable_holders(files.documents(path))
    except ParseError:
        return []


def figures_of(finding: Problem | Finding) -> set[str]:
    """A finding about what was not analysed may name a limit, or count its causes, as in "and 4 more"."""
    if finding.rule not in STEP_RULES:
        return set()
    return _LIMITS.union(map(str, range(len(finding.causes))))


def values_of(effects: Iterable[Effect]) -> Iterator[str]:
    """What the arguments came to, after templates and variables."""
    for effect in effects:
        if effect.change.resource not in _NAMED_IN_WORDS:
            yield show(effect.change.name)
        yield effect.change.content or ""


def keys_of(files: Files, path: Path) -> set[str]:
    if path.suffix not in (".yml", ".yaml", ".json", ".j2"):
        return set()
    text = ""
    try:
        text = files.text(path)
        return set(_keys_in(files.documents(path)))
    except ParseError:  # Perhaps a template.
        return set(_KEY_LINE.findall(text))


def _keys_in(value: object) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _keys_in(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield str(key)
            yield from _keys_in(item)
            if isinstance(item, str) and str(key).rpartition(".")[2] not in _FREE_FORM:
                yield from _ASSIGNED.findall(item)  # `k8s: state=present`
                yield from _KEY_LINE.findall(item) if str(key).endswith("definition") else ()
