"""What applying Kubernetes objects does, to the cluster and, through their Pods, to its nodes."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from hookcheck.effects.commands.kubectl import NODE_LABELS, submission
from hookcheck.effects.documents import documents_in
from hookcheck.effects.execution import Execution
from hookcheck.effects.modules.cluster import BY_MODULE
from hookcheck.effects.pods import run_pods
from hookcheck.effects.record import Record, Site
from hookcheck.effects.remarks import Said, of_object, of_placeholder, source_at, when_pruned
from hookcheck.effects.shell.result import NO_STREAMS, Result, Streams
from hookcheck.kubernetes.objects import Object, dig, objects_in, position
from hookcheck.kubernetes.readers import KUBECTL
from hookcheck.model.bundle import Manifest
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.grammar import Command
from hookcheck.model.holes import fill, show
from hookcheck.model.source import located
from hookcheck.syntax.yaml import load_all


def apply_manifest(manifest: Manifest, record: Record, site: Site) -> None:
    """Records what the objects do. Validating them is left to the format that loaded the manifest."""
    if manifest.text is None:
        record.unseen(f"the manifest `{show(manifest.location)}`, which is not in the project", site)
        return
    documents = load_all(manifest.text) if manifest.objects is None else manifest.objects
    inside = site.through(f"applies {show(manifest.location)}")
    for document in objects_in(documents):
        at = inside._replace(span=position(document, (), site.span))
        record.reached.add(at.span)
        name = f"{str(document.get('kind')).lower()}/{dig(document, 'metadata', 'name') or ''}"
        record.add(Change(Verb.CHANGE, Resource.OBJECT, name), at)
        if document.get("kind") == "Node" and dig(document, "metadata", "labels"):
            record.add(NODE_LABELS, at._replace(span=position(document, ("metadata", "labels"), at.span)))
        run_pods(document, record, site, (*manifest.beside, *documents))


class ClusterExecution(Execution):
    """Also validates the objects that are handed to kubectl, and follows their Pods."""

    def command(self, argv: Sequence[str], site: Site, streams: Streams = NO_STREAMS) -> Result:
        result = super().command(argv, site, streams)
        if streams.stdin and (sent := submission(Command(posixpath.basename(argv[0]), tuple(argv[1:]), streams.stdin))):
            documents = documents_in(located(streams.stdin, site.span))
            if documents is None:  # What is not known in the text may well be what makes it valid.
                self.record.unseen("the objects that are handed to kubectl", site)
                return result
            for document in objects_in(documents):
                if sent.validated:
                    self._validate(document, sent.partial, site, argv)
                run_pods(document, self.record, site, documents)
        return result

    def _validate(self, document: Object, partial: bool, site: Site, argv: Sequence[str]) -> None:
        record, is_strict = self.record, _is_strict(argv)
        reader = None if BY_MODULE in argv else KUBECTL  # Ansible's modules parse with PyYAML.
        if record.validator.is_valid(document, partial=partial, fallback=site.span, is_as_parsed=True, reader=reader):
            return
        faults = record.validator.faults(document, partial=partial, fallback=site.span, reader=reader)
        # A file that the hook edits first, as with `sed -i`, holds placeholders.
        edited = [each.change.name for each in record.effects if each.change.verb is Verb.EDIT]
        remarks = []
        for fault, problem in faults:
            if any(fnmatchcase(problem.span.path.name, fill(posixpath.basename(name), "*")) for name in edited):
                continue
            via = site.via if problem.span == site.span else site.through("hands it to kubectl").via
            problem = replace(problem, via=via, stage=record.stage)
            if not is_strict:
                problem = when_pruned(document, fault, problem)
            is_unfilled = fault.has_gap and "{{" in source_at(problem.span, record.files)[1]
            remarks.append(of_placeholder(fault, problem) if is_unfilled else of_object(fault, problem))
        record.problems += record.lasting(Said).news(remarks, record)


def _is_strict(argv: Sequence[str]) -> bool:
    """Unless it is told otherwise, OpenShift's `oc` lets the server drop an unknown field."""
    if posixpath.basename(argv[0]) == "oc":
        return any(word.startswith("--validate") for word in argv)
    return BY_MODULE not in argv
