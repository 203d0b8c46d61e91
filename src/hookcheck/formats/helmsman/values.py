"""Classes the value of a hook as Helmsman does: a manifest, a script or a command."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from hookcheck.formats.helmsman.fields import OPTIONS, STAGES, Field, is_open
from hookcheck.formats.helmsman.invocation import HelmsmanCommand
from hookcheck.formats.helmsman.recognition import YAML
from hookcheck.formats.helmsman.substitution import on_disk
from hookcheck.formats.helmsman.validation import missing_file
from hookcheck.model.errors import nearest
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.holes import sole_hole
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.editing import rename_key
from hookcheck.syntax.files import Files, normal
from hookcheck.syntax.modes import is_executable
from hookcheck.syntax.refusals import script_refusals

_MANIFESTS = (*YAML, ".json")
_SCRIPTS = (".sh", ".py", ".rb")
_URLS = ("http://", "https://", "s3://", "gs://", "az://")
_BUILTINS = ("cd", "source", ".", "export", "set", "for", "if", "while", "exit", "eval", "exec")
_INTERPRETERS = ("sh", "bash", "dash", "zsh", "python", "python3", "ruby", "perl")
_EXECUTABLE_STARTS = (b"#!", b"\x7fELF")


class PathLookup(Enum):
    """How the working directory decides which file a hook names."""

    SHADOWED = auto()  # One under it wins over the one beside the DSF.
    BESIDE_DSF = auto()  # Helmsman looks under it only, but the file is beside or above the DSF.
    ABOVE_DSF = auto()  # The script is found only from a directory above the DSF.


@dataclass(frozen=True, slots=True)
class Target:
    """What a hook's value names."""

    is_manifest: bool
    file: Path | None = None  # The manifest, or the script that the first word names.
    is_verbatim: bool = False  # Helmsman substitutes only in a manifest whose name ends as YAML does.


@dataclass(frozen=True, slots=True)
class Classifier:
    invocation: HelmsmanCommand
    files: Files
    problems: list[Problem]
    local: Mapping[str, Path]  # What a case puts in place of URLs.
    lookups: list[tuple[Field, PathLookup]]
    commands: list[Field]

    def classify(self, hook: Field) -> Target | None:
        """None for an option, and for a value that Helmsman refuses."""
        if hook.key in OPTIONS:
            return None
        if hook.key not in STAGES:
            keys = {key.lower(): key for key in (*STAGES, *OPTIONS)}
            close = nearest(str(hook.key).lower(), keys)
            remedy = f"Write `{keys[close]}`." if close else f"Use one of {', '.join(keys.values())}."
            message = f"`{hook.name}` is not a stage or an option, so it never runs and Helmsman may refuse the DSF"
            fixes = rename_key(hook.holder, hook.key, keys.get(close or ""), is_safe=close == str(hook.key).lower())
            self.problems.append(Problem("invalid-hook", message, hook.key_span, remedy=remedy, fixes=fixes))
            return None
        if not isinstance(hook.value, str) or not hook.value.split():
            message = f"`{hook.key}` must be one string that is not empty; anything else crashes Helmsman"
            self._refuse(
                hook, message, 'Name one manifest, script or command. The command "true", in quotes, does nothing.'
            )
            return None
        return self._string(hook, [on_disk(word, hook.holder.source) for word in hook.value.split()])

    def _string(self, hook: Field, words: list[str]) -> Target | None:
        first = words[0].lower()
        if len(words) > 1 and (words[-1].lower().endswith(_MANIFESTS) or first.endswith(_MANIFESTS)):
            message = f"Helmsman takes all of `{hook.written}` for the name of one manifest, and stops"
            self._refuse(hook, message, "Name one manifest alone, or move the command into a script.")
        elif first.startswith(_URLS) and first.endswith(_SCRIPTS):
            message = f"`{hook.written}` is downloaded without an execute bit, so Helmsman refuses it"
            self._refuse(hook, message, "Keep the script beside the DSF.")
        elif first.startswith(_URLS):
            if not first.startswith("http") and not first.endswith(_MANIFESTS) and not is_open(first):
                message = f"`{hook.written}` has no manifest's extension, so it goes to kubectl, which reads no bucket"
                self._refuse(hook, message, "End the object's name in .yaml, .yml or .json.")
            elif words[0] not in self.local:
                self._unseen(hook, "Keep the file beside the DSF, or map it in a case's `local` table.")
            return Target(True, self.local.get(words[0]), not first.endswith(YAML))
        elif "://" in first:
            self._refuse(hook, f"Helmsman cannot fetch `{hook.written}`", "Use http, https, s3, gs or az.")
        elif re.match(r"\w+=", first) or words[0] in _BUILTINS:
            message = f"`{hook.written.split()[0]}` is not a program, and no shell reads `{hook.key}`"
            self.problems.append(Problem("hook-needs-shell", message, hook.span))
        elif first.endswith(_MANIFESTS):
            return Target(True, self._locate(hook, words[0], [hook.directory]), first.endswith(".json"))
        else:
            self.commands.append(hook)
            return Target(False, self._program(hook, words))
        return None

    def _program(self, hook: Field, words: list[str]) -> Path | None:
        first, cwd = words[0], self.invocation.directory
        if first.lower().endswith(_SCRIPTS):
            preferred = "/" in first and self.files.is_executable(cwd / first)
            script = self._locate(hook, first, [cwd if preferred else hook.directory])
            if script and self.files.first_file([hook.directory / first]) not in (None, script):
                self.lookups.append((hook, PathLookup.SHADOWED))
        elif "/" in first:
            script = self._from_working_directory(hook, first)
        else:
            if first in _INTERPRETERS and words[1:] and not words[1].startswith("-"):
                self._from_working_directory(hook, words[1])
            return None
        if script:
            self.problems.extend(self._unrunnable(hook, script, guessed=is_open(first)))
        return script

    def _from_working_directory(self, hook: Field, word: str) -> Path | None:
        if is_open(word) or word.startswith(("/", "~")):
            found = self.files.first_file([Path(word)])
            if not found and word not in hook.value.split():  # It starts with a variable that stands for a directory.
                message = f"`{hook.written}` names a file that does not exist"
                self.problems.append(missing_file(message, hook.span, Path(word), self.files))
            return found
        if found := self.files.first_file([self.invocation.directory / word]):
            return found
        if found := self.files.first_file(base / word for base in (hook.directory, *hook.directory.parents)):
            self.lookups.append((hook, PathLookup.BESIDE_DSF))
        else:
            message = f"`{hook.written}` names a file that is neither under the working directory nor beside the DSF"
            self.problems.append(Problem("missing-dsf-file", message, hook.span, severity=Severity.WARNING))
        return found

    def _locate(self, hook: Field, word: str, bases: list[Path]) -> Path | None:
        if is_open(word):
            # In `$ROOT/hooks/a.sh`, the variable nearly always names a directory above the DSF.
            root, _, rest = word.partition("/")
            above = (hook.directory, *hook.directory.parents) if sole_hole(root) else ()
            if not (guess := self.files.first_file(base / rest for base in above)):
                self._unseen(hook)
            return guess
        if found := self.files.first_file(base / word for base in bases):
            return found
        elsewhere = self.files.first_file(base / word for base in hook.directory.parents)
        if elsewhere and "/" in word and word.lower().endswith(_SCRIPTS) and self.files.is_executable(elsewhere):
            self.lookups.append((hook, PathLookup.ABOVE_DSF))
            return elsewhere
        message = f"`{hook.key}` names `{hook.written.split()[0]}`, which does not exist"
        self.problems.append(missing_file(message, hook.span, normal(bases[0] / word), self.files))
        return None

    def _unrunnable(self, hook: Field, script: Path, *, guessed: bool) -> Iterator[Problem]:
        severity, name = Severity.WARNING if guessed else None, hook.written.split()[0]
        try:
            start = self.files.head(script, 256)
        except ParseError:
            return  # The analysis of the script reports it.
        if not is_executable(script, self.files):
            message, remedy = f"`{name}` is not executable, so Helmsman refuses it", "Run `chmod +x` on it and commit."
        elif self._is_saved_wrongly(script):
            return  # The analysis of the script names the cause.
        elif not start.startswith(_EXECUTABLE_STARTS):
            message = f"`{name}` does not start with a shebang, so running it ends in an exec format error"
            remedy = "Make `#!/bin/sh` or its like the very first bytes."
        elif start.startswith(b"#!") and start.partition(b"\n")[0].endswith(b"\r"):
            message, remedy = f"the shebang of `{name}` ends in a carriage return", "Save it with LF line endings."
        else:
            return
        yield Problem("unrunnable-hook-script", message, hook.span, remedy=remedy, severity=severity)

    def _is_saved_wrongly(self, script: Path) -> bool:
        """Whether it has a shebang, which its encoding or its line ends break."""
        try:
            return any(script_refusals(self.files.text(script), is_shell=False))
        except ParseError:
            return False

    def _refuse(self, hook: Field, message: str, remedy: str) -> None:
        self.problems.append(Problem("invalid-hook", message, hook.key_span, remedy=remedy))

    def _unseen(self, hook: Field, remedy: str = "Keep the file beside the DSF.") -> None:
        message = f"`{hook.written}` was not analysed: it is not a known file of the project"
        self.problems.append(Problem("not-analysed", message, hook.span, remedy=remedy))
