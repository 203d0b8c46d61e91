from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, Span
from hookcheck.formats.kubeadm.revisions import revision_named
from hookcheck.formats.kubeadm.settings import REVISION


def inspect(inspection: Inspection) -> Iterator[Problem]:
    root, project = inspection.bundle.path, inspection.project
    declaration = project.config.declared("kubeadm").get(root)
    name = REVISION.of(declaration)
    if not revision_named(name):
        message = f"`{name}` is not a known commit of ansible-kubeadm with plugins, so the newest revision is assumed"
        text = project.files.text(project.config.file) if project.config.file else None
        yield Problem("unknown-revision", message, text.span(text.find(str(name))) if text else Span(root))
