"""What an entry records of a finding: its code, and each way in which the operation is reached and carried out."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from hookcheck.lint.baseline.file import BaselineEntry, OperationMark
from hookcheck.lint.baseline.forms import Forms
from hookcheck.lint.baseline.unread_code import UnreadCode
from hookcheck.lint.identity.causes import Cause, Trail, Way, is_forbidden
from hookcheck.lint.identity.fingerprints import Fingerprints, relative
from hookcheck.model.effect import Effect
from hookcheck.model.finding import Finding, Problem
from hookcheck.model.holes import Hole
from hookcheck.model.source import Span
from hookcheck.syntax.files import Files, as_on_linux
from hookcheck.syntax.outline.normal_form import NormalForm, digest_of, normal_text

# A value may come from a file that is not committed, and a digest lets guesses at it be tested. These patterns are part
# of the format, so they are not those that mask reports: to change one reports recorded findings again.
_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase)?|secret|token|psk|credentials?|auth|(?:private|api|access|certificate)[_-]?key)"
)
_SECRET = re.compile(
    rf"""({_SECRET_NAME}["']?(?:[ \t]*[=:][ \t]*|[ \t]+))(?:"[^"\n]*"|'[^'\n]*'|\S+)"""
    r"|(://[^\s/:@]*:)[^\s/@]+(?=@)|(Bearer |Basic |(?<!\S)(?:-u|--user) [^\s:]*:|ipmitool .{0,200}?-P ?)\S+",
    re.IGNORECASE,
)
_READS_A_PASSPHRASE = ("cryptsetup",)
_SCRATCH_NUMBER = re.compile(rf"({Hole.SCRATCH}mktemp)_\d+")
_WAY_LENGTH, _SHORT_LENGTH = 12, 6


class Description(NamedTuple):
    entry: BaselineEntry  # Without the message, which may hold a secret.
    trails: dict[OperationMark, Trail]


class Operations:
    def __init__(self, files: Files, fingerprints: Fingerprints, root: Path, baseline: Path) -> None:
        self._fingerprints, self._root = fingerprints, root
        self.places = root, baseline  # Its digests depend on them.
        self._forms = Forms(files, fingerprints)
        self._unread = UnreadCode(files, root, baseline)
        self._name = cache(partial(relative, root=root))
        self._value = cache(self._normal_value)

    def describe(self, finding: Finding, cause: Cause) -> Description:
        form = self._forms.at(finding.span)
        if not cause.ways and not (identity := self._fingerprints.identity(finding, cause)).neighbours:
            form = NormalForm(identity.code)  # It is about the whole file or mapping, and points at what comes first.
        is_routed = is_forbidden(finding.rule)
        # Two trails that look alike are still two: to include a file once more is to run it once more.
        ways = {
            (mark, tuple(hop.span for hop in way.trail) if is_routed else ()): way.trail
            for way in cause.ways
            for mark in self._marks(way, is_routed)
        }
        exits = [{each for span in _route(way, is_routed) for each in self._forms.at(span).exits} for way in cause.ways]
        entry = BaselineEntry(
            path=self._name(finding.span.path),
            rule=finding.rule,
            message="",
            fault="" if is_routed and cause.ways else finding.seal.recorded if finding.seal else self.fault(finding),
            code=form.code,
            severity=finding.severity,
            neighbours=":".join(each[:_SHORT_LENGTH] for each in form.neighbours),
            exits=" ".join(sorted(each[:_SHORT_LENGTH] for each in set.intersection(*exits or [set()]))),
            ways=tuple(sorted(mark for mark, _ in ways)),
        )
        return Description(entry, {mark: trail for (mark, _), trail in ways.items()})

    def fault(self, finding: Problem | Finding) -> str:
        message = self._fingerprints.steady(finding)
        if finding.rule == "limit-exceeded":
            return digest_of(message, self._unread.reached_from(finding.span.path))
        if finding.rule == "syntax-error":
            return digest_of(message, self._unread.of_file(finding.span.path))
        return digest_of(message)

    def _marks(self, way: Way, is_routed: bool) -> Iterator[OperationMark]:
        """That it is unconditional is a mark of its own, so that only losing a condition counts."""
        guards = [self._forms.at(span).guards for span in _route(way, is_routed)]
        parts = [*way.deed, *guards]
        if is_routed:
            parts += [way.stage, *(self._forms.at(hop.span).code for hop in way.trail)]
        origin = self._name(way.origin) if is_routed else ""
        yield OperationMark(origin, digest_of(*parts)[:_WAY_LENGTH])
        if is_routed and way.is_certain:
            yield OperationMark(origin, digest_of(*parts, "unconditional")[:_WAY_LENGTH])

    def deed(self, effect: Effect) -> tuple[str, ...]:
        change, operands = effect.change, effect.operands
        if operands and operands[0] in _READS_A_PASSPHRASE:
            operands = operands[:-1]  # The last is its input.
        values = (change.name, change.content or "", change.removes, " ".join(operands))
        return str(change.verb), str(change.resource), str(effect.deferred), *map(self._value, values)

    def _normal_value(self, text: str) -> str:
        text = _SCRATCH_NUMBER.sub(r"\1", text.replace(f"{as_on_linux(self._root)}/", ""))
        return digest_of(_SECRET.sub(lambda secret: secret[secret.lastindex or 0], normal_text(text)))


def _route(way: Way, is_routed: bool) -> Sequence[Span]:
    """The places whose conditions decide whether the effect comes about."""
    return [*(hop.span for hop in way.trail), *way.runners, way.span] if is_routed else [way.span]
