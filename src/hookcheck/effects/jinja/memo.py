"""Results that hold again wherever the variables that they read have the same definitions.

Large projects reach one task through many playbooks and loops, mostly with variables that differ in no way that the
task can see. A result is filed under the reads that produced it, in order, and found by making those reads again.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from hookcheck.effects.jinja.evaluator import Templated, Variables
from hookcheck.effects.jinja.values import Navigable, OneOf, Partial, Undefined, Unknown, Wrapper
from hookcheck.model import limits

_SCALAR = (int, float, Undefined, type(None))


class ValueKeys:
    """Describes values without evaluating them. The scopes and alternatives in them are numbered as they are met."""

    def __init__(self, roots: Sequence[Variables], kept: dict[int, object]) -> None:
        self.sources: list[Any] = list(roots)
        self.numbers: dict[Hashable, int] = {root: number for number, root in enumerate(roots)}
        self._kept = kept  # Whatever is described by its id, so that the id stays its own.
        self._parts = 0

    def of(self, value: object) -> Hashable:
        if type(value) is Templated:
            return self._identity(value.raw), self._number(value.variables)
        if type(value) is Unknown:
            return value, value.if_true, value.if_false
        if type(value) is Navigable:
            return Navigable, str(value), self._number(value.members)
        if isinstance(value, Wrapper):
            parts: list[object] = [type(value), getattr(value, "name", ""), *map(self.of, value.values)]
            return tuple(parts)
        if isinstance(value, str):
            return self._identity(value) if "\n" in value else value  # A script is reported where it is written.
        if isinstance(value, _SCALAR):
            return (repr(value),)  # As 1 and True are equal.
        if isinstance(value, OneOf):
            choice, guards = value.choice, tuple(guards for _, guards in value.options)
            # Which values go together is decided by the hosts that hold them.
            return OneOf, self._number(value), self._number(choice), guards, choice.holders
        self._parts += 1
        if self._parts < limits.FINGERPRINT_PARTS:
            if isinstance(value, dict):
                rest = self.of(value.rest) if isinstance(value, Partial) else None
                return dict, rest, *value, *map(self.of, value.values())
            if isinstance(value, list):
                return type(value), *map(self.of, value)
        return self._identity(value)

    def _identity(self, value: object) -> int:
        self._kept[id(value)] = value
        return id(value)

    def _number(self, source: Hashable) -> int:
        if source not in self.numbers:
            self.numbers[source] = len(self.sources)
            self.sources.append(source)
        return self.numbers[source]


@dataclass(slots=True)
class _Trace:
    reads: list[tuple[int, str, Hashable]]  # The number of a source, a name, and the fingerprint of what it gave.
    result: Any
    # Traces that are the same up to one read, by that read's position and what it gave there.
    forks: dict[tuple[int, Hashable], _Trace] = field(default_factory=dict)


class Memo:
    def __init__(self) -> None:
        self._traces: dict[Hashable, _Trace] = {}
        self._kept: dict[int, object] = {}
        self._reads: dict[Hashable, Any] = {}  # One copy of each, as most traces have many in common.

    def fingerprints(self, *roots: Variables) -> ValueKeys:
        return ValueKeys(roots, self._kept)

    def recall(self, key: Hashable, prints: ValueKeys) -> Any:
        """The result that was filed for these reads, or None."""
        trace, position = self._traces.get(key), 0
        while trace and position < len(trace.reads):
            number, name, expected = trace.reads[position]
            if (found := prints.of(prints.sources[number].lookup(name))) != expected:
                trace = trace.forks.get((position, found))
            position += 1
        return trace and trace.result

    def forget(self, key: Hashable) -> None:
        del self._traces[key]

    @staticmethod
    def describe(
        reads: Mapping[tuple[Variables, str], object], prints: ValueKeys
    ) -> list[tuple[int, str, Hashable]] | None:
        """None if a read cannot be made again from the roots."""
        described = []
        for (source, name), value in reads.items():
            if source not in prints.numbers:
                return None
            described.append((prints.numbers[source], name, prints.of(value)))
        return described

    def file(self, key: Hashable, reads: list[tuple[int, str, Hashable]], result: object) -> None:
        new = _Trace([self._reads.setdefault(read, read) for read in reads], result)
        trace = self._traces.setdefault(key, new)
        for position, read in enumerate(reads):
            if trace is new or position >= len(trace.reads) or read[:2] != trace.reads[position][:2]:
                return
            if read != trace.reads[position]:
                trace = trace.forks.setdefault((position, read[2]), new)
