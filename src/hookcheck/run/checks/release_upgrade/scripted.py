"""Adds to a release the manifests that its hook scripts hand to `kubectl apply`."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from hookcheck.effects.analyser import Analyser, Analysis
from hookcheck.effects.commands.kubectl import SYNTAX
from hookcheck.harness.releases import Contents
from hookcheck.kubernetes.objects import Object, written_objects
from hookcheck.lint.judging import analyser_for
from hookcheck.model.bundle import Hook
from hookcheck.model.effect import Verb
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files


def with_scripted(releases: Mapping[str, Contents], project: Project, plugins: Plugins) -> dict[str, Contents]:
    analyser = analyser_for(project, plugins)
    return {key: _completed(each, analyser, project.files) for key, each in releases.items()}


def _completed(contents: Contents, analyser: Analyser, files: Files) -> Contents:
    def applied(hooks: Iterable[Hook]) -> Iterator[Object]:
        return (each for hook in hooks for each in _applied(analyser.analyse(hook), files))

    return replace(
        contents,
        at_install=(*contents.at_install, *applied(contents.install_programs)),
        at_upgrade=(*contents.at_upgrade, *applied(contents.upgrade_programs)),
    )


def _applied(analysis: Analysis, files: Files) -> Iterator[Object]:
    """Only files that are applied as they are, in a script that deletes nothing, and whatever it finds."""
    calls = [(each, SYNTAX.parse(each.args)) for each in analysis.commands if each.name == "kubectl"]
    if any(options.operand(0) in ("delete", "replace") for _, options in calls):
        return
    edited = {each.change.name for each in analysis.effects if each.change.verb is Verb.EDIT}
    for call, options in calls:
        if options.operand(0) != "apply" or options.has("--force", "--dry-run") or call.guards or call.tolerated:
            continue
        namespace = options.value("-n", "--namespace") or "default"
        for use in analysis.file_uses:
            is_own = use.span == call.span and use.written in options.values("-f", "--filename")
            if is_own and use.path not in edited and (path := files.first_file(use.candidates)):
                with suppress(ParseError):  # Lint reports it.
                    yield from (_in_namespace(each, namespace) for each in written_objects(files.documents(path)))


def _in_namespace(item: Object, namespace: str) -> Object:
    metadata = item.get("metadata")
    return {**item, "metadata": {"namespace": namespace, **metadata}} if isinstance(metadata, Mapping) else item
