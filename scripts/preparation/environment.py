"""The virtual environment in .venv."""

import subprocess
import sys
from pathlib import Path

from preparation.display import Display
from preparation.steps import run

# Each holds the requirements that it was installed from.
_FULL, _BARE = "installed", "installed-without-tools"


def install(checkout: Path, display: Display, *, for_development: bool) -> None:
    venv, python = checkout / ".venv", checkout / ".venv/bin/python"
    requirements = b"".join((checkout / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    what = "hookcheck and the development tools" if for_development else "hookcheck"
    enough = [venv / _FULL] if for_development else [venv / _FULL, venv / _BARE]
    is_sound = Path(sys.prefix).resolve() == venv.resolve()  # scripts/setup runs a sound one's own Python.
    if is_sound and any(stamp.exists() and stamp.read_bytes() == requirements for stamp in enough):
        return
    for name in (_FULL, _BARE):
        (venv / name).unlink(missing_ok=True)
    with display.line() as show:
        if not is_sound:
            show("Making .venv")
            run("make .venv", [sys.executable, "-m", "venv", venv])
        show(f"Installing {what}")
        options = [
            "--quiet",
            "--disable-pip-version-check",
            "--no-compile",
            "--constraint",
            checkout / "constraints.txt",
        ]
        target = f"{checkout}[dev]" if for_development else checkout
        run(f"install {what}", [python, "-m", "pip", "install", *options, "--editable", target])
        # Under sudo, Python keeps no bytecode. The client for Kubernetes is most of the work, and few demos import it.
        selection = ["-j0"] if for_development else ["-x", "/site-packages/kubernetes/"]
        # As with pip, a file that does not compile is no error.
        subprocess.run([python, "-m", "compileall", "-qq", *selection, venv / "lib"], capture_output=True, check=False)
    (venv / (_FULL if for_development else _BARE)).write_bytes(requirements)
    display.done(f"Installed {what} into .venv")
