"""The hook acted on a service that the node lacks."""

import re
from difflib import get_close_matches

from hookcheck.run.cases.values import as_toml
from hookcheck.run.causes.failure import Failure, Slip

_MISSING = re.compile(
    r"Could not find the requested service (\w[\w.@-]*): "
    r"|Unit (?:file )?(\w[\w.@-]*\.service) (?:not found|not loaded|does not exist|could not be found)"
)
_OTHER_TYPES = (".timer", ".socket", ".target", ".mount", ".path", ".slice", ".swap")  # A case prepares only services.
_MISSPELT = 0.85  # How like one of the node's services a name has to be.


def explain(failure: Failure) -> str:
    """Always a `Slip`, as the unit may be one that the bundle itself should have brought."""
    named = ("".join(groups) for groups in _MISSING.findall(failure.last_words))
    names = dict.fromkeys(name.removesuffix(".service") for name in named if not name.endswith(_OTHER_TYPES))
    if not names:
        return ""
    listing = failure.ask("systemctl", "list-unit-files", "--type=service", "--no-legend", "--plain")
    present = [line.split()[0].removesuffix(".service") for line in listing.splitlines()]
    missing = [name for name in names if name not in present]
    if not present or not missing:
        return ""
    if alike := get_close_matches(missing[0], present, 1, _MISSPELT):
        return Slip(f"Did you mean the service `{alike[0]}`?")
    remedy = failure.paste(f"prepare.units = {as_toml([*failure.case.prepare.units, *missing])}")
    return Slip(f"The test node has no service {', '.join(missing)}. If your real nodes have it beforehand, {remedy}")
