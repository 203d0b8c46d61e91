"""Claims each environment that has a file among those that are offered."""

from collections.abc import Iterator
from pathlib import Path

from hookcheck.formats.helmsman.invocation import DsfClaim, HelmsmanCommand, Origin, members_of
from hookcheck.formats.helmsman.recognition import is_dsf, is_fragment, is_spec, mentioning, text_of
from hookcheck.hookspecs import Claim, Search
from hookcheck.model.bundle import Variant
from hookcheck.syntax.files import Files, repository_of


def find(search: Search) -> Iterator[Claim]:
    project, files = search.project, search.project.files
    offered = {*search.files, *mentioning(sorted(search.named), files)}
    shaped = sorted(path for path in offered if is_dsf(path, files) or is_fragment(path, files) or is_spec(path, files))
    seeds = [*project.config.declared("helmsman"), *shaped]
    if not seeds:
        return
    from hookcheck.formats.helmsman.survey import Survey  # Most trees have no DSF.

    tops = {path: _top_of(path, files) for path in seeds}
    claimed = set()
    for top in dict.fromkeys(tops.values()):
        survey = Survey(top, (path for path in seeds if tops[path] == top), project)
        for path, commands in survey.environments().items():
            for command in commands:
                if offered & members_of(command, files) and (path, command) not in claimed:
                    claimed.add((path, command))
                    yield _claim(path, command, search, has_siblings=len(commands) > 1)


def _top_of(path: Path, files: Files) -> Path:
    """Its repository, or else as much of the tree around it as lint may read."""
    if not (readable := [each for each in path.parents if files.is_dir(each)]):
        return path.parent
    repository = repository_of(readable[0])
    return repository if repository in readable else readable[-1]


def _claim(path: Path, command: HelmsmanCommand, search: Search, *, has_siblings: bool) -> DsfClaim:
    files = search.project.files
    members = members_of(command, files)
    texts = [] if command.origin is Origin.DECLARED or command.spec else [text_of(each, files) for each in members]
    named = tuple(sorted(each for each in search.named if each in members or any(each.name in text for text in texts)))
    merged = command.files or tuple(sorted(members - {path}))
    variant = Variant(command.name, merged[1:] if merged[:1] == (path,) else merged, has_siblings)
    owns = tuple(sorted({*members, *named, *command.missing}))
    return DsfClaim(path, owns, named, variant=variant, invocation=command)
