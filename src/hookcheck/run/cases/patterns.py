"""The strings that a schema's `pattern` spells out. The pattern is only read, never run."""

import re

_CHOICE = re.compile(r"\^?(?:\((?:\?:)?)?(?P<words>[\w-]+(?:\|[\w-]+)+)\)?\$?")
_COUNT = re.compile(r"\{[\d,]*\}")
_ONLY_NUMBERS = re.compile(r"(?:\\[ds,-]|\(\?:|[-\d, ^$()\[\]|+*?])+")


def spelt_out(pattern: object) -> tuple[str, ...]:
    """The words of a choice such as `present|absent`, or one entry of a list of numbers such as `0-3,8`.

    Any other pattern gives nothing: a made-up name, size or address would fail a sound bundle.
    """
    if not isinstance(pattern, str):
        return ()
    if choice := _CHOICE.fullmatch(pattern):
        return tuple(choice["words"].split("|"))
    uncounted = _COUNT.sub("", pattern)
    return ("1",) if "," in uncounted and _ONLY_NUMBERS.fullmatch(uncounted) else ()
