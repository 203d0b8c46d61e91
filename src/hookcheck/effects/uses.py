"""Notes which scripts run, and which files their commands need."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from hookcheck.effects.commands.inputs import files_read
from hookcheck.effects.jinja.values import Sketch
from hookcheck.effects.paths import absolute
from hookcheck.effects.record import Record, Site
from hookcheck.effects.scripts import FileUse, ScriptRun
from hookcheck.effects.shell.result import Streams
from hookcheck.model.effect import Resource, Verb
from hookcheck.model.holes import is_known, sole_hole
from hookcheck.model.source import FileText, Span, Text
from hookcheck.syntax.files import YAML_SUFFIXES, normal
from hookcheck.syntax.modes import is_executable

_EXPORTS_UNSEEN = re.compile(r"(?:^|[\s;])(?:source|\.|eval|set -\w*a\w*|export \W*\$\S*)\s|allexport", re.MULTILINE)
_SHEBANG_OPTIONS = re.compile(r"#![^\n]*?sh[ \t]+-(\w+)")
_ALTERNATIVE = re.compile(r"\{%[-+]?\s*(?:else|elif|include|if not)\b")
_LEAVES_PROJECT = re.compile(r"\b(?:cd|pushd)\b(?![ \t]+[\w.][\w./-]*(?:[\s;]|$))")
_DATA = (*YAML_SUFFIXES, ".json", ".tpl", ".tmpl")


@lru_cache(maxsize=64)
def _exports_unseen(text: str) -> bool:
    return bool(_EXPORTS_UNSEEN.search(text))


class Uses:
    def __init__(self, record: Record) -> None:
        self._record = record
        self.starts_in_project = False  # The hook runs where the project is checked out, not on a node.
        self.has_open_environment = True  # Of the hook itself.
        self.options = ""  # Those with which the next shell is started.
        self.roots: dict[str, Path] = {}  # The directory of the project that an inherited variable stands for.
        self._open: list[tuple[ScriptRun, dict[Span, tuple[Text, ...]]]] = []
        self._places: dict[str, set[Path] | None] = {}  # What each hole from `dirname` and the like may stand for.

    @contextmanager
    def running(
        self,
        text: Text,
        shell: str,
        arguments: Sequence[str] | None,
        site: Site,
        streams: Streams,
        caller: str,
        *,
        uses_shebang: bool,
    ) -> Iterator[None]:
        outer = self._open[-1][0] if self._open else None
        given = streams.environment
        is_open = self.has_open_environment if given is None else "" in given
        if outer:
            given, is_open = outer.environment, outer.has_open_environment or _exports_unseen(outer.text)
        in_shebang = _SHEBANG_OPTIONS.match(text) if uses_shebang else None
        is_inline = caller not in ("", "shell", "raw") or (site.deferred and not text.startswith("#!"))
        is_rough = self._is_rough(text) or (is_inline and not is_known(text))
        sourced: dict[Span, tuple[Text, ...]] = {}
        script = ScriptRun(
            text,
            shell,
            site.via,
            self._record.stage,
            site.tolerated,
            uses_shebang,
            is_computed=is_inline,
            is_rough=is_rough or bool(outer and outer.is_rough and not isinstance(text, FileText)),
            options=in_shebang[1] if in_shebang else self.options,
            arguments=None if arguments is None else tuple(arguments),
            environment=frozenset(name for name, _ in streams.variables).union(given or ()),
            has_open_environment=is_open or site.deferred or (is_inline and not outer),
            sourced=sourced,
        )
        self.options = ""
        self._record.script_runs.append(script)
        self._open.append((script, sourced))
        try:
            yield
        finally:
            self._open.pop()

    def sourcing(self, texts: tuple[Text, ...], site: Site, inside: Site) -> None:
        if not self._open:
            return
        outer, sourced = self._open[-1]
        for text in texts:
            if text not in sourced.get(site.span, ()):
                sourced[site.span] = (*sourced.get(site.span, ()), text)
                is_rough = self._is_rough(text)
                script = ScriptRun(text, outer.shell, inside.via, outer.stage, is_sourced=True, is_rough=is_rough)
                self._record.script_runs.append(script)

    def left_behind(self, text: Text, shell: str) -> None:
        """A script that the hook writes, and does not run itself."""
        if not any(script.text is text for script in self._record.script_runs):
            is_rough = self._is_rough(text)
            script = ScriptRun(text, shell, stage=self._record.stage, uses_shebang=True, is_rough=is_rough)
            in_shebang = _SHEBANG_OPTIONS.match(text)
            self._record.script_runs.append(replace(script, options=in_shebang[1] if in_shebang else ""))

    def _is_rough(self, text: Text) -> bool:
        """Without an `else`, a template's sketch is what it gives when all its conditions hold."""
        if isinstance(text, Sketch):
            first, last = text.span(), text.span(len(text) - 1)
            lines = self._record.files.glance(first.path).split("\n") if self._record.files.is_file(first.path) else []
            source = "\n".join(lines[first.line - 1 : last.line] if first.path.suffix in YAML_SUFFIXES else lines)
            if "{%" not in source or _ALTERNATIVE.search(source):
                return True
        paths = {path for path, (texts, _) in self._record.written.items() if any(each is text for each in texts)}
        return bool(paths) and any(
            effect.change.name in paths
            and effect.change.resource is Resource.FILE
            and (effect.change.verb is Verb.EDIT or (effect.change.verb is Verb.APPEND and not effect.certain))
            for effect in self._record.effects
        )

    def command(self, argv: Sequence[str], site: Site, cwd: str) -> None:
        if "/" in argv[0]:
            self.file(argv[0], "executes", site, cwd)
        elif argv[0] in ("python", "python3") and argv[1:] and argv[1].endswith(".py"):
            self.file(argv[1], "runs", site, cwd)
        elif argv[0] == "cat":
            for path in argv[1:]:
                self.data(path, site, cwd)
        for path in files_read(argv):
            self.file(path, "reads", site, cwd)

    def data(self, path: str, site: Site, cwd: str) -> None:
        """A file that is read into a pipe. Only the kinds that are applied count."""
        if path.endswith(_DATA) and "*" not in path:
            self.file(path, "reads", site, cwd)

    def printed(self, name: str, operand: str, outputs: Sequence[str], site: Site, cwd: str) -> None:
        """Follows `$0` through `dirname`, `realpath` and `readlink`."""
        hole = outputs[0].strip() if outputs else ""
        if sole_hole(hole) is None or (known := self._places.setdefault(hole, set())) is None:
            return
        places = {place.parent if name == "dirname" else place for place in self._candidates(operand, site, cwd)}
        self._places[hole] = known | places if places else None

    def file(self, written: str, verb: str, site: Site, cwd: str) -> None:
        if self.starts_in_project and not self._open and verb != "reads":
            return  # The hook's own script, which its loader has looked for.
        record, path = self._record, absolute(written, cwd)
        is_own = path in record.written and (verb != "reads" or not self._is_only_edited(path))
        candidates = () if is_own or site.deferred else self._candidates(written, site, cwd)
        if candidates or (is_own and verb == "executes"):
            found = [each for each in candidates if verb == "executes" and record.files.is_file(each)]
            lacks_bit = bool(found) and not any(is_executable(each, record.files) for each in found)
            circumstances = (site.via, record.stage, site.tolerated, site.guards, len(record.command_calls))
            record.file_uses.append(FileUse(written, path, verb, site.span, candidates, lacks_bit, *circumstances))

    def _is_only_edited(self, path: str) -> bool:
        """`sed -i` leaves content that is remembered, but it needs the file."""
        return {each.change.verb for each in self._record.effects if each.change.name == path} == {Verb.EDIT}

    def _candidates(self, written: str, site: Site, cwd: str) -> tuple[Path, ...]:
        files, path = self._record.files, absolute(written, cwd)
        first, slash, rest = path.partition("/")
        if not is_known(rest) or not path or path.startswith("~"):
            return ()
        if not self.starts_in_project:  # Ansible reaches the project through `playbook_dir` and `role_path`.
            roots = (parent for each in site.directories for parent in (each, each.parent) if len(parent.parts) > 2)
            inside = (root / path for root in roots if (root / path).is_relative_to(root) and files.is_dir(root))
            found_inside = None if first else next(inside, None)
            return (normal(found_inside),) if found_inside else ()
        if not first or not all(isinstance(script.text, FileText) for script, _ in self._open):
            return ()
        if sole_hole(first) == "PWD" and not any(_LEAVES_PROJECT.search(script.text) for script, _ in self._open):
            first, path = ".", rest
        if is_known(first):  # The working directory is not known.
            bases = dict.fromkeys(base for each in site.directories for base in (each, *each.parents))
            return tuple(normal(base / path) for base in bases if files.is_dir(base))
        places = self._places.get(first) or set()
        if root := self.roots.get(sole_hole(first) or ""):
            places = {root}
        if self._open and sole_hole(first) in ("0", "BASH_SOURCE"):
            script = self._open[-1][0].text.span().path if sole_hole(first) == "0" else site.span.path
            places = {script.parent if slash else script}  # As in `${0%/*}/lib.sh`.
        found = tuple(normal(place / rest) for place in sorted(places))
        return found if all(any(map(files.is_dir, (each, *each.parents))) for each in found) else ()
