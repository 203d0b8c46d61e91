"""Which rules a lint reports."""

from collections.abc import Collection
from fnmatch import fnmatchcase

from hookcheck.lint.options import LintOptions
from hookcheck.model.errors import UsageError, nearest
from hookcheck.model.gaps import GAP_RULES


def linter_of(rule: str) -> str | None:
    """The other linter that `rule` belongs to. Its rules are not listed, so any name after the slash counts."""
    linter, _, name = rule.partition("/")
    if not name:
        return None
    from hookcheck.lint.external import NAMES

    return linter if linter in NAMES else None


def _names(pattern: str, rule: str) -> bool:
    """The brackets of `ansible-lint/name[missing]` are no glob, and `ansible-lint/name` stands for it too."""
    literal = pattern.replace("[", "[[]") if "/" in pattern else pattern
    return fnmatchcase(rule, literal) or fnmatchcase(rule.partition("[")[0], literal)


class Selection:
    """Raises `UsageError` if a choice names no rule."""

    def __init__(self, options: LintOptions, rules: Collection[str], programs: Collection[str] = ()) -> None:
        self._options = options
        if options.linters:
            from hookcheck.lint.external import validate

            validate(options.linters, programs)
        for pattern in (*options.select, *options.ignore):
            if not linter_of(pattern) and not any(fnmatchcase(rule, pattern) for rule in rules):
                close = nearest(pattern, rules)
                remedy = f"Did you mean `{close}`?" if close else "`hookcheck rules` lists them."
                raise UsageError(f"There is no rule `{pattern}`.", remedy)
        for pattern in options.select:
            if (linter := linter_of(pattern)) and linter not in options.linters:
                raise UsageError(f"`{pattern}` is selected, but {linter} is not run.", f"Add `--with {linter}`.")
        self.left_out = tuple(rule for rule in rules if not self.includes(rule))
        if len(self.left_out) == len(rules) and not options.linters:
            raise UsageError("Every selected rule is also ignored.", "Leave at least one rule to check.")

    def includes(self, rule: str) -> bool:
        """Whether this lint would report a fault of `rule`."""
        options = self._options
        if (linter := linter_of(rule)) and linter not in options.linters:
            return False
        selected = not options.select or any(_names(pattern, rule) for pattern in options.select)
        selected |= options.strict_analysis and rule in GAP_RULES
        return selected and not self._ignores(rule)

    def audits(self, rule: str) -> bool:
        """Whether a comment for `rule` can be called unused. Our own rules all run, whichever are selected."""
        return self.includes(rule) if linter_of(rule) else not self._ignores(rule)

    def _ignores(self, rule: str) -> bool:
        return any(_names(pattern, rule) for pattern in self._options.ignore)
