"""The files that an app hands to helm: values, secrets, `setFile`, `postRenderer` and those in `helmFlags`."""

import csv
import math
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hookcheck.formats.helmsman.fields import Field, invalid_dsf, is_open
from hookcheck.formats.helmsman.invocation import HelmsmanCommand
from hookcheck.formats.helmsman.releases import Release, resolved
from hookcheck.formats.helmsman.state import App
from hookcheck.formats.helmsman.substitution import DsfSubstitution, on_disk, respelt
from hookcheck.formats.helmsman.supplied import may_be_supplied
from hookcheck.formats.helmsman.validation import missing_file
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.holes import show
from hookcheck.model.source import Piece, Span, SplicedText, Text
from hookcheck.syntax import yaml
from hookcheck.syntax.data import Map, ParseError, listed, span_of
from hookcheck.syntax.files import Files, normal
from hookcheck.syntax.modes import is_executable
from hookcheck.syntax.refusals import encoding_refusals
from hookcheck.syntax.scalar import Scalar

_EXTENSIONS = (".yaml", ".yml", ".json")
_SCHEMES = ("http", "https", "s3", "gs", "az")
_CIPHERTEXTS = (b"\0GITCRYPT", b"-----BEGIN", b"age-encryption.org", b"$ANSIBLE_VAULT")
_FILE_FLAG = re.compile(r"(--values|--set-file|--post-renderer)(?:=(.*))?|(-f)=?(.+)?")
_PLACEHOLDER = re.compile(r"\$\{[^{}\n]*\}|\$[A-Za-z_]\w*|\{\{ssm: [^{}\n]*\}\}")


@dataclass(slots=True)
class ValueFiles:
    """Reports to `substitution.problems`."""

    invocation: HelmsmanCommand
    substitution: DsfSubstitution  # That of `--subst-env-values` and `--subst-ssm-values`.
    files: Files
    local: Mapping[str, Path]  # What a case puts in place of URLs.
    _texts: dict[tuple[Path, bool], Text | None] = field(default_factory=dict)
    _parsed: set[tuple[Path, bool]] = field(default_factory=set)

    def check(self, app: App, release: Release) -> None:
        problems, reaches_helm = self.substitution.problems, release.enabled and release.targeted
        # Helmsman reads these at load: for every app, and before a later DSF can replace them.
        for fields in app.layers:
            for name in ("valuesFile", "valuesFiles", "secretsFile", "secretsFiles"):
                if name in fields:
                    is_used = name.endswith("s") or fields[name] is app.fields[name]
                    problems.extend(self._declared(name, fields[name], is_used=is_used, reaches_helm=reaches_helm))
        if reaches_helm:
            problems.extend(self._passed(app))

    def _declared(self, name: str, holder: Field, *, is_used: bool, reaches_helm: bool) -> Iterator[Problem]:
        kind = name.removesuffix("s")
        if isinstance(holder.value, list) and any(each in (None, "") for each in holder.value):
            yield invalid_dsf(f"`{name}` has an empty entry", holder.key_span, "Remove it.")
        for value in listed(holder.value):
            if not isinstance(value, Scalar) or not value:
                continue
            subject, location = f"the `{kind}` `{_written(value)}`", resolved(value, holder)
            scheme, is_url, _ = location.partition("://")
            path = self.local.get(location) if is_url or is_open(location) else Path(location)
            if is_url and scheme.lower() not in _SCHEMES and not is_open(scheme):
                yield invalid_dsf(f"Helmsman cannot fetch {subject}", value.span(), "Use http, https, s3, gs or az.")
            elif path and not self.files.is_file(path):
                yield missing_file(f"{subject} does not exist", value.span(), path, self.files)
            elif is_used and _has_wrong_extension(location) and not self.invocation.has("skip-validation"):
                message = f"{subject} does not end in .yaml, .yml or .json"
                yield invalid_dsf(message, value.span(), "Leave out the query." if "?" in value else "Rename the file.")
            elif path:
                is_parsed = is_used and reaches_helm
                yield from self._content(path, is_substituted=True, is_parsed=is_parsed, is_secret=kind != "valuesFile")

    def _passed(self, app: App) -> Iterator[Problem]:
        """helm opens these itself, from the working directory."""
        entries = {key: each for each in app.collections.get("setFile", ()) for key in each.value}
        for key, holder in entries.items():
            if isinstance(value := holder.value[key], Scalar):
                yield from self._opened("setFile", value, value, holder)
        if (renderer := app.fields.get("postRenderer")) and isinstance(renderer.value, Scalar):
            yield from self._opened("postRenderer", renderer.value, renderer.value, renderer)
        words = [(word, each) for each in app.collections.get("helmFlags", ()) for word in each.value if word]
        for (word, holder), (following, _) in zip(words, [*words[1:], (None, None)], strict=False):
            if not isinstance(word, Scalar):
                continue
            if re.match(r"(?:--[\w-]+|-f)\s", word):
                message = f"helm gets `{word.split()[0]}` and what follows it as one argument, and refuses that"
                yield invalid_dsf(message, word.span(), "Join them with `=`, or make each an entry of its own.")
            elif match := _FILE_FLAG.fullmatch(word):
                flag, attached = match[1] or match[3], match[2] or match[4]
                if isinstance(place := word if attached else following, Scalar):
                    for path in _paths(flag, attached or place):
                        yield from self._opened(flag, path, place, holder)

    def _opened(self, kind: str, value: str, place: Scalar, holder: Field) -> Iterator[Problem]:
        is_program = kind in ("postRenderer", "--post-renderer")
        if value in ("", "-") or is_open(value) or "://" in value or (is_program and "/" not in value):
            return
        value = on_disk(value, place.source)
        expected = normal(self.invocation.directory / value)
        nearby = [normal(base / value) for base in (holder.directory, *holder.directory.parents)]
        shown = value if respelt(place.source, place.start, place.end) is None else _written(place)
        subject = f"`{shown}`, which `{kind}` names,"
        if not (path := self.files.first_file([expected, *nearby])):
            if not may_be_supplied(expected if self.invocation.declared else nearby[0], self.files):
                remedy = "Add the file, or correct the path. It starts from the working directory."
                yield Problem("missing-dsf-file", f"{subject} does not exist", place.span(), remedy=remedy)
            return
        if path != expected and self.invocation.declared:
            message = f"{subject} is looked up from the working directory, and is not there"
            remedy = "Write the path from the directory in which Helmsman runs."
            yield Problem("missing-dsf-file", message, place.span(), remedy=remedy, severity=Severity.WARNING)
        if is_program and not is_executable(path, self.files):
            yield invalid_dsf(f"{subject} is not executable", place.span(), "Run `chmod +x` on it and commit.")
        if kind in ("-f", "--values"):
            yield from self._content(path, is_substituted=False, is_parsed=True, is_secret=False)

    def _content(self, path: Path, *, is_substituted: bool, is_parsed: bool, is_secret: bool) -> Iterator[Problem]:
        """Each file is judged once, however many apps share it."""
        key = (path, is_substituted)
        try:
            if key not in self._texts:
                self._texts[key] = None
                if not self.files.head(path, 32).startswith(_CIPHERTEXTS):
                    text = self.files.text(path)
                    is_changed = self.substitution.environment is not None or self.substitution.parameters is not None
                    self._texts[key] = self.substitution.apply(text) if is_substituted and is_changed else text
                elif not is_secret:
                    message = f"`{path.name}` is encrypted, so it was not checked"
                    yield Problem("not-analysed", message, Span(path), remedy="Lint a decrypted copy.")
            if is_parsed and key not in self._parsed and (content := self._texts[key]) is not None:
                self._parsed.add(key)
                yield from encoding_refusals(self.files.text(path), "helm", takes_utf16=True)
                may_be_filled = is_substituted and (is_open(content) or not self.invocation.declared)
                problems = list(_values_problems(content, path, is_secret=is_secret))
                if problems and may_be_filled:
                    problems = problems if _is_broken_anyway(self.files.text(path), path, is_secret) else []
                yield from problems
        except ParseError as error:
            yield _unread(error)


def _written(value: Scalar) -> str:
    return respelt(value.source, value.start, value.end) or show(value)


def _has_wrong_extension(location: str) -> bool:
    """A download is named after the end of its URL, with the query."""
    extension = "".join(posixpath.basename(location).rpartition(".")[1:])
    return not is_open(extension) and extension.lower() not in _EXTENSIONS


def _paths(flag: str, value: str) -> list[str]:
    if flag == "--set-file":
        return [pair.partition("=")[2] for pair in re.split(r"(?<!\\),", value)]
    return [value] if flag == "--post-renderer" else next(csv.reader(value.splitlines()), [])


def _values_problems(text: Text, path: Path, *, is_secret: bool) -> Iterator[Problem]:
    try:
        documents = yaml.load_all(text)
    except ParseError as error:
        if not yaml.redefines_anchor(text):  # Go allows that.
            yield _unread(error)
        return
    for document in documents:
        if isinstance(document, Map):
            yield from _without_json_form(document)
        elif document is not None and not (is_secret and isinstance(document, str)):  # That may be a ciphertext.
            message = "helm takes only a map as values"
            yield Problem("syntax-error", message, span_of(document, Span(path)), remedy="Write `key: value` pairs.")


def _without_json_form(value: object) -> Iterator[Problem]:
    """helm converts values to JSON."""
    if isinstance(value, Map):
        for key, item in value.items():
            if key is None or (isinstance(item, float) and not math.isfinite(item)):
                message = f"helm cannot read {'a key that is null' if key is None else 'a number that is not finite'}"
                yield Problem("syntax-error", message, value.key_span(key), remedy="Put it in quotes.")
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _without_json_form(item)


def _is_broken_anyway(text: Text, path: Path, is_secret: bool) -> bool:
    """Whatever its placeholders become: a word each or, if one has a line to itself, a block of YAML."""
    pieces, position = [], 0
    for match in _PLACEHOLDER.finditer(text):
        is_alone = not text[text.rfind("\n", 0, match.start()) + 1 : match.start()].strip()
        is_alone = is_alone and not text[match.end() : match.end() + 80].partition("\n")[0].strip()
        filler = "" if is_alone else "x"
        pieces += [Piece(text[position : match.start()], text, position), Piece(filler, text, match.start(), False)]
        position = match.end()
    filled = SplicedText([*pieces, Piece(text[position:], text, position)])
    return any(_values_problems(filled, path, is_secret=is_secret))


def _unread(error: ParseError) -> Problem:
    """Lint's limits are not helm's, and values hold no code."""
    if error.rule == "limit-exceeded":
        message = f"these values were not checked: {error.message}"
        return Problem("not-analysed", message, error.span, remedy="Split the file.")
    return error.as_problem()
