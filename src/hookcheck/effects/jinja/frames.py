"""A template's own variables, and the changes that it makes to lists, mappings and namespaces."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hookcheck.effects.jinja import mappings, operators, sequences
from hookcheck.effects.jinja.operators import known
from hookcheck.effects.jinja.values import (
    Either,
    NotModelledError,
    Opaque,
    Partial,
    Sample,
    Sketch,
    Tuple,
    Undefined,
    Unknown,
    computed_from,
    holes_in,
    is_open,
    unknown,
)
from hookcheck.model import limits

if TYPE_CHECKING:
    from hookcheck.effects.jinja.evaluator import Evaluator

LIST_CHANGES = ("append", "extend", "insert", "remove", "pop", "clear", "sort", "reverse")
MAPPING_CHANGES = ("update", "setdefault", "pop", "popitem", "clear")


@dataclass(eq=False)
class Namespace(Opaque):
    """What `namespace()` gives, and also `loop`."""

    attributes: dict[Any, Any]


@dataclass(eq=False)
class Function(Opaque):
    """A macro, a call block's body or `loop.cycle`."""

    call: Callable[..., object]


@dataclass(slots=True)
class Frame:
    values: dict[str, object]
    serials: dict[str, int]  # Which assignment gave each value.


@dataclass(slots=True)
class _Inner:
    """These two are entered too often to pay for `contextmanager`."""

    frames: Frames
    outer: list[Frame]

    def __enter__(self) -> None:
        self.frames.suspended.append(self.frames.visible)
        self.frames.visible = [*self.outer, Frame({}, {})]

    def __exit__(self, *_: object) -> None:
        self.frames.visible = self.frames.suspended.pop()


@dataclass(slots=True)
class _Doubting:
    frames: Frames
    is_doubtful: bool
    was_doubtful: bool = False

    def __enter__(self) -> None:
        self.was_doubtful = self.frames.is_doubtful
        self.frames.is_doubtful |= self.is_doubtful

    def __exit__(self, *_: object) -> None:
        self.frames.is_doubtful = self.was_doubtful


class Frames:
    def __init__(self, evaluator: Evaluator, source: str) -> None:
        self._evaluator = evaluator
        self._source = source
        self._changes = 0
        self._names: set[str] = set()  # All that any frame has held.
        self.serial = 0
        self.top = Frame({}, {})
        self.has_used_top = False  # A variable of the template's top level was read or set.
        self.visible = [self.top]  # Innermost last.
        self.suspended: list[list[Frame]] = []  # What was visible before each scope that is open.
        self.copies: dict[str, object] = {}  # Of the play's variables, which are shared and must not be changed.
        self.held: list[object] = []  # The items of the open loops, which may hold a value that is changed.
        self.is_doubtful = False  # This code may not run, or may run more than once.

    def find(self, name: str) -> Frame | None:
        if name in self._names:
            for frame in reversed(self.visible):
                if name in frame.values:
                    self.has_used_top |= frame is self.top
                    return frame
        return None

    def bind(self, name: str, value: object) -> None:
        frame = self.visible[-1]
        self.serial += 1
        self.has_used_top |= frame is self.top
        self._names.add(name)
        frame.values[name], frame.serials[name] = value, self.serial

    def bindings(self, names: tuple[str, ...]) -> Hashable:
        """Equal only where these names mean the same values. None if none of them is the template's own."""
        if not self._names and not self.copies:
            return None
        serials = tuple(frame.serials[name] for name in names if (frame := self.find(name)))
        if not serials and self.copies.keys().isdisjoint(names):
            return None
        return self._source, serials, self._changes

    def either(self, options: list[object]) -> object:
        self.serial += 1
        return Either((self._source, self.serial), tuple(options)) if len(options) > 1 else options[0]

    def inner(self, outer: list[Frame] | None = None) -> _Inner:
        """A new scope, inside the present one or inside `outer`."""
        return _Inner(self, outer or self.visible)

    def doubting(self, is_doubtful: bool = True) -> _Doubting:
        return _Doubting(self, is_doubtful)

    def own(self, value: object, depth: int = 0) -> object:
        """A copy that the template may change."""
        value = self._evaluator.force(value)
        if not isinstance(value, list | dict) or depth > limits.NESTING:
            return computed_from() if isinstance(value, list | dict) else value
        self._evaluator.spend(len(value))
        if isinstance(value, list):
            kind = type(value) if isinstance(value, Sample | Tuple) else list
            return kind(self.own(item, depth + 1) for item in value)
        if isinstance(value, Partial):  # Reading all of a schema's properties would take a world for each.
            return Partial(value, value.rest)
        return {key: self.own(item, depth + 1) for key, item in value.items()}

    def set_attribute(self, namespace: Namespace, name: str, value: object) -> None:
        self._changes += 1
        old = namespace.attributes.get(name, unknown(name))
        namespace.attributes[name] = self._widened(self._evaluator.force(old), value) if self.is_doubtful else value

    def _widened(self, old: object, new: object) -> object:
        """What holds whether an assignment ran or not, and however often."""
        if isinstance(old, list) and isinstance(new, list):
            return Sample([*old, *(item for item in new if item not in old)])
        if isinstance(old, dict) and isinstance(new, dict):
            return mappings.from_pairs(self._evaluator, Sample([*old.items(), *new.items()]))
        if isinstance(new, str) and not isinstance(new, Unknown):
            return Sketch(new) if isinstance(old, str) and new.startswith(old) else self.either([old, Sketch(new)])
        return computed_from(old, new)

    def change(
        self, owner: list[Any] | dict[Any, Any], name: str, given: list[object], named: dict[str, object]
    ) -> object:
        """Calls a method that changes `owner`. If the effect is not known, neither is `owner` from then on."""
        self._changes += 1
        # 2.19 silently leaves out a call whose argument fails or is undefined.
        may_be_skipped = any(
            isinstance(each, Unknown | Undefined) or is_open(each) for each in (*given, *named.values())
        )
        if not (self.is_doubtful or may_be_skipped) and not isinstance(owner, Sample | Partial | Tuple):
            try:
                return self._change_exactly(owner, name, given, named)
            except operators.FAILURES:
                pass
        evaluator = self._evaluator
        if isinstance(owner, list):
            added = sequences.elements(evaluator, given[0]) if name == "extend" and given else []
            added = given[-1:] if name in ("append", "insert") else added
            self._replace(owner, Sample([*owner, *(item for item in added if item not in owner)]))
        else:
            entries = [*owner.items(), *named.items()]
            if name == "update" and given and isinstance(given[0], dict):
                entries += given[0].items()
            elif name == "setdefault" and given:
                entries.append((given[0], given[1] if len(given) > 1 else None))
            self._replace(owner, mappings.from_pairs(evaluator, Sample(entries)))
        return computed_from(given) if name in ("pop", "popitem", "setdefault") else None

    def _change_exactly(self, owner: Any, name: str, given: list[object], named: dict[str, object]) -> object:
        evaluator = self._evaluator
        evaluator.spend(len(owner) // 100)
        if isinstance(owner, dict):
            if name == "update":
                others = [mappings.as_mapping(evaluator, other) for other in given]
                if any(isinstance(other, Partial) or holes_in(list(other)) for other in others):
                    raise NotModelledError
                owner.update(*others, **named)
                return None
            known(evaluator, [list(owner), *given[:1]])
        elif name == "extend":
            given = [sequences.elements(evaluator, items) for items in given]
            if isinstance(given[0], Sample):
                raise NotModelledError
        elif name in ("remove", "sort"):
            owner[:] = map(evaluator.force, owner)
            known(evaluator, [owner, given, named])
        result = getattr(owner, name)(*given, **named)
        operators.bounded(len(owner))
        return Tuple(result) if isinstance(result, tuple) else result

    def _replace(self, old: object, new: object) -> None:
        """Puts `new` wherever the template can reach `old`, so that every alias sees the change."""
        own = (frame.values for frames in (*self.suspended, self.visible) for frame in frames)
        pending: list[object] = [self.copies, self.held, new, *own]
        seen = set()
        while pending:
            holder = pending.pop()
            holder = holder.attributes if isinstance(holder, Namespace) else holder
            if isinstance(holder, list | dict) and id(holder) not in seen:
                seen.add(id(holder))
                self._evaluator.spend(1 + len(holder) // 50)
                for key, item in list(holder.items() if isinstance(holder, dict) else enumerate(holder)):
                    if item is old:
                        holder[key] = new
                    elif isinstance(item, list | dict | Namespace):
                        pending.append(item)
