"""What a value that a script has read says about the machine, so that a test of it can be weighed as a guard."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from hookcheck.effects.paths import absolute, is_fixed
from hookcheck.effects.programs import looks_up, names_platform, picks_memory_size, reports_fixed_facts, subject_of
from hookcheck.effects.shell.result import ANY_PROBE, Result, Streams
from hookcheck.model.effect import Guard, Resource, Test
from hookcheck.model.grammar import Verdict
from hookcheck.model.holes import Hole, hole_names

Guards = tuple[Guard, ...]
_PROBED_NAME = re.compile(rf"{Hole.PROBED}([\w.]*)", re.ASCII)
_ABSENCE = re.compile(r"(?i)^-[a-z]*v[a-z]*$|^--invert-match$|not ?found|no (such|resources)|not (exist|installed)")
_SEARCHES = ("grep", "egrep", "fgrep")


class Probes:
    def __init__(self) -> None:
        self._origins: dict[str, Guards] = {}  # By the name of a hole. None are left for a fact that no hook changes.
        self._status_holes: dict[Verdict, str] = {}
        self._statuses: dict[str, Verdict] = {}
        self.located: set[str] = set()  # The paths that stand for what `which` prints if the program is there.

    def note(self, program: str, args: Sequence[str], streams: Streams, result: Result) -> Result:
        """Learns where the output of a command comes from. Gives its result, with what its status tells."""
        if program == "which":
            return self.locate(args)._replace(outputs=result.outputs)
        given = (streams.stdin or "", *args)
        printed = dict.fromkeys(_probed_names(result.outputs))
        passed_on = set(_probed_names(given)) - {program} if printed else ()
        for name in printed:
            if name not in passed_on and (origin := self._origin(name, program, given, streams.cwd)) is not None:
                self._origins[name] = tuple(dict.fromkeys((*self._origins.get(name, ()), *origin)))
        if result.verdict.on_failure != ANY_PROBE:
            return result
        if reports_fixed_facts(program, args):
            return result._replace(verdict=Verdict())
        if program in _SEARCHES and streams.stdin is not None:
            if _finds_absence(args):
                return result._replace(verdict=self.undecided(streams.stdin))
            found = self.has_something(streams.stdin)
            return result._replace(verdict=Verdict(None, self.listed(streams.stdin), found.on_failure))
        if looks_up(program, args):
            there = Guard(Test.PROBE, of=subject_of(program), found=True)
            return result._replace(verdict=Verdict(None, (there,), ANY_PROBE))
        return result

    def _origin(self, name: str, program: str, given: Sequence[str], cwd: str) -> Guards | None:
        """None if that is not known."""
        if picks_memory_size(program, given[1:]):
            return ()
        if name == program:
            if reports_fixed_facts(program, given[1:]):
                return ()
            return (Guard(Test.PROBE, of=subject_of(program)),)
        inherited = _probed_names(given)
        if program in _SEARCHES and given[0] and _finds_absence(given[1:]):
            return ANY_PROBE if self.behind(*given) else None
        for word in reversed(given[1:]):
            file = hole_names(Hole.PROBED.named(word))[0]
            is_read = name == file if program == "cat" else name.partition("_")[2] == file
            if file and is_read and file not in inherited:
                return (Guard(Test.PROBE, absolute(word, cwd), of=Resource.FILE),)
        is_filter = name.startswith(f"{program}_") or program in _SEARCHES
        return self.behind(*given) if is_filter and inherited else None

    def locate(self, words: Sequence[str]) -> Result:
        """The result of `command -v`, `type` or `which`."""
        paths = [posixpath.join("/usr/bin", word) for word in words if not word.startswith("-")]
        self.located.update(paths)
        missing = () if all(map(is_fixed, paths)) else ANY_PROBE
        return Result(Verdict(on_failure=missing), ("".join(f"{path}\n" for path in paths),))

    def behind(self, *texts: str, found: bool | None = None) -> Guards:
        """The guards that a test of `texts` amounts to. With `found`, it tells whether the probe listed anything."""
        origins = (guard for name in _probed_names(texts) for guard in self._origins.get(name, ANY_PROBE))
        return tuple(dict.fromkeys(replace(guard, found=found) if guard.of else guard for guard in origins))

    def are_fixed(self, outputs: Sequence[str]) -> bool:
        """Whether a command read only what no hook changes."""
        return bool(_probed_names(outputs)) and all(is_fixed(guard.path) for guard in self.behind(*outputs))

    def listed(self, text: str) -> Guards:
        """The guards of a step that is taken for each item in `text`."""
        return tuple(replace(guard, found=True) for guard in self.behind(text))

    def undecided(self, *texts: str) -> Verdict:
        guards = () if any(map(names_platform, texts)) else self.behind(*texts)
        return Verdict(None, guards, guards)

    def has_something(self, text: str) -> Verdict:
        return Verdict(None, self.behind(text, found=True), self.behind(text, found=False))

    def status_hole(self, verdict: Verdict) -> str:
        """What `$?` stands for after a command with this verdict."""
        if not (verdict.on_success or verdict.on_failure):
            return Hole.UNKNOWN.named("status")
        if verdict not in self._status_holes:
            name = f"status_{len(self._statuses)}" if self._statuses else "status"
            self._status_holes[verdict] = Hole.PROBED.named(name)
            self._statuses[name] = Verdict(None, verdict.on_success, verdict.on_failure)
            self._origins[name] = (*verdict.on_success, *verdict.on_failure)
        return self._status_holes[verdict]

    def status_in(self, text: str) -> Verdict | None:
        return next((self._statuses[name] for name in _probed_names([text]) if name in self._statuses), None)


def _probed_names(texts: Iterable[str]) -> list[str]:
    return [name for text in texts if Hole.PROBED.within(text) for name in _PROBED_NAME.findall(text)]


def _finds_absence(args: Sequence[str]) -> bool:
    """Whether a match of this `grep` may mean that something is missing."""
    return any(map(_ABSENCE.search, args))
