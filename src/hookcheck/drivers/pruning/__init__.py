"""Removes the cached images that no release in use needs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from hookcheck.drivers.images.cache import Cache, entries
from hookcheck.drivers.locks import locked
from hookcheck.drivers.process import execute, last_lines, system_env
from hookcheck.drivers.pruning import docker
from hookcheck.drivers.pruning.standard import standard_images
from hookcheck.drivers.pruning.unused import find_unused, forget
from hookcheck.drivers.sandbox.host import choose_ids
from hookcheck.model.errors import RuntimeUnavailableError


def prune(cache: Cache, environ: Mapping[str, str], *, days: int, dry_run: bool) -> Iterator[str]:
    """One sentence for each image, and one for the sum. An image that was last used `days` ago is not needed."""
    images = cache.root / "images"
    try:
        standard = standard_images(cache)
        unused: dict[str, str] = {}
        sizes: dict[str, int] = {}
        if entries(images):
            unused, sizes = _take(_with_rights(cache), standard, days, dry_run=dry_run)
        staying = entries(images) - unused.keys()
    except OSError as error:
        raise RuntimeUnavailableError(f"Cannot clean {images}: {error}.", "Run this as the cache's owner.") from error
    removed, freed = ("Would remove", "Would free") if dry_run else ("Removed", "Freed")
    for name, reason in unused.items():
        yield f"{removed} the image {name} ({_amount(sizes[name])}): {reason}."
    yield from docker.prune(standard | staying, environ, dry_run=dry_run)
    if unused:
        yield f"{freed} {_amount(sum(sizes.values()))} in {images}. Images that stay: {len(staying)}."
    else:
        yield f"No unused image in {images}."


def _with_rights(cache: Cache) -> Cache:
    """Only a node's layers have files of other users, and a machine that cannot make those needs no rights."""
    if not any(cache.root.glob("images/*/root")):
        return cache
    return replace(cache, as_owner=choose_ids(Path("/proc"), Path("/etc")).as_owner)


def _take(cache: Cache, standard: set[str], days: int, *, dry_run: bool) -> tuple[dict[str, str], dict[str, int]]:
    """Why each image goes, and the bytes that it frees."""
    images = cache.root / "images"
    if dry_run:
        with locked(images), ExitStack() as builds:
            unused = find_unused(cache.root, standard, days, builds)
        return unused, _sizes(cache, [images / name for name in unused])
    # Runs wait only for the renaming. If the rest is cut short, it counts as an unfinished image.
    trash = images / ".unused.partial"
    with locked(trash.with_suffix(".lock"), create=True):
        trash.mkdir(exist_ok=True)
        try:
            with locked(images), ExitStack() as builds:
                unused = find_unused(cache.root, standard, days, builds)
                for name in unused:
                    cache.discard(trash / name)
                    (images / name).rename(trash / name)
                forget(images, unused)
            sizes = _sizes(cache, [trash / name for name in unused])
        finally:
            cache.discard(trash)
        if trash.exists():
            raise RuntimeUnavailableError(f"Cannot remove all of {trash}.", "Remove it as root.")
    return unused, sizes


def _sizes(cache: Cache, going: Sequence[Path]) -> dict[str, int]:
    if not going:
        return {}
    # Repositories share their packages by hard links. du counts a file where it first sees it, so those that stay lead.
    staying = [path for path in cache.root.glob("images/repository-*") if path not in going]
    argv = [*cache.as_owner, "du", "--summarize", "--one-file-system", "--block-size=1", "--null", "--"]
    result = execute([*argv, *staying, *going], timeout=900, env=system_env())
    records = (record.partition("\t") for record in result.stdout.decode(errors="replace").split("\0"))
    sizes = {Path(path).name: int(size) for size, _, path in records if path}
    if missing := [path.name for path in going if path.name not in sizes]:
        raise RuntimeUnavailableError(
            f"Cannot measure {missing[0]}:\n{last_lines(result.stderr, 3)}", "Run this again."
        )
    return {path.name: sizes[path.name] for path in going}


def _amount(size: int) -> str:
    if size >= 10**9:
        return f"{size / 10**9:.1f} GB"
    return f"{size / 10**6:.0f} MB" if size >= 10**6 else f"{size / 10**3:.0f} kB"
