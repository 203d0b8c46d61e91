"""The steps that give a node an offline package repository."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hookcheck.drivers.images import debian_release, mirrors
from hookcheck.drivers.images.steps import build_step, script
from hookcheck.model.node import Node
from hookcheck.model.packages import REPOSITORY, Demand
from hookcheck.model.stand_in import StandIn, marking

_MARK = "package-repository"
_REMEDY = (
    "What a bundle installs is fetched from the mirror once. "
    "Check that apt works on this machine, or set HOOKCHECK_DEBIAN_MIRROR to a mirror that answers."
)


def lists_recipe() -> str:
    return script("repository/lists.sh")


def fetch_lists(node: Node) -> None:
    argv = ["sh", "-euc", lists_recipe(), "lists", mirrors.PUBLIC_DEBIAN, debian_release.SUITE]
    build_step(node, "fetch the mirror's package lists", argv, remedy=_REMEDY)


def recipe() -> object:
    return [script(f"repository/{name}") for name in ("fetch.py", "method.sh", "verify.sh", "publish.sh")]


def fetch(node: Node, demand: Demand, release: str, base: Iterable[str], pooled: Iterable[str]) -> None:
    """`base` are the packages of the bare system. `pooled` are the sums of the files that need no download."""
    request = {
        "installed": demand.installed,
        "mentioned": demand.mentioned,
        "release": release,
        "base": list(base),
        "pooled": list(pooled),
    }
    build_step(node, "make the pool", ["mkdir", "-p", f"{REPOSITORY}/pool"])
    argv = ["python3", "-Bc", script("repository/fetch.py")]
    build_step(node, "fetch the bundle's packages", argv, json.dumps(request).encode(), remedy=_REMEDY)


def publish(node: Node) -> None:
    write = ["sh", "-ec", 'mkdir -p "${0%/*}"; cat > "$0"; chmod 755 "$0"']
    for name in ("method.sh", "verify.sh"):
        text = script(f"repository/{name}").replace("@MARK@", marking(_MARK))
        build_step(node, f"add {name}", [*write, f"{REPOSITORY}/{name}"], text.encode())
    build_step(node, "publish the packages", ["sh", "-euc", script("repository/publish.sh")])


def fetched(root: Path) -> list[str]:
    """The sums of the mirror's files that the layer at `root` offers."""
    return list(_manifest(root).get("fetched", ()))


def stand_ins(root: Path) -> list[StandIn]:
    packages = dict(_manifest(root).get("stand_ins", {}))
    return [
        StandIn("the package archive, an offline copy of Debian 12's with only what the bundle names", mark=_MARK),
        *(StandIn(phrase, subjects=[f"package:{name}"]) for name, phrase in packages.items()),
    ]


def _manifest(root: Path) -> dict[str, Any]:
    file = root / REPOSITORY.lstrip("/") / "manifest.json"
    return json.loads(file.read_bytes()) if file.exists() else {}
