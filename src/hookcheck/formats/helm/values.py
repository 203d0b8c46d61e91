"""One set of values to render a chart with. Its strings may have holes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hookcheck.model.holes import Hole, fill, hole_names
from hookcheck.model.source import Hop, Text

_ACTION = re.compile(r"\{\{(.*?)\}\}", re.DOTALL)
_STRING = re.compile(r'"(?:\\.|[^"\\])*"|`[^`]*`')
_VALUE = re.compile(r"(?<![\w)$])\$?\.Values((?:\.\w+)+)")
_INDIRECT = re.compile(r"[.$]|\b(?:include|template|tpl)\b")


@dataclass(frozen=True, slots=True)
class Unknown:
    """The values that a rendering lacks, so that what goes wrong with them is no fault of the chart."""

    paths: frozenset[tuple[str, ...]] = frozenset()  # The keys that lead to each, without the indices of lists.
    is_any: bool = False  # A whole file is not known, so any key may be in it.

    def __bool__(self) -> bool:
        return self.is_any or bool(self.paths)

    def __or__(self, other: "Unknown") -> "Unknown":
        return Unknown(self.paths | other.paths, self.is_any or other.is_any)

    def is_named_in(self, text: str) -> bool:
        keys = {key for path in self.paths for key in path[-1:]}
        return self.is_any or any(re.search(rf"(?<!\w){re.escape(key)}(?!\w)", text) for key in keys)

    def is_apart_from(self, code: str) -> bool:
        """Whether these lines of a top chart's template read only known values, each by its whole path."""
        actions = _STRING.sub("", " ".join(_ACTION.findall(code)))
        read = [tuple(each.split(".")[1:]) for each in _VALUE.findall(actions)]
        is_whole = code.count("{{") == code.count("}}") and not _INDIRECT.search(_VALUE.sub("", actions))
        if self.is_any or not read or not is_whole:
            return False
        return not any(path[: len(each)] == each[: len(path)] for path in self.paths for each in read)


@dataclass(frozen=True, slots=True)
class Values:
    via: tuple[Hop, ...]  # Where they come from.
    files: tuple[Text, ...] = ()  # Over the chart's defaults, in order.
    settings: tuple[tuple[str, str], ...] = ()  # Such as `("set-string", "a.b=c")`.
    set_files: tuple[tuple[str, str], ...] = ()  # Each key with the content of its file.
    release: str = "release"
    namespace: str = "default"
    are_defaults: bool = False  # Nobody need install the chart with these alone.
    checks_schema: bool = True
    unknown: Unknown = Unknown()


class StandIns:
    """Words that take the place of holes on their way through helm. Each is fit to be a name."""

    def __init__(self) -> None:
        self._names: list[str] = []

    def put_in(self, text: str) -> str:
        for name in dict.fromkeys(hole_names(text)):
            self._names += [name] * (name not in self._names)
            text = text.replace(Hole.UNKNOWN.named(name), f"zq{self._names.index(name)}qz")
        return fill(text, "unknown")

    def take_out(self, text: str) -> str:
        def hole(word: re.Match[str]) -> str:
            return Hole.UNKNOWN.named(self._names[int(word[1])]) if int(word[1]) < len(self._names) else word[0]

        return re.sub(r"(?i)zq(\d{1,6})qz", hole, text) if self._names else text


def inputs(values: Values, stand_ins: StandIns) -> Iterator[tuple[str, dict[str, bytes]]]:
    """Each of helm's arguments, with the file that it names. No value can become a flag, or name another file."""

    def encoded(text: str) -> bytes:
        return stand_ins.put_in(text).encode(errors="replace")

    for number, text in enumerate(values.files):
        yield f"--values=values/{number}.yaml", {f"values/{number}.yaml": encoded(text)}
    for flag, setting in values.settings:
        yield f"--{flag}={encoded(setting).decode().replace(chr(0), '')}", {}
    for number, (key, content) in enumerate(values.set_files):
        safe = re.sub(r"[=,\0]|\\(?!\.)", "_", stand_ins.put_in(key))
        yield f"--set-file={safe}=values/{number}.txt", {f"values/{number}.txt": encoded(content)}
    yield f"--namespace={stand_ins.put_in(values.namespace).replace(chr(0), '')}", {}
