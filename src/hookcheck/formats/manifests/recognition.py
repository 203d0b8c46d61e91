"""Finds the directories with Argo CD hooks, and the other files with a workload that reaches its node."""

import re
from collections.abc import Iterator
from pathlib import Path

from hookcheck.effects.reach import reaches_node
from hookcheck.formats.manifests import argocd
from hookcheck.formats.manifests.application import files_of, home_of
from hookcheck.formats.manifests.reading import SUFFIXES, read, text_of
from hookcheck.hookspecs import Claim, Search
from hookcheck.kubernetes.needs import pod_needs
from hookcheck.kubernetes.objects import dig
from hookcheck.project import Project

# Each starts with a plain word, which makes the search fast. They keep most YAML, and the schemas in
# CustomResourceDefinitions, from being parsed.
_COLON = r"""["']?\s*+:\s*+(?:[&!]\S*+\s++)*+"""  # With any anchor and tag of the value.
_NO_SCHEMA = r"""(?!false\b|(?:\{\s*+)?"?(?:description|properties)"?:|(?:\{\s*+)?"?type"?: "?(?:boolean|object))"""
_REACH = [
    re.compile(word + _COLON + _NO_SCHEMA)
    for word in ("hostPID", "hostPath", "hostNetwork", "hostProcess", "privileged")
]
_WORKLOAD = re.compile(
    rf"""kind{_COLON}["']?(?:\*|Pod|(?:Cron)?Job|Deployment|(?:Daemon|Stateful|Replica)Set|ReplicationController)"""
)
_HOOK = re.compile(rf"argo[\w.-]{{0,40}}/(?i:[\w-]{{0,20}}(?:hoo?k|phase)[\w-]{{0,20}}){_COLON}")


def find(search: Search) -> Iterator[Claim]:
    project = search.project
    offered = {path for path in search.files if path.suffix in SUFFIXES}
    named = {path for path in offered & search.named if read(path, project).objects}
    # A named file is analysed with the bundle that it is a part of.
    offered.update(*(files_of(home, project) for home in {home_of(path, project) for path in named}))
    hooked = (path for path in offered if _has_hook(path, project))
    for home in sorted({home_of(path, project) for path in hooked}):
        owns = tuple(path for path in files_of(home, project) if path in offered)
        offered.difference_update(owns)
        yield Claim(home, owns, tuple(path for path in owns if path in search.named))
    searched = set(search.files)
    for path in sorted(path for path in offered if _has_workload(path, project)):
        parts = tuple(sorted(each for each in named if _holds_a_need(each, path, project)))
        if path in searched or parts:
            yield Claim(path, (path,), (path,) if path in search.named else parts)


def _has_hook(path: Path, project: Project) -> bool:
    text = text_of(path, project)
    is_likely = bool(_HOOK.search(text))
    if not (is_likely or (argocd.HELM_HOOK in text and argocd.PREFIX in text)) or _is_in_a_chart(path, project):
        return False
    reading = read(path, project)
    return is_likely if reading.problem else any(map(argocd.is_meant_as_hook, reading.objects))


def _has_workload(path: Path, project: Project) -> bool:
    text = text_of(path, project)
    if not _WORKLOAD.search(text) or not any(each.search(text) for each in _REACH) or _is_in_a_chart(path, project):
        return False
    reading = read(path, project)
    return bool(reading.problem) or any(map(reaches_node, reading.objects))


def _is_in_a_chart(path: Path, project: Project) -> bool:
    parts = (parent for parent in path.parents if parent.name in ("templates", "crds", "files"))
    return any(project.files.is_file(part.parent / "Chart.yaml") for part in parts)


def _holds_a_need(path: Path, workload: Path, project: Project) -> bool:
    if home_of(path, project) != home_of(workload, project):
        return False
    held = [(each.get("kind"), dig(each, "metadata", "name")) for each in read(path, project).objects]
    return any((need.kind, need.name) in held for each in read(workload, project).objects for need in pod_needs(each))
