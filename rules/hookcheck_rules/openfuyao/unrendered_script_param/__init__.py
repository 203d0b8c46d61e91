from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, Severity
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
                yield Problem("unrendered-script-param", message, script.text.span(offset), (), remedy, severity)


def _is_set(script: ParsedScript, name: str) -> bool:
    """Whether the shell has a variable of this name. `X=${X:-d}` does not count, as it starts from nothing."""
    return name in script.filled or any(
        each.name == name and all(script.is_placeholder(use) for use in script.uses_in(each.words) if use.name == name)
        for each in script.assignments
    )
