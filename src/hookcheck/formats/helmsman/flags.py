"""Helmsman's flags, and those for which it stops before it reads a file."""

from collections.abc import Iterable, Iterator, Sequence

from hookcheck.model.errors import nearest
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.fix import Fix
from hookcheck.model.holes import is_known
from hookcheck.model.source import Span
from hookcheck.syntax.editing import replace_word_at
from hookcheck.syntax.files import Files

_NUMBERS = {"p", "diff-context", "pending-max-retries"}
_WITH_VALUE = {"f", "e", "spec", "target", "group", "exclude-target", "exclude-group", "ns-override"}
_WITH_VALUE |= {"kubeconfig", "context-override", *_NUMBERS}
_SWITCHES = (
    {"apply", "dry-run", "destroy", "debug", "verbose", "no-banner", "no-color", "no-fancy", "no-ns", "verify"}
    | {"skip-validation", "keep-untracked-releases", "show-diff", "show-secrets", "detailed-exit-code", "no-update"}
    | {"no-env-subst", "subst-env-values", "no-recursive-env-expand", "no-ssm-subst", "subst-ssm-values"}
    | {"update-deps", "force-upgrades", "replace-on-rename", "no-cleanup", "migrate-context", "always-upgrade"}
    | {"kubectl-diff", "check-for-chart-updates", "download-charts", "skip-ignored", "skip-pending", "parallel-files"}
)
_FORMER = {"apply-labels", "suppress-diff-secrets", "no-default-repos", "no-env-values-subst", "no-ssm-values-subst"}
_EXITING = {"v", "h", "help"}
_EXCLUSIVE = (("apply", "dry-run"), ("apply", "destroy"), ("target", "group"))


def parsed_flags(arguments: Iterable[str]) -> Iterator[tuple[str, str]]:
    """As Go reads them: one dash or two, and a value after `=` or in the next argument."""
    remaining = iter(arguments)
    for argument in remaining:
        name, equals, value = argument.lstrip("-").partition("=")
        yield name, value if equals else next(remaining, "") if name in _WITH_VALUE else "true"


def conflicts(flags: Iterable[tuple[str, str]], span: Span) -> Iterator[Problem]:
    on = {name for name, value in dict(flags).items() if name in _WITH_VALUE or _is_true(value)}
    for first, second in _EXCLUSIVE:
        if {first, second} <= on:
            message = f"Helmsman refuses `--{first}` together with `--{second}`"
            yield Problem("invalid-dsf", message, span, remedy="Pass only one.")


def refusals(arguments: Sequence[str], span: Span, files: Files) -> Iterator[Problem]:
    flags = list(parsed_flags(_before_operands(arguments)))
    if any(name in _EXITING for name, _ in flags):
        return
    yield from conflicts(flags, span)
    for name, value in flags:
        if name in _NUMBERS and is_known(value) and not value.lstrip("+-")[:1].isdecimal():
            yield Problem("invalid-dsf", f"Helmsman wants a number after `-{name}`", span, remedy="Give it one.")
        elif is_known(name) and name not in _WITH_VALUE | _SWITCHES | _FORMER:
            meant = nearest(name, sorted(_WITH_VALUE | _SWITCHES))
            remedy = f"Did you mean `--{meant}`?" if meant else "Remove it, unless your version of Helmsman has it."
            severity = None if meant else Severity.WARNING
            fixes = _respelt(name, meant, span, files)
            message = f"Helmsman has no flag `--{name}`"
            yield Problem("invalid-dsf", message, span, remedy=remedy, severity=severity, fixes=fixes)


def _respelt(name: str, meant: str | None, span: Span, files: Files) -> tuple[Fix, ...]:
    spellings = [(dashes + name, dashes + meant) for dashes in ("--", "-") if meant]
    return tuple(fix for written, right in spellings for fix in replace_word_at(span, files, written, right))


def _is_true(value: str) -> bool:
    return value.lower() in ("true", "t", "1")


def _before_operands(arguments: Sequence[str]) -> Iterator[str]:
    """Go reads no flag after a word that is none. A word that is not known is taken for a flag."""
    is_value = False
    for word in arguments:
        if not is_value and is_known(word) and not (word.startswith("-") and word.strip("-")):
            return
        is_value = not is_value and word.lstrip("-") in _WITH_VALUE
        yield word
