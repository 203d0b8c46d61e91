"""The names of the hooks. They are directories, so a text has them only in a path or as a stage."""

import re
from collections.abc import Iterator

from hookcheck.formats.kubeadm.inventory import DEFAULT_ROOT
from hookcheck.formats.kubeadm.playbooks import playbooks_at
from hookcheck.formats.kubeadm.revisions import Revision
from hookcheck.model.completion import Completion, Cursor
from hookcheck.project import Project

_IN_PATH = re.compile(rf"{re.escape(DEFAULT_ROOT)}/[^/\s]+/(\w*)$")


def complete(cursor: Cursor, _: Project) -> Iterator[Completion]:
    if (path := _IN_PATH.search(cursor.before)) or cursor.names_stage:
        for stage in playbooks_at(Revision.CURRENT).stages:
            yield Completion(stage, "kubeadm hook", replaces=len(path[1]) if path else None)
