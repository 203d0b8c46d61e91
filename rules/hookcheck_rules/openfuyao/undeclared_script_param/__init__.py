import re
from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, edit_text, make_fix
from hookcheck_rules.openfuyao.params import rendered, undeclared
from hookcheck_rules.openfuyao.scripts import scripts_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for script, entry in rendered(scripts_of(inspection)):
        for name, offset, meant in undeclared(script, entry):
            message = f"`${{{name}}}` is neither a param of `{entry.name}` nor set by it, so it is empty"
            remedy = f"Did you mean `${{{meant}}}`?" if meant else ""
            uses = re.finditer(rf"(?<=\$\{{){name}(?=\}})", script.text)
            edits = [edit_text(script.text, *use.span(), meant) for use in uses if meant]
            fixes = make_fix(f"Write `${{{meant}}}`", *edits)
            yield Problem("undeclared-script-param", message, script.text.span(offset), remedy=remedy, fixes=fixes)
