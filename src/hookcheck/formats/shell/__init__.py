"""A shell script that is named on the command line or by a case. Any other belongs to the bundle that refers to it."""

from collections.abc import Iterator

from hookcheck.hookspecs import Claim, Search
from hookcheck.loading.plans import applied
from hookcheck.loading.scripts import is_script, script_hook
from hookcheck.model.bundle import Bundle
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError


def find(search: Search) -> Iterator[Claim]:
    for path in search.files:
        if path in search.named and is_script(path, search.project.files):
            yield Claim(path, (path,), (path,))


def load(claim: Claim, project: Project) -> Bundle:
    try:
        hook = script_hook(claim.path, project.files)
    except ParseError as error:
        return Bundle(claim.path, "shell", problems=(error.as_problem(),))
    return Bundle(claim.path, "shell", (hook,), applied(hook))
