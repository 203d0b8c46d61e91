"""Which of the system's packages are missing for a purpose."""

import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass, field

from hookcheck.drivers.host_packages import PODMAN, PODMAN_HELPERS, distribution, install_advice, os_release
from hookcheck.drivers.process import SYSTEM_PATH
from preparation.steps import AS_ROOT, SetupError

_SEARCHED = ":".join([SYSTEM_PATH, *PODMAN_HELPERS])


@dataclass
class Needs:
    programs: list[str] = field(default_factory=list)  # Missing, and known to `host_packages`.
    browser: bool = False
    gaps: list[str] = field(default_factory=list)  # What this release cannot supply, and what will fail without it.

    def add_node(self) -> None:
        self.programs += _missing("mmdebstrap", "nsenter", "unshare", "setpriv", "tar")

    def add_podman(self) -> None:
        missing, known = _missing(*PODMAN), distribution()
        if not known.command or all(program in known.packages for program in missing):
            self.programs += missing
        else:
            system = os_release().get("PRETTY_NAME", "This system")
            self.gaps.append(
                f"{system} does not package all that a cluster on Podman needs: "
                "Podman 4 or later, netavark, aardvark-dns and runc.\n"
                "The project's cluster tests fail without them. Runs can use Docker, and the sandbox needs neither."
            )

    def add_test_programs(self) -> None:
        self.programs += _missing("git", "nvim", "shellcheck")
        if not _missing("google-chrome"):
            return
        if _chromium_is_a_snap():
            self.gaps.append(
                "Ubuntu's Chromium is a snap, which cannot read the tests' files.\n"
                "The test of the HTML report will fail without Google Chrome."
            )
        elif _missing("chromium") and _missing("apt-get"):
            self.gaps.append("The test of the HTML report will fail without Chromium or Google Chrome.")
        else:
            self.browser = bool(_missing("chromium"))

    def apt_packages(self) -> list[str]:
        """On other systems nothing is installed for the user, who is told what to run."""
        known = distribution()
        uses_apt = "apt-get" in (known.command or "").split()
        if self.programs and not uses_apt:
            raise SetupError(f"Missing: {', '.join(self.programs)}.\n{install_advice(self.programs)}")
        names = {known.packages[program] for program in self.programs}
        return sorted(names | {"chromium"} if self.browser else names)


def docker_works() -> bool:
    """For root, who runs the tests."""
    with suppress(subprocess.TimeoutExpired):
        return not subprocess.run([AS_ROOT, "docker", "info"], capture_output=True, timeout=30, check=False).returncode
    return False


def _missing(*programs: str) -> list[str]:
    return [program for program in programs if not shutil.which(program, path=_SEARCHED)]


def _chromium_is_a_snap() -> bool:
    release = os_release()
    family = [release.get("ID"), *release.get("ID_LIKE", "").split()]
    return "ubuntu" in family and "linuxmint" not in family
