"""A shell script that is named on the command line or by a case. Any other belongs to the bundle that refers to it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from hookcheck.hookspecs import Claim, Format, Search
from hookcheck.loading.plans import applied
from hookcheck.loading.scripts import is_script, script_hook
from hookcheck.model.bundle import Bundle
from hookcheck.model.traits import Traits
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError

if TYPE_CHECKING:
    from hookcheck.harness.platform import Platform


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


def _platform(bundle: Bundle, project: Project) -> "Platform":
    from hookcheck.formats.shell.platform import PlainScript  # Lint runs no platform.

    return PlainScript(bundle, project)


FORMAT = Format("shell", find, load, 90, _platform, traits=Traits(is_general=True))
