"""The upstream revisions that differ for a plugin. Upstream has no release tags, so they go by commit."""

import re
from enum import IntEnum
from importlib import resources


class Revision(IntEnum):
    FIND = 1  # From f762a16: discovery follows links, and a name must end in its extension.
    FILETREE = 2  # From a9421e9: today's discovery.
    CURRENT = 3  # From 56ad6f4: the `early_*` hooks.


LAST_WITHOUT_EARLY_HOOKS = "02b2ad9"
_BRANCHES = ("main", "master", "head")


def revision_named(name: str | None) -> Revision | None:
    """None if `name` is not a commit that has plugins."""
    if name is None or name.lower() in _BRANCHES:
        return Revision.CURRENT
    if not re.fullmatch(r"[0-9a-f]{7,40}", name.lower()):
        return None
    for line in resources.files(__package__).joinpath("revisions.txt").read_text(encoding="utf-8").splitlines():
        revision, _, commits = line.partition(" ")
        if revision != "#" and name.lower()[:7] in commits.split():
            return Revision[revision]
    return None
