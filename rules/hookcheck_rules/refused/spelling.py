"""The known word that another is a slip for."""

from collections.abc import Iterable

from hookcheck.api import nearest


def closest(word: str, known: Iterable[str]) -> str | None:
    words = sorted(known)
    return slip_for(word, words, 1) or nearest(word, words)


def slip_for(word: str, known: Iterable[str], edits: int) -> str | None:
    words = sorted(known)
    return next((each for most in range(1, edits + 1) for each in words if is_slip(word, each, most)), None)


def is_slip(word: str, other: str, edits: int) -> bool:
    """Whether so many letters, added, lost, changed or swapped, make one of the other. A short word gets one."""
    return _within(word.lower(), other.lower(), edits if len(word) > 6 else 1)


def _within(word: str, other: str, edits: int) -> bool:
    if word == other or edits == 0 or abs(len(word) - len(other)) > edits:
        return word == other
    same = next((index for index, letter in enumerate(word) if letter != other[index : index + 1]), len(word))
    word, other = word[same:], other[same:]
    rests = [(word[1:], other), (word, other[1:]), (word[1:], other[1:])]
    if word[:2] == other[1::-1]:
        rests.append((word[2:], other[2:]))
    return any(_within(*rest, edits - 1) for rest in rests)
