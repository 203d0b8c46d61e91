"""Decides which entries of the cache are unused. The caller has the lock on `images`, so no new use begins.

A layer's parents need no rule: whoever asks for a layer has just asked for them.
"""

import shutil
import time
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from hookcheck.drivers.images.cache import entries
from hookcheck.drivers.images.uses import releases
from hookcheck.drivers.pruning import running

_DAY = 24 * 3600
_POOL = "pool-"


def find_unused(root: Path, standard: set[str], days: int, builds: ExitStack) -> dict[str, str]:
    """The reason, by the entry's name. No build starts until `builds` is closed."""
    images = root / "images"
    names = entries(images)
    is_building = running.is_building(images, builds) or running.is_starting_cluster(root)
    needed = standard | running.named_by_nodes_and_clusters(root, names)
    replaced, stale = set[str](), set[str]()
    oldest = time.time() - days * _DAY
    for release in releases(images):
        uses = release.last_uses()
        if release.is_running:
            needed.update(uses)
        elif release.is_installed:
            needed.update(name for name, when in uses.items() if when > oldest)
            stale.update(uses)
        else:
            replaced.update(uses)

    unused = {}
    for name in sorted(names - needed):
        if name in stale:
            unused[name] = f"not used for {days} day{'' if days == 1 else 's'} or more"
        elif is_building:  # It may be a build of the first release, which keeps no records.
            continue
        elif name in replaced:
            unused[name] = "the release that used it is no longer installed"
        elif not name.startswith(_POOL):
            unused[name] = "no use of it is recorded"
    if not is_building:
        unused |= _unused_pools(names, names - unused.keys())
    return unused


def _unused_pools(names: set[str], staying: set[str]) -> dict[str, str]:
    """A pool has a second link to each package of the repositories, which would keep those of a removed one."""
    loses_repository = any(name.startswith("repository-") for name in names - staying)
    pools = sorted(name for name in names if name.startswith(_POOL))
    unused = (pool for pool in pools if loses_repository or pool.removeprefix(_POOL) not in staying)
    return dict.fromkeys(unused, "it has packages of removed images")


def forget(images: Path, removed: Iterable[str]) -> None:
    for release in releases(images):
        for name in removed:
            release.forget(name)
        if not release.is_running and not (release.is_installed and release.last_uses()):
            shutil.rmtree(release.records)
