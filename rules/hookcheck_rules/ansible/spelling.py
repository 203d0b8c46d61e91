"""Whether two names are one name, typed in two ways."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache, reduce
from itertools import takewhile
from operator import xor

_DIGITS = re.compile(r"\d+")
_LONG_WORD = 8  # Letters. It may have two wrong.
_SHORT_WORD = 3  # With another letter it is another word: `uid` and `gid`.
_PREFIXES = ("un", "de", "re", "no", "in", "en", "dis", "im", "ex")  # `install` and `uninstall` are no slip.


def is_slip(name: str, known: str) -> bool:
    """A wrong letter, case or underscore. Members of a family, such as plurals and `ip4` and `ip6`, are no slips."""
    if name == known or abs(len(name) - len(known)) > 2 or min(len(name), len(known)) <= _SHORT_WORD:
        return False
    if name.strip("_") == known.strip("_"):
        return False
    name, known = name.lower(), known.lower()
    if name.replace("_", "") == known.replace("_", ""):
        return True
    words, others = name.split("_"), known.split("_")
    if len(words) != len(others):
        return False
    differing = [pair for pair in zip(words, others, strict=True) if pair[0] != pair[1]]
    return len(differing) == 1 and _is_misspelt(*differing[0])


def is_kin(name: str, known: str) -> bool:
    """A slip, a plural, or the same words in another order or with another underscore in front."""
    if name == known or abs(len(name) - len(known)) > 2:
        return False
    return is_slip(name, known) or _stems(name) == _stems(known)


def lookalikes(name: str, known: Mapping[int, list[tuple[int, str]]]) -> list[str]:
    """A quick sieve, which keeps all of a name's kin. `known` comes from `by_length`."""
    letters = _letters(name)
    return sorted(
        each
        for length in range(len(name) - 2, len(name) + 3)
        for others, each in known.get(length, ())
        if (letters ^ others).bit_count() <= 4
    )


def by_length(names: Iterable[str]) -> dict[int, list[tuple[int, str]]]:
    found: dict[int, list[tuple[int, str]]] = {}
    for name in names:
        found.setdefault(len(name), []).append((_letters(name), name))
    return found


@lru_cache(maxsize=8192)
def _letters(name: str) -> int:
    """One bit for each character that it has an odd number of, so a wrong letter changes at most two."""
    return reduce(xor, (1 << ord(character) % 128 for character in name.lower()), 0)


def is_renaming(name: str, known: str) -> bool:
    """Whether they differ in one word of several, as `proxy_url` does from `proxy_address`."""
    words, others = set(_stems(name)), set(_stems(known))
    return bool(words & others) and len(words - others) <= 1 and len(others - words) <= 1


def _stems(name: str) -> list[str]:
    return sorted(word.removesuffix("s") for word in name.lower().split("_") if word)


def _is_misspelt(word: str, known: str) -> bool:
    shorter, longer = sorted((word, known), key=len)
    if _DIGITS.sub("", word) == _DIGITS.sub("", known) or longer in (f"{shorter}s", f"{shorter}es"):
        return False
    if len(longer) <= _SHORT_WORD:
        return len(shorter) > 1 and (
            sorted(word) == sorted(known) or (shorter != longer[1:] and _drops(shorter, longer))
        )
    if _is_within(1, word, known):
        return True
    is_long = len(shorter) >= _LONG_WORD and not longer.startswith(shorter)
    return is_long and _bare(word) != _bare(known) and _is_within(2, word, known)


def _drops(shorter: str, longer: str) -> bool:
    return len(shorter) < len(longer) and _is_within(1, shorter, longer)


def _bare(word: str) -> str:
    return next((word.removeprefix(prefix) for prefix in _PREFIXES if word.startswith(prefix)), word)


def _is_within(edits: int, one: str, other: str) -> bool:
    """An edit adds, drops or changes a letter, or swaps two neighbours."""
    if one == other or not edits:
        return one == other
    same = sum(1 for _ in takewhile(bool, map(str.__eq__, one, other)))
    one, other = one[same:], other[same:]
    rests = [(one[1:], other), (one, other[1:]), (one[1:], other[1:])]
    if one[:2] == other[:2][::-1]:
        rests.append((one[2:], other[2:]))
    return any(_is_within(edits - 1, *rest) for rest in rests)
