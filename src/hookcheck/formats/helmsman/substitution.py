"""`$VAR` and `{{ssm: }}`, which Helmsman replaces in a file's text before parsing it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from hookcheck.formats.helmsman.containers import is_containers_own
from hookcheck.formats.helmsman.environment import Environment
from hookcheck.formats.helmsman.roots import Roots
from hookcheck.model import limits
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.fix import Fix
from hookcheck.model.holes import Hole, is_known
from hookcheck.model.source import Piece, Span, SplicedText, Text
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.decoding import ConvertedText
from hookcheck.syntax.editing import edit_text, make_fix

_TOKEN = re.compile(
    r"\$\$|\$\{(?P<braced>[^}\n]*)\}|\$(?P<bare>[A-Za-z_]\w*|[0-9*#@!?-])"
    r"|\{\{ssm: (?P<parameter>[^~}]+)(?:~true)?\}\}|(?P<misspelt>\{\{\s*ssm\s*:[^}\n]*\}\})",
    re.ASCII,
)
_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_BEFORE_COMMENT = re.compile(r"""(?:"[^"]*"|'[^']*'|[^"'#]|(?<=\S)#)*+#""")
_BARE_TOML_VALUE = re.compile(r"""\s*[\w."-]+\s*=\s*""")


@dataclass(frozen=True, slots=True, kw_only=True)
class UnsetVariable(Problem):
    """A case can mend this one, with a value for `variable`."""

    variable: str
    is_fatal: bool = False  # Helmsman stops, unless the deployer sets it.


class Replacement(NamedTuple):
    start: int
    end: int
    written: str
    name: str


class LeftPlaceholder(NamedTuple):
    written: str
    span: Span
    is_variable: bool  # Or else an SSM parameter.
    is_in_yaml: bool


@dataclass(slots=True)
class SubstitutionLog:
    """What was not replaced by a whole value, outside comments."""

    malformed_variables: list[tuple[str, Span]] = field(default_factory=list)
    malformed_parameters: list[tuple[str, Span]] = field(default_factory=list)
    lossy_variables: list[tuple[str, Span]] = field(default_factory=list)
    left_in_manifests: list[LeftPlaceholder] = field(default_factory=list)
    encrypted_in_manifests: list[Span] = field(default_factory=list)


class Substituted(SplicedText):
    """Knows what it replaced, so that a message can quote the author's text in place of a secret."""

    __slots__ = ("replacements", "roots")
    replacements: list[Replacement]
    roots: Roots | None


def on_disk(location: str, source: Text) -> str:
    """The project's own path for one that starts with a variable such as `$WORKDIR`. Any other stays as it is."""
    roots = source.roots if isinstance(source, Substituted) else None
    return roots.on_disk(location) if roots else location


def respelt(source: Text, start: int, end: int, *, holes: bool = False) -> str | None:
    """`source[start:end]` with its references back, or with holes for them. None if it had none."""
    parts, position = [], start
    for each in source.replacements if isinstance(source, Substituted) else ():
        if (each.start < end and start < each.end) or start <= each.start == each.end <= end:
            parts += [source[position : each.start], Hole.UNKNOWN.named(each.name) if holes else each.written]
            position = each.end
    return "".join([*parts, source[position:end]]).strip().strip("\"'") if parts else None


@dataclass(frozen=True, slots=True)
class DsfSubstitution:
    environment: Environment | None  # None: variables are left alone.
    parameters: Mapping[str, str] | None  # None: so are SSM parameters.
    validate: bool
    problems: list[Problem]
    conceal: bool = False  # Put holes even where the value is known.
    toml: bool = False
    log: SubstitutionLog = field(default_factory=SubstitutionLog)

    def apply(self, text: Text) -> Substituted:
        pieces, replacements, position, length = [], [], 0, 0
        unset: set[str] = set()
        for count, match in enumerate(_TOKEN.finditer(text)):
            if count >= limits.SUBSTITUTIONS:
                message = f"holds more than the limit of {limits.SUBSTITUTIONS:,} substitutions"
                raise ParseError(message, text.span(match.start()), "limit-exceeded")
            before = text[max(0, match.start() - 1000) : match.start()].rpartition("\n")[2]
            value = self._value(match, text, before, unset)
            if value is None:
                continue
            name = match["braced"] or match["bare"] or match["parameter"]
            if name and value and self.conceal:
                value = Hole.UNKNOWN.named(name)
            if self.toml and not is_known(value) and _BARE_TOML_VALUE.fullmatch(before):
                value = f'"{value}"'
            pieces += [Piece(text[position : match.start()], text, position), Piece(value, text, match.start(), False)]
            length += match.start() - position
            if name:
                replacements.append(Replacement(length, length + len(value), match[0], name))
            position, length = match.end(), length + len(value)
            if length > limits.FILE_BYTES:
                message = f"its variables make it larger than the limit of {limits.FILE_BYTES // 2**20} MiB"
                raise ParseError(message, text.span(match.start()), "limit-exceeded")
        if replacements and not self.toml and isinstance(text, ConvertedText) and text.encoding == "utf-16":
            message = f"Helmsman substitutes in the file's bytes, so in UTF-16 it misses `{replacements[0].written}`"
            self.problems.append(Problem("wrong-encoding", message, pieces[1].source.span(pieces[1].offset)))
        result = Substituted([*pieces, Piece(text[position:], text, position)])
        result.replacements, result.roots = replacements, self.environment.roots if self.environment else None
        return result

    def _value(self, match: re.Match[str], text: Text, before: str, unset: set[str]) -> str | None:
        span, written = text.span(match.start()), match[0]
        problems, log = ([], SubstitutionLog()) if _BEFORE_COMMENT.match(before) else (self.problems, self.log)
        if not written.startswith("$"):
            if self.parameters is None:
                return None
            if (parameter := match["parameter"]) and parameter == parameter.lstrip():
                return self.parameters.get(parameter, Hole.UNKNOWN.named(parameter))
            log.malformed_parameters.append((written, span))
            return Hole.UNKNOWN.named("ssm")
        if self.environment is None:
            return None
        if written == "$$":
            return "$"
        name = match["braced"] or match["bare"] or ""
        if not _NAME.fullmatch(name):
            log.malformed_variables.append((written, span))
            return ""
        checked = self.validate and "#" not in before
        longer = _NAME.match(text, match.start("bare")) if match["bare"] else None
        value = self.environment.value(name, problems, span, log.lossy_variables)
        if checked and longer and longer[0] != name and longer[0] not in self.environment.variables:
            message = f"Helmsman's check takes `${longer[0]}` for one variable, finds it unset and stops"
            remedy = f"Write `${{{name}}}{longer[0][len(name) :]}`."
            fixes = make_fix(f"Write `${{{name}}}`", edit_text(text, *match.span("bare"), f"{{{name}}}"))
            problems.append(Problem("unset-variable", message, span, (), remedy, Severity.ERROR, fixes=fixes))
        elif value is None and name not in unset and problems is self.problems:
            unset.add(name)
            outcome = "Helmsman stops" if checked else "it silently becomes empty"
            if re.search(rf"(?:\b{name}=(?![\"']?\$\{{?{name}\b)|\bfor {name} in\b|\bread (?:-r )?{name}\b)", text):
                message = f"`{written}` is the script's own variable, but Helmsman substitutes it first, so {outcome}"
                remedy = f"Write `${written}`."
                fixes = _escaped(name, text)
                problems.append(Problem("unset-variable", message, span, (), remedy, Severity.ERROR, fixes=fixes))
            elif is_containers_own(name, text):
                message = (
                    f"`{written}` is the container's own variable, but Helmsman substitutes it first, so {outcome}"
                )
                remedy = f"Write `${written}`."
                unset_own = UnsetVariable("unset-variable", message, span, (), remedy, Severity.ERROR, variable=name)
                problems.append(replace(unset_own, fixes=_escaped(name, text)))
            else:
                message = f"no case or env file sets `{written}`; unless the deployer does, {outcome}"
                problems.append(UnsetVariable("unset-variable", message, span, variable=name, is_fatal=checked))
        return Hole.UNKNOWN.named(name) if value is None else value


def _escaped(name: str, text: Text) -> tuple[Fix, ...]:
    starts = (each.start() for each in _TOKEN.finditer(text) if name in (each["braced"], each["bare"]))
    return make_fix(f"Write `$${name}`", *(edit_text(text, start, start, "$") for start in starts))
