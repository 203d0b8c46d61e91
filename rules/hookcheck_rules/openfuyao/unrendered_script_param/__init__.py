from collections.abc import Iterator

from hookcheck.api import Fix, Inspection, Problem, Severity, edit_text, make_fix
from hookcheck.formats.openfuyao.script import ParsedScript
from hookcheck_rules.openfuyao.params import rendered, unrendered
from hookcheck_rules.openfuyao.scripts import scripts_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for script, entry in rendered(scripts_of(inspection)):
        for name, (offset, written, operator) in unrendered(script, entry).items():
            if not _is_set(script, name):
                aborts = operator.endswith("?")
                outcome = "the script stops here" if aborts else "the value is ignored"
                message = f"`{written}` is not replaced, and `{name}` is not in the environment, so {outcome}"
                remedy = f'Write exactly `${{{name}}}`, or first copy it with `{name}="${{{name}}}"`.'
                severity = Severity.ERROR if aborts else None
                span, fixes = script.text.span(offset), _with_braces(script, name) if written == f"${name}" else ()
                yield Problem("unrendered-script-param", message, span, (), remedy, severity, fixes=fixes)


def _with_braces(script: ParsedScript, name: str) -> tuple[Fix, ...]:
    starts = (script.start(use) for use in script.uses if use.name == name)
    bare = (start + 1 for start in starts if script.text.startswith(f"${name}", start))
    edits = (edit_text(script.text, start, start + len(name), f"{{{name}}}") for start in bare)
    return make_fix(f"Write `${{{name}}}`", *edits)


def _is_set(script: ParsedScript, name: str) -> bool:
    """Whether the shell has a variable of this name. `X=${X:-d}` does not count, as it starts from nothing."""
    return name in script.filled or any(
        each.name == name and all(script.is_placeholder(use) for use in script.uses_in(each.words) if use.name == name)
        for each in script.assignments
    )
