"""What lint says about an environment as a whole, in place of many findings."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hookcheck.formats.helmsman.invocation import HelmsmanCommand, Origin
from hookcheck.formats.helmsman.substitution import UnsetVariable
from hookcheck.model.errors import nearest
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.source import Span
from hookcheck.syntax.editing import replace_word_at
from hookcheck.syntax.files import Files

_OF_THE_MERGED_STATE = ("invalid-dsf", "missing-dsf-file")
_DECLARE = "List the files that are merged in a [[bundle]] table."


def with_unset_listed_once(problems: Sequence[Problem], invocation: HelmsmanCommand, files: Files) -> Iterator[Problem]:
    """The first is a warning that lists the others. These stay as notes, so that what waives one still finds it."""
    unset = [each for each in problems if isinstance(each, UnsetVariable) and each.variable not in invocation.provided]
    certain, unset = [each for each in unset if each.severity], [each for each in unset if not each.severity]
    for problem in problems:
        if not isinstance(problem, UnsetVariable) or problem in certain:
            yield problem
        elif problem.variable in invocation.provided:
            remedy = "The command line sets it for the deployment. Give it a value in a case to run this."
            yield replace(problem, severity=Severity.NOTE, remedy=remedy)
        elif meant := nearest(problem.variable, sorted(invocation.provided)):
            fixes = replace_word_at(problem.span, files, problem.variable, meant)
            yield replace(problem, remedy=f"Did you mean `${meant}`, which the command line sets?", fixes=fixes)
        elif problem != unset[0]:
            yield replace(problem, severity=Severity.NOTE)
        elif others := sorted({each.variable for each in unset} - {problem.variable}):
            names = ", ".join(f"`${name}`" for name in others)
            yield replace(problem, remedy=f"Set it in a case's `values` or in an env file. The same goes for {names}.")
        else:
            yield problem


def inferred_roots(directories: Mapping[str, Path], dsfs: Sequence[Path], files: Files) -> Iterator[Problem]:
    for name, directory in directories.items():
        use = re.compile(rf"^[^#\n]*?(\$\{{?{name}\b)", re.MULTILINE)
        uses = ((text, match) for text in map(files.text, dsfs) if (match := use.search(text)))
        if first := next(uses, None):
            text, match = first
            shown = Path(os.path.relpath(directory, text.path.parent)).as_posix()
            message = f"nothing sets `${name}`; by the paths that exist, it is taken to be `{shown}` from this file"
            remedy = "If that is wrong, give it in a case's `directories` or `values`."
            yield Problem("unset-variable", message, text.span(match.start(1)), remedy=remedy, severity=Severity.NOTE)


def with_origin(problems: Sequence[Problem], path: Path, invocation: HelmsmanCommand) -> list[Problem]:
    """Says what was guessed. A file that the deployment never names cannot break it, so it gets one warning at most."""
    if invocation.origin not in (Origin.GUESSED, Origin.UNUSED):
        return list(problems)
    *below, last = invocation.files
    own = path if invocation.origin is Origin.UNUSED else last
    others = ", ".join(Path(os.path.relpath(each, own.parent)).as_posix() for each in (*below, last) if each != own)
    message = f"no command line was found that names this file, so it was checked as merged with {others}"
    note = Problem("not-analysed", message, Span(own), remedy=_DECLARE)
    if invocation.origin is Origin.GUESSED:
        return [*problems, note]
    faults = [each for each in problems if each.rule in _OF_THE_MERGED_STATE]
    first = next((each for each in faults if each.span.path == own), None)
    remedy = "No command line uses this file. Remove it, or mend it and name it in a [[bundle]] table."
    lowered = (
        replace(each, severity=Severity.WARNING, remedy=remedy)
        if each == first
        else replace(each, severity=Severity.NOTE)
        for each in faults
    )
    return [*(each for each in problems if each not in faults), *lowered, note]
