"""The loader reports a variable that refers to itself, on which Helmsman hangs."""

from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck_rules.helmsman.dsf import readings


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for dsf in readings(inspection):
        for written, span in dsf.substitutions.malformed_variables:
            message = f"`{written}` becomes empty: Helmsman knows only `$NAME` and `${{NAME}}`"
            remedy = f"Write `${written}` to keep the text, or use a plain variable."
            yield Problem("mangled-variable", message, span, remedy=remedy)
        for name, span in dsf.substitutions.lossy_variables:
            message = f"the value of `{name}` holds a `$`, even if quoted, so it is expanded again and loses a part"
            remedy = "Pass `--no-recursive-env-expand`, or use a value without `$`."
            yield Problem("mangled-variable", message, span, remedy=remedy)
