from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck.formats.helmsman.invocation import spec_entries
from hookcheck.formats.helmsman.recognition import YAML
from hookcheck.formats.helmsman.values import PathLookup
from hookcheck_rules.helmsman.dsf import deployment_of, readings

_FAULTS = {
    PathLookup.SHADOWED: "runs the script under the working directory, not the one by the DSF",
    PathLookup.BESIDE_DSF: "is looked up from the working directory, not beside the DSF as the guide says",
    PathLookup.ABOVE_DSF: "is not beside the DSF, so it is found from one working directory only",
}


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for dsf in readings(inspection):
        for hook, lookup in dsf.lookups:
            yield Problem("working-directory-path", f"`{hook.written}` {_FAULTS[lookup]}", hook.span)
    invocation = deployment_of(inspection).invocation
    for written, found in spec_entries(invocation, inspection.project.files):
        if found and written.lower().endswith(YAML) and not invocation.reaches(written, found):
            message = f"`{written}` is looked up from the working directory, not from the spec file"
            yield Problem("working-directory-path", message, written.span())
