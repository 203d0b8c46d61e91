"""Slips between a batch mapping and the batch configs."""

from hookcheck.api import nearest
from hookcheck.formats.openfuyao.lookup import Batches


def without_config(batches: Batches) -> dict[str, str | None]:
    """Each mapped batch that has no config, with the unmapped one that it most likely means."""
    unmapped = batches.configs.keys() - batches.members.keys()
    found = {}
    for batch in batches.members:
        if batch not in batches.configs:
            found[batch] = nearest(batch, sorted(unmapped))
            unmapped -= {found[batch]}
    return found
