"""What a Kubernetes node has and a bare Debian lacks: packages, accounts, files, and stand-ins for programs."""

import platform
from pathlib import Path

from hookcheck.drivers.images.steps import build_step
from hookcheck.model.node import Node
from hookcheck.model.stand_in import USE_LOG, marking

_HERE = Path(__file__).parent
_PROGRAMS = "/usr/libexec/hookcheck/programs"
_MIRROR_REMEDY = "Check that apt works on this machine, or set HOOKCHECK_DEBIAN_MIRROR to a mirror that answers."


def server_recipe() -> str:
    return _read("server.sh")


def install_server(node: Node) -> None:
    """Real packages, so the node must reach the mirror."""
    build_step(node, "install a server's packages", ["sh", "-euc", server_recipe()], remedy=_MIRROR_REMEDY)


def recipe(*, is_own_image: bool) -> object:
    # The files in /boot are named after the running kernel, which is the host's.
    return [_programs(), _scripts(is_own_image), platform.release()]


def install(node: Node, *, is_own_image: bool) -> None:
    write = ["sh", "-ec", 'mkdir -p "${0%/*}"; cat > "$0"; chmod 755 "$0"']
    for name, text in _programs().items():
        build_step(node, f"add the stand-in {name}", [*write, f"{_PROGRAMS}/{name}"], text.encode())
    for name, text in _scripts(is_own_image).items():
        build_step(node, f"run {name}", ["sh", "-euc", text])


def _programs() -> dict[str, str]:
    programs = {path.name: _read(f"programs/{path.name}") for path in sorted(_HERE.glob("programs/*.??"))}
    programs["common.sh"] += f"\nUSE_LOG={USE_LOG}\nused() {{ {marking('$1')}; }}\n"
    return programs


def _scripts(is_own_image: bool) -> dict[str, str]:
    names = ["runtime.sh", "daemons.sh", *([] if is_own_image else ["ubuntu.sh"])]
    return {name: _read(name) for name in names}


def _read(name: str) -> str:
    return (_HERE / name).read_text(encoding="utf-8")
