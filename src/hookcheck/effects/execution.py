"""Follows the outcomes of a command or a module: records its changes, and enters the code that it runs."""

import posixpath
import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from hookcheck.effects.paths import absolute, is_temporary
from hookcheck.effects.planting import planted_code, stops_itself
from hookcheck.effects.probes import Probes
from hookcheck.effects.programs import HARMLESS, READERS, only_asks, program_named_by
from hookcheck.effects.record import Record, Site
from hookcheck.effects.shell import conditions
from hookcheck.effects.shell.calls import Calls
from hookcheck.effects.shell.dialect import PlainShell, plain_shell
from hookcheck.effects.shell.interpreter import Interpreter
from hookcheck.effects.shell.result import EITHER, NO_STREAMS, PROBE, Result, Streams, merge
from hookcheck.effects.uses import Uses
from hookcheck.model import limits
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.grammar import Command, Copy, Feed, Outcome, Output, RunCommand, RunFile, RunScript, Verdict
from hookcheck.model.holes import Hole, is_known, show, sole_hole
from hookcheck.model.source import Piece, SplicedText, Text, located
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.refusals import script_refusals
from hookcheck.syntax.shell.shebang import SHEBANG, SHELLS

_SHORT_OPTIONS = re.compile(r"-\w+")
_READ_CODE = {*SHELLS, "at", "crontab", "ip", "kubectl"}
_USE_SH = ("cron", "logrotate", "apt")
_OTHER_LANGUAGES = (".py", ".rb", ".pl", ".js", ".ps1")


class Execution:
    def __init__(self, record: Record) -> None:
        self.record = record
        self.probes = Probes()
        self.uses = Uses(record)
        self.calls = Calls(record.commands)
        self._running: list[tuple[str, Sequence[str] | None]] = []
        self.written_files_read = 0
        self._finished: dict[Hashable, Result] = {}
        self._scratch_files = 0
        self._printed: dict[str, str] = {}  # The file that each hole from `cat` stands for.

    def command(self, argv: Sequence[str], site: Site, streams: Streams = NO_STREAMS) -> Result:
        """One simple command that is neither a function nor a builtin."""
        self.uses.command(argv, site, streams.cwd)
        name = argv[0].rpartition("/")[2]
        if installed := self._installed(argv[0]):
            self.uses.file(installed, "executes", site, streams.cwd)
        if name in SHELLS:
            self.uses.options = "".join(word[1:] for word in takewhile(_SHORT_OPTIONS.fullmatch, argv[1:]))
        result = self._command(argv, site, streams)
        self.uses.options = ""
        if name in ("dirname", "realpath", "readlink"):
            self.uses.printed(name, argv[-1], result.outputs, site, streams.cwd)
        return result

    def _command(self, argv: Sequence[str], site: Site, streams: Streams) -> Result:
        self.record.spend()
        if site.depth > limits.CODE_DEPTH:
            raise limits.LimitError(f"its calls nest deeper than the limit of {limits.CODE_DEPTH}")
        program, args = argv[0], tuple(argv[1:])
        directory, _, name = program.rpartition("/")
        if directory.endswith("/init.d"):
            name, args = "service", (name, *args)
        elif directory or self._installed(name):
            path = self._installed(name) if not directory else absolute(program, streams.cwd)
            # A download under the name of a known program is that program.
            authored = any(sole_hole(text.strip()) is None for text in self.record.written.get(path, ((),))[0])
            own = (directory in ("", ".") and path not in self.record.written) or not self.record.commands.get(name)
            if (own or authored) and (ran := self.file(path, None, args, site, streams)):
                return ran
        if (variable := sole_hole(name)) and (known := program_named_by(variable, self.record.commands)):
            name, site = known, site._replace(assumption=f"taking the unresolved `{variable}` to be {known}")
        self.record.called(name, args, site, streams.stdin, streams.cwd)
        if name in ("test", "["):  # Also programs, which Ansible's `command` and wrappers run.
            return Result(conditions.evaluate(args if name == "test" else args[:-1], self.probes, globs=False))
        if name in ("true", "false"):
            return Result(Verdict(name == "true"))
        if name == "mktemp":  # Each call makes another file.
            self._scratch_files += 1
            return Result(EITHER, (Hole.SCRATCH.named(f"mktemp_{self._scratch_files}") + "\n",))
        if name == "cat" and len(args) == 1:
            self._printed[Hole.PROBED.named(args[0])] = absolute(args[0], streams.cwd)
        elif name in _READ_CODE and (source := self._printed.get(streams.stdin or "")):
            texts, inside = self.find(source, _deeper(site), "reads")
            if texts and streams.stdin not in texts:
                return merge([self.command(argv, inside, streams._replace(stdin=text)) for text in texts])
        if grammar := self.record.commands.get(name):
            is_fed_the_script = bool(self._running) and streams.stdin == self._running[-1][0]  # As in `sh <<END`.
            site = site._replace(operands=(name, *args, "" if is_fed_the_script else streams.stdin or ""))
            result = self.outcomes(grammar(Command(name, args, streams.stdin)), name, site, streams)
            return self.probes.note(name, args, streams, result)
        is_itself = sole_hole(program) == "0"  # As in `exec sudo "$0" "$@"`.
        if not (name in HARMLESS or name in READERS or is_itself or only_asks(args)):
            kind = "the program" if is_known(name) else "the unresolved command"
            self.record.unseen(f"{kind} `{show(program)}`", site)
        return self.probes.note(name, args, streams, Result(PROBE, (Hole.PROBED.named(name),)))

    def outcomes(self, outcomes: Iterable[Outcome], name: str, site: Site, streams: Streams = NO_STREAMS) -> Result:
        verdict, output, nested = None, None, []
        for outcome in outcomes:
            match outcome:
                case Change():
                    self.change(outcome, site, streams.cwd)
                case Verdict():
                    verdict = outcome
                case Output():
                    output = outcome.text if output is None else output + outcome.text
                case Copy():
                    self._copy(outcome, site, streams.cwd)
                case Feed():
                    nested += self._feed(outcome, _deeper(site), streams)
                case RunCommand() if outcome.argv:
                    inherited = streams.with_variables(outcome.environment)
                    nested.append(self.command(outcome.argv, _later(_deeper(site), outcome.deferred), inherited))
                case RunScript():
                    text, at = located(outcome.text, site.span), _later(site, outcome.deferred)
                    nested.append(self.script(text, outcome.shell, outcome.arguments, at, streams, name))
                case RunFile() if sole_hole(outcome.path) != "0":  # `bash "$0"` is the script at hand.
                    path = absolute(outcome.path, streams.cwd)
                    self.uses.file(outcome.path, "runs", site, streams.cwd)
                    if ran := self.file(path, outcome.shell, outcome.arguments, site, streams):
                        nested.append(ran)
                    else:
                        self.record.unseen(f"the script `{show(outcome.path)}`, which is not in the project", site)
        result = merge(nested) if nested else Result(PROBE, (Hole.PROBED.named(name),))
        return Result(verdict or result.verdict, result.outputs if output is None else (output,))

    def change(self, change: Change, site: Site, cwd: str = "") -> None:
        if change.resource is not Resource.FILE:
            self.record.add(change, site)
            return
        path = absolute(change.name, cwd)
        self.record.add(change if path == change.name else replace(change, name=path), site)
        if path in self.record.written and (change.verb is Verb.EDIT or site.guards):
            self._blur(path)
        if change.content and change.verb is not Verb.DELETE:
            self._remember(path, located(change.content, site.span), change.verb, site)

    def script(
        self,
        text: Text,
        shell: str | None,
        arguments: Sequence[str] | None,
        site: Site,
        streams: Streams = NO_STREAMS,
        caller: str = "",
    ) -> Result:
        """Text that a new process runs: with `shell`, or else with whatever its shebang names."""
        shebang = SHEBANG.match(text) if shell is None else None
        interpreter = posixpath.basename(shebang[1] if shebang else shell or "sh")
        self.record.refused(script_refusals(text, is_shell=interpreter in SHELLS), site)
        if "\0" in text:
            self.record.unseen("a binary program", site)
        elif sole_hole(text.strip()) is not None and not program_named_by(text.strip()[1:-1], self.record.commands):
            self.record.unseen(f"the script `{show(text.strip())}`, whose text is not known", site)
        elif is_known(interpreter) and interpreter not in SHELLS:
            self.record.unseen(f"a script for {interpreter}", site)
        elif (text, arguments) not in self._running:
            site = site._replace(operands=(), runners=(*site.runners, site.span))
            plain = plain_shell(text, shell, shebang[1] if shebang else None, caller)
            errexit = bool(shebang and re.match(r"-\w*e", shebang[2]))
            with self.uses.running(text, interpreter, arguments, site, streams, caller, uses_shebang=bool(shebang)):
                return self._interpret(text, arguments, site, streams, errexit, plain)
        return Result(PROBE, (Hole.PROBED.named("script"),))

    def note_written_scripts(self) -> None:
        for texts, _ in self.record.written.values():
            for text in texts:
                if (shebang := SHEBANG.match(text)) and (shell := posixpath.basename(shebang[1])) in SHELLS:
                    self.uses.left_behind(text, shell)

    def _interpret(
        self,
        text: Text,
        arguments: Sequence[str] | None,
        site: Site,
        streams: Streams,
        errexit: bool,
        plain: PlainShell | None,
    ) -> Result:
        """A helper that sends a script on in several ways, with `ssh` or `sudo` or neither, runs the same one."""
        run = (text, text.span(), arguments and tuple(arguments), streams, site.guards, site.tolerated, site.deferred)
        if run in self._finished and not site.certain and self.record.steps > limits.CHEAP_SCRIPT:
            return self._finished[run]
        files_read = self.written_files_read
        self._running.append((text, arguments))
        try:
            result = Interpreter(self, site, arguments, streams, errexit).run(text, streams.stdin, plain)
        finally:
            self._running.pop()
        if self._running and files_read == self.written_files_read:
            self._finished[run] = result
        return result

    def file(self, path: str, shell: str | None, args: Sequence[str], site: Site, streams: Streams) -> Result | None:
        """Runs a script that the hook wrote earlier or that the project holds. None if there is none."""
        texts, site = self.find(path, site, "runs")
        if texts and shell is None and path.endswith(_OTHER_LANGUAGES) and not texts[0].startswith("#!"):
            shell = f"`{posixpath.splitext(path)[1]}` files"
        return merge([self.script(text, shell, args, site, streams) for text in texts]) if texts else None

    def find(self, path: str, site: Site, verb: str) -> tuple[tuple[Text, ...], Site]:
        """What the file at `path` may hold, and `site` with the trail that leads into it."""
        name = show(posixpath.basename(path))
        if path in self.record.written:
            self.written_files_read += verb != "copies"
            texts, origin = self.record.written[path]
            planted = site._replace(span=origin).through(f"writes {name}")
            return texts, planted._replace(span=site.span).through(f"{verb} {name}")
        if found := self._in_project(path, site):
            site = site.through(f"{verb} {name}")._replace(directories=(found.parent, *site.directories))
            try:
                return (self.record.files.text(found),), site
            except ParseError as error:
                self.record.unparsed(error, site)
        return (), site

    def _in_project(self, path: str, site: Site) -> Path | None:
        """A leading part that is not known most likely stands for the script's own directory."""
        parts = path.split("/")
        start = max((at + 1 for at, part in enumerate(parts) if not is_known(part)), default=0)
        relative = "/".join(parts[start:])
        if not relative or relative.startswith("/"):
            return None
        return self.record.files.first_file(directory / relative for directory in site.directories)

    def _installed(self, name: str) -> str:
        places = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin")
        written = self.record.written
        return next((path for place in places if (path := f"{place}/{name}") in written), "") if written else ""

    def _feed(self, feed: Feed, site: Site, streams: Streams) -> list[Result]:
        texts, inside = self.find(absolute(feed.path, streams.cwd), site, "reads")
        if texts and not any(sole_hole(text.strip()) for text in texts):
            return [self.command(feed.argv, inside, streams._replace(stdin=text)) for text in texts]
        for change in feed.otherwise:
            self.change(change, site, streams.cwd)
        return []

    def _copy(self, copy: Copy, site: Site, cwd: str) -> None:
        source, destination = absolute(copy.source, cwd), absolute(copy.destination, cwd)
        if source in self.record.written or self._in_project(source, site):
            for text in self.find(source, site, "copies")[0]:
                # The source is often a scratch file, so a fault only shows here.
                self.record.add(Change(Verb.WRITE, Resource.FILE, destination, text), site)
                self._remember(destination, text, Verb.WRITE, site)
        elif is_temporary(destination):
            self._remember(destination, located(Hole.PROBED.named(source), site.span), Verb.WRITE, site)

    def _blur(self, path: str) -> None:
        """After an edit or a guarded change, a copy of a file can no longer be taken for that file."""
        texts, origin = self.record.written[path]
        blurred = (located(t.replace(Hole.PROBED, Hole.UNKNOWN), origin) if Hole.PROBED.within(t) else t for t in texts)
        self.record.written[path] = (tuple(blurred), origin)

    def _remember(self, path: str, content: Text, verb: Verb, site: Site) -> None:
        before, origin = self.record.written.get(path, ((), site.span))
        texts: tuple[Text, ...]
        if verb is Verb.APPEND and before:
            texts = tuple(SplicedText([Piece(text, text), Piece(content, content)]) for text in before)
        else:
            replaces = verb is Verb.WRITE and site.certain and origin != site.span
            texts = (content,) if replaces else tuple(dict.fromkeys((*before, content)))
        if sum(map(len, texts)) < limits.TEXT_LENGTH:
            self.record.written[path] = (texts[: limits.COMBINATIONS], site.span)
        for runner, code in planted_code(path, content):
            at = site.through(f"writes {show(path)}, which {runner} runs later")
            shell = "sh" if runner in _USE_SH and "SHELL" not in content else None
            effects, start = self.record.effects, len(self.record.effects)
            self.script(code, shell, None, _later(at, True))
            effects[start:] = [effect for effect in effects[start:] if not stops_itself(path, effect.change)]


def _deeper(site: Site) -> Site:
    return site._replace(depth=site.depth + 1)


def _later(site: Site, deferred: bool) -> Site:
    return site._replace(deferred=True) if deferred else site
