"""What differs between two fresh runs of the same code, such as generated keys and timestamps."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from glob import escape
from itertools import groupby

from hookcheck.harness.state import Difference, Entry, Subject
from hookcheck.run.checks.comparison.ends import common_ends
from hookcheck.run.checks.comparison.lane import Lane

_WORDS = re.compile(r"[\w+/-]+(?::\d\d\b)*|.")
_NAME_PARTS = re.compile(r"[^\W_]+|.")
_ENCODED = re.compile(r"[A-Za-z0-9+/]+=*")
_VARIES = "(varies)"


class Variation:
    def __init__(self, reference: Lane, control: Lane) -> None:
        self._varying = {each.subject: each for each in reference.differences(control)}
        here = [subject for subject, each in self._varying.items() if not each.after]
        there = [subject for subject, each in self._varying.items() if not each.before]
        self._random_names = set(_name_patterns(here, there))

    def subtracted(self, difference: Difference) -> Difference:
        """`difference` is from the reference lane. What is left of it may have equal sides."""
        subject, wanted, actual = difference.subject, difference.before, difference.after
        noise = self._varying.get(subject)
        if not wanted or not actual:
            comes_and_goes = noise is not None and not (noise.before and noise.after)
            is_random = comes_and_goes or (not wanted and self._has_random_name(subject))
            return Difference(subject, None, None) if is_random else difference
        if not noise or not noise.after:
            return difference
        again = noise.after
        keys = {key for key in wanted.facts if wanted.facts[key] != again.facts.get(key)}
        if "content" in keys and None not in (wanted.text, again.text, actual.text):
            steady = _steadier(_lines(wanted.text), _lines(again.text))
            wanted, actual = _steadied(wanted, steady), _steadied(actual, steady)
            if wanted.text != actual.text:
                keys.remove("content")
        facts = {**actual.facts, **{key: wanted.facts[key] for key in keys}}
        return Difference(subject, wanted, replace(actual, facts=facts))

    def _has_random_name(self, subject: Subject) -> bool:
        return any(
            pattern[:2] == subject[:2]
            and pattern.name.count("/") == subject.name.count("/")
            and fnmatchcase(subject.name, pattern.name)
            for pattern in self._random_names
        )


def _name_patterns(here: Sequence[Subject], there: Sequence[Subject]) -> Iterator[Subject]:
    for subject in here:
        alike = [each.name for each in there if each[:2] == subject[:2] and _depth(each) == _depth(subject)]
        if alike:
            twin = max(alike, key=lambda name: sum(common_ends(subject.name, name)))
            steps = zip(subject.name.split("/"), twin.split("/"), strict=True)
            yield subject._replace(name="/".join(_pattern(one, other, _NAME_PARTS) for one, other in steps))


def _depth(subject: Subject) -> int:
    return subject.name.count("/")


def _pattern(one: str, other: str, tokens: re.Pattern[str]) -> str:
    """A glob that keeps what the two have in common."""
    first, second = tokens.findall(one), tokens.findall(other)
    if len(first) == len(second):
        return "".join(escape(token) if token == twin else "*" for token, twin in zip(first, second, strict=True))
    start, end = common_ends(first, second)
    return f"{escape(''.join(first[:start]))}*{escape(''.join(first[len(first) - end :]))}"


def _steadier(reference: list[str], control: list[str]) -> Callable[[str], str]:
    """What puts a mark in place of the varying part of a line."""
    stable = set(reference) & set(control)
    own, twins = ([line for line in lines if line not in stable] for lines in (reference, control))
    has_encoded = any(map(_ENCODED.fullmatch, own))
    own, twins = ([line for line in lines if not _ENCODED.fullmatch(line)] for lines in (own, twins))
    found = {_pattern(line, twin, _WORDS) for line, twin in zip(own, twins, strict=False)}
    patterns = sorted(found, key=lambda pattern: (-len(pattern), pattern))

    def steady(line: str) -> str:
        if line in stable:
            return line
        if has_encoded and _ENCODED.fullmatch(line):
            return _VARIES
        pattern = next((each for each in patterns if fnmatchcase(line, each)), None)
        return line if pattern is None else _shown(pattern)

    return steady


def _shown(pattern: str) -> str:
    return re.sub(r"\[([*?\[])\]|\*+", lambda found: found[1] or _VARIES, pattern)


def _steadied(entry: Entry, steady: Callable[[str], str]) -> Entry:
    """The masked text has the same lines as the text. A line that holds a secret stays masked."""
    lines = _lines(entry.text)
    shown = _lines(entry.masked) if entry.masked else lines
    pairs = [(steady(line), steady(line) if mask == line else mask) for line, mask in zip(lines, shown, strict=False)]
    if "-----BEGIN " in (entry.text or ""):  # Keys of one size differ in how many lines they fill.
        runs = groupby(pairs, key=lambda pair: pair[0] == _VARIES)
        pairs = [pair for varies, run in runs for pair in ([(_VARIES, _VARIES)] if varies else run)]
    text, masked = ("\n".join(side) for side in zip(*pairs, strict=True))
    return replace(entry, text=text, masked=masked if entry.masked else None)


def _lines(text: str | None) -> list[str]:
    return (text or "").split("\n")
