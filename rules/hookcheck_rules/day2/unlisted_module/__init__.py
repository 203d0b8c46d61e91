from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, Severity, nearest, replace_word
from hookcheck.formats.day2.details import ObjectsDetails

_RULE = "unlisted-module"


def inspect(inspection: Inspection) -> Iterator[Problem]:
    if not isinstance(objects := inspection.bundle.details, ObjectsDetails):
        return
    entries = {(str(entry.get("name")), str(entry.get("version"))) for entry in objects.inventory.entries}
    for use in objects.uses:
        name, version, config = use.name, use.version, use.config
        if (name, version) not in entries:
            if versions := sorted(each for other, each in entries if other == name):
                message = f"no modules object in the tree lists {name} {version}, only {', '.join(versions)}"
                yield Problem(_RULE, message, config.value_span("moduleVersion"))
            elif meant := nearest(name, (other for other, each in entries if each == version)):
                message = f"no modules object in the tree lists `{name}`"
                remedy, fixes = f"Did you mean `{meant}`?", replace_word(config["module"], name, meant)
                yield Problem(_RULE, message, config.value_span("module"), remedy=remedy, fixes=fixes)
        if not objects.inventory.find(name, version, near=config.span.path):
            message = f"the values were not checked: {name} {version} is not in the tree"
            remedy = "Add the module's directory or archive to have them checked."
            yield Problem(_RULE, message, config.span, remedy=remedy, severity=Severity.NOTE)
