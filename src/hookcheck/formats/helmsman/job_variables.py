"""The variables that a CI job fails to set. There, no deployer can add one."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from hookcheck.formats.helmsman.environment import CIPHERTEXTS, read_environment
from hookcheck.formats.helmsman.invocation import HelmsmanCommand, members_of
from hookcheck.formats.helmsman.substitution import DsfSubstitution, UnsetVariable
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.source import Hop
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files, normal

_OF_THE_RUNNER = re.compile(
    r"CI|HOME|PATH|(?:OLD)?PWD|USER|LOGNAME|SHELL|SHLVL|LANG|TERM|TMPDIR|CONDA|DEBIAN_FRONTEND|ACCEPT_EULA|Image\w+"
    r"|(?:GITHUB|RUNNER|ACTIONS|XDG|LC|JAVA|ANDROID|DOTNET|HOMEBREW|GOROOT|PIPX|AGENT)_\w+|MAKE\w+"
)


def unset_in_jobs(invocation: HelmsmanCommand, files: Files, told: Iterable[Problem]) -> Iterator[Problem]:
    """Those that are not `told` already: one that lint takes for a directory, or that another command line sets."""
    seen = {each.variable for each in told if isinstance(each, UnsetVariable)} - invocation.provided
    for job in (each for each in invocation.jobs if each.checks_variables and not _has_ciphertext(invocation, files)):
        found: list[Problem] = []
        environment = read_environment(invocation, dict.fromkeys(job.variables, "set"), files, [])
        for path in sorted(members_of(invocation, files) - {invocation.spec}):
            with suppress(ParseError):  # The merge reports it.
                DsfSubstitution(environment, None, True, found).apply(files.text(path))
        for each in found:
            if not isinstance(each, UnsetVariable) or each.variable in seen:
                continue
            if each.is_fatal and not _OF_THE_RUNNER.fullmatch(each.variable):
                seen.add(each.variable)
                message = f"the workflow {job.workflow.name} does not set `${each.variable}`, so Helmsman stops"
                via = (Hop(job.span, "Helmsman is run here"),)
                yield Problem("unset-variable", message, each.span, via, "Set it in the job's `env`.", Severity.WARNING)


def given_to_hooks(invocation: HelmsmanCommand, files: Files) -> frozenset[str] | None:
    """All that a hook may inherit, apart from a shell's usual ones. None if no job shows that."""
    if not any(job.deploys_all for job in invocation.jobs) or _has_ciphertext(invocation, files):
        return None
    from_files = read_environment(invocation, {}, files, []).variables
    return invocation.provided.union(from_files, *(job.variables for job in invocation.jobs))


def _has_ciphertext(invocation: HelmsmanCommand, files: Files) -> bool:
    paths = (invocation.directory / name for name in (".env", *invocation.values("e")))
    return any(files.is_file(path) and files.glance(path).startswith(CIPHERTEXTS) for path in map(normal, paths))
