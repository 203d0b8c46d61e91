import re
from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, nearest
from hookcheck_rules.ansible.outlines import holders
from hookcheck_rules.ansible.spelling import is_kin
from hookcheck_rules.day2.modules import outline_of
from hookcheck_rules.day2.values import VALUES, values_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    outline = outline_of(inspection)
    values = inspection.shared(values_of)
    if not values.shape or not outline.complete or VALUES in outline.defined:
        return
    if any(read.path == (VALUES,) for read in values.reads):  # It may be handed on as a whole.
        return
    used = {read.path[1] if read.name == VALUES else read.name for read in values.reads}
    # These are reported where they are read: under a misspelt `values`, or in Jinja that does not parse.
    used |= {read.path[1] for read in values.undefined if len(read.path) > 1 and is_kin(read.name, VALUES)}
    pieces = (piece for holder in holders(outline) for piece in holder.jinja)
    used |= {word for piece in pieces if piece.fault for word in re.findall(r"[\w-]+", piece.text)}
    # A key that is misspelt, or read at the wrong depth, is reported where it is read.
    misread = {name for key in values.undeclared for name in (key.name, nearest(key.name, key.holder.declared))}
    for name, holder in values.shape.declared.items():
        if name == "additionalProperties":  # Reported as a misplaced keyword.
            continue
        if name not in used and name not in misread:
            message = f"the schema accepts `{name}`, but the playbook never reads `values.{name}`"
            yield Problem("unused-value", message, holder.key_span(name))
