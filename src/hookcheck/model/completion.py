"""What a format is asked, and what it answers, when an editor completes a word."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

ITEM = "-"  # Among a cursor's keys, it stands for an item of a list.


@dataclass(frozen=True, slots=True)
class Cursor:
    """A place in a text that need not parse."""

    path: Path
    text: str
    line: int  # From 1.
    before: str  # Its line, up to the place.
    keys: tuple[str, ...] = ()  # Those that lead to the mapping in which a key is being written, or to the value.
    is_key: bool = False
    is_header: bool = False  # The key is a part of the name of a TOML table.
    is_toml: bool = False
    siblings: frozenset[str] = frozenset()  # The keys that the mapping has already.
    names_stage: bool = False  # It is in the `stage` of an `[[allow]]` in hookcheck's own configuration.

    def is_value_of(self, *keys: str) -> bool:
        return not self.is_key and self.keys[-len(keys) :] == keys


@dataclass(frozen=True, slots=True)
class Completion:
    word: str
    detail: str = ""  # A few words, such as its type.
    description: str = ""
    inserted: str = ""  # If not the word itself.
    replaces: int | None = None  # How many characters before the cursor, if not those of the word that is begun.


def completions(words: Iterable[str], detail: str) -> Iterator[Completion]:
    return (Completion(word, detail) for word in words)
