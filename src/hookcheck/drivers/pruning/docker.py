"""The node images that hookcheck has imported into Docker. Each is tagged with the name of its entry in the cache."""

import shutil
from collections.abc import Iterator, Mapping

from hookcheck.drivers.kind.base import LOCAL_REPOSITORY
from hookcheck.drivers.kind.docker_daemon import inspect_daemon
from hookcheck.drivers.process import execute, last_lines
from hookcheck.model.errors import RuntimeUnavailableError


def prune(needed: set[str], environ: Mapping[str, str], *, dry_run: bool) -> Iterator[str]:
    if not shutil.which("docker", path=environ.get("PATH")):
        return
    try:
        docker = inspect_daemon(environ).client  # It refuses a remote one, whose images are somebody else's.
    except RuntimeUnavailableError as refusal:
        yield f"Docker's images were not looked at. {refusal.cause}"
        return
    listing = execute([docker, "image", "ls", "--format={{.Tag}} {{.Size}}", LOCAL_REPOSITORY], timeout=60, env=environ)
    if listing.code:
        yield f"Docker did not list its images: {last_lines(listing.stderr, 1) or 'it took too long.'}"
        return
    sizes = dict(line.split(" ", 1) for line in listing.stdout.decode(errors="replace").splitlines())
    for tag in sorted(sizes.keys() - needed - {"<none>"}):
        image = f"{LOCAL_REPOSITORY}:{tag}"
        described = f"Docker's image {image} ({sizes[tag]})"
        users = execute([docker, "ps", "--all", "--quiet", f"--filter=ancestor={image}"], timeout=60, env=environ)
        if users.stdout.strip():
            yield f"Left {described}, which a container uses."
        elif dry_run:
            yield f"Would remove {described}."
        elif (removal := execute([docker, "image", "rm", image], timeout=300, env=environ)).code:
            yield f"Left {described}: {last_lines(removal.stderr, 1) or 'Docker took too long.'}"
        else:
            yield f"Removed {described}."
