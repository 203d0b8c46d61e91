import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import takewhile

from hookcheck.api import (
    Activity,
    FileUse,
    Inspection,
    Problem,
    Resource,
    Severity,
    Verb,
    fill,
    is_known,
    nearest,
    replace_word_at,
    show,
)
from hookcheck_rules.repeats import once_each

# These leave files whose names lint does not know.
_MAKERS = frozenset({"tar", "unzip", "gunzip", "make", "cmake", "go", "cargo", "npm", "rsync", "scp", "openssl"})
_FETCHING = frozenset({"clone", "checkout", "submodule", "pull", "fetch", "venv", "--output-dir"})
_BUILD_FILES = ("Makefile", ".mk", "Jenkinsfile", "Dockerfile", ".gitlab-ci.yml", ".tf")
_WORKFLOWS = (".yml", ".yaml", ".sh")
_ONLY_READ = frozenset(
    {"kubectl", "oc", "helm", "chmod", "echo", "printf", "cat", "ls", "sh", "bash", "sudo", "timeout", "env"}
    | {"sed", "grep", "jq", "rm"}
)


def inspect(inspection: Inspection) -> Iterator[Problem]:
    return once_each(
        problem
        for activity in inspection.activities
        for use in activity.file_uses
        for problem in _problems(use, activity, inspection)
    )


def _problems(use: FileUse, activity: Activity, inspection: Inspection) -> Iterator[Problem]:
    files = inspection.project.files
    if not use.candidates or any(files.is_file(path) or files.is_dir(path) for path in use.candidates):
        return
    parts = {part for part in use.path.split("/") if is_known(part)} - {"", ".", ".."}
    is_rooted = use.path.startswith("/") or (len(use.candidates) == 1 and not is_known(use.path.partition("/")[0]))
    if is_rooted:  # The directories that exist say nothing about who makes the rest.
        lacking = takewhile(lambda path: not files.is_dir(path), (use.candidates[0], *use.candidates[0].parents))
        parts = {path.name for path in lacking} - {""}
    if (
        _is_optional(use, inspection)
        or _is_made(parts, use, activity, inspection, is_rooted=is_rooted)
        or _is_ignored(parts, use, inspection)
    ):
        return
    siblings = (child.name for path in use.candidates for child in files.children(path.parent))
    meant = nearest(use.candidates[0].name, siblings)
    name = use.written if is_known(use.written) and not use.written.startswith("/") else ""
    verb = "runs" if use.verb == "executes" else use.verb
    message = (
        f"this {verb} `{show(name or inspection.project.display(use.candidates[0]))}`, which is not in the project"
    )
    severity = Severity.ERROR if is_rooted and _is_surely_missing(use, inspection) else None
    problem = use.problem("missing-project-file", message, f"Did you mean `{meant}`?" if meant else "", severity)
    yield replace(problem, fixes=replace_word_at(use.span, files, use.candidates[0].name, meant))


def _is_surely_missing(use: FileUse, inspection: Inspection) -> bool:
    """Helmsman runs its hooks in the checkout, and no build or submodule seems to supply the file."""
    files, path = inspection.project.files, use.candidates[0]
    directories = [parent for parent in path.parents if files.is_dir(parent)]
    if inspection.bundle.format != "helmsman" or not directories or not files.children(directories[0]):
        return False
    root = directories[-1]
    builds = (*files.holding(path.name, root, _BUILD_FILES), *files.holding(path.name, root / ".github", _WORKFLOWS))
    return not builds


def _is_optional(use: FileUse, inspection: Inspection) -> bool:
    """The script has looked for the file or for its directory, or says that it can do without."""
    line = "".join(inspection.project.files.glance(use.span.path).split("\n")[use.span.line - 1 : use.span.line])
    if use.tolerated and re.search(r"\|\|\s*(true|:)(?![\w-])", line):
        return True
    tested = (posixpath.normpath(guard.path) for guard in use.guards if guard.path)
    return any(f"{posixpath.normpath(use.path)}/".startswith(f"{path}/") for path in tested)


def _is_made(parts: set[str], use: FileUse, own: Activity, inspection: Inspection, *, is_rooted: bool) -> bool:
    # What another hook unpacks or builds is unlikely to land among the project's own files.
    has_directory = is_rooted or "/" in posixpath.normpath(use.path)
    is_among_sources = has_directory and any(inspection.project.files.is_dir(path.parent) for path in use.candidates)
    for activity in inspection.activities:
        for effect in activity.effects:
            change = effect.change
            if change.resource is Resource.FILE and change.verb not in (Verb.CHANGE, Verb.DELETE, Verb.EDIT):
                last = posixpath.basename(change.name.rstrip("/"))
                if fill(last, "") and any(fnmatchcase(part, fill(last, "*")) for part in parts):
                    return True
        for command in activity.commands[: use.position] if activity is own else activity.commands:
            is_maker = command.name in _MAKERS or _FETCHING.intersection(command.args)
            if is_maker and (activity is own or not is_among_sources):
                return True
            named = (posixpath.basename(word.rstrip("/")) for word in command.args)
            if command.name not in _ONLY_READ and command.span != use.span and parts.intersection(named):
                return True
    return False


def _is_ignored(parts: set[str], use: FileUse, inspection: Inspection) -> bool:
    """What git ignores is generated, or is the deployer's own."""
    files = inspection.project.files
    lists = (path for parent in use.candidates[0].parents if files.is_file(path := parent / ".gitignore"))
    lines = (line.strip().rstrip("/") for path in lists for line in files.glance(path).splitlines())
    for line in lines:
        pattern = posixpath.basename(line.removesuffix("/**").removesuffix("/*"))
        if not line.startswith(("#", "!")) and any(fnmatchcase(part, pattern) for part in parts):
            return True
    return False
