"""Shows an image's files with the owners that they have in the node.

Without root, a node's ids are not one range on this machine, so a reader could not work them out from an offset.
"""

import os
from pathlib import Path, PosixPath

from hookcheck.drivers.sandbox.ids import IdRange

_UID, _GID = 4, 5


def seen_from_the_node(ids: IdRange) -> type[Path]:
    class ImagePath(PosixPath):
        def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
            status = super().stat(follow_symlinks=follow_symlinks)
            fields = list(status)
            fields[_UID], fields[_GID] = _inside(ids.uid_map, status.st_uid), _inside(ids.gid_map, status.st_gid)
            named = {name: getattr(status, name) for name in dir(status) if name.endswith(("time", "_ns", "blocks"))}
            return os.stat_result(fields, named)

        def lstat(self) -> os.stat_result:
            return self.stat(follow_symlinks=False)

    return ImagePath


def _inside(id_map: str, outside: int) -> int:
    ranges = (map(int, line.split()) for line in id_map.splitlines())
    return next((first + outside - start for first, start, count in ranges if 0 <= outside - start < count), outside)
