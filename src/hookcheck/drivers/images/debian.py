"""The Debian root file system, as a tar archive with ordinary user ids."""

import os
import platform
import re
import tempfile
from pathlib import Path

from hookcheck.drivers.host_packages import install_advice
from hookcheck.drivers.images import mirrors
from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.images.debian_release import SUITE, apt_environment, source_line, verified_release
from hookcheck.drivers.process import execute, find_program, last_lines, system_env
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.node import Progress

_PACKAGES = (
    *("systemd", "systemd-sysv", "dbus", "udev", "cron", "logrotate", "sudo", "procps", "psmisc", "kmod", "acl"),
    *("iptables", "nftables", "ipset", "iproute2", "ethtool", "netbase", "inotify-tools"),
    *("util-linux", "e2fsprogs", "fdisk", "parted", "grub2-common"),
    *("ca-certificates", "curl", "openssl", "jq", "unzip", "xz-utils", "lsb-release", "tzdata"),
    *("python3", "python3-apt", "python3-yaml", "python3-jinja2", "python3-cryptography", "python3-packaging"),
    *("python3-jmespath", "python3-netaddr", "python3-distutils"),
)
_OPTIONS = (
    "--variant=minbase",
    f"--include={','.join(_PACKAGES)}",
    *(f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in ("man", "info", "locale")),
    # These files describe the machine that built the image, and can hold its credentials.
    '--customize-hook=cd "$1/etc" && rm -f apt/apt.conf.d/99mmdebstrap apt/sources.list.d/* resolv.conf hostname',
    f'--customize-hook=echo "deb {mirrors.PUBLIC_DEBIAN} {SUITE} main" > "$1/etc/apt/sources.list"',
    '--customize-hook=find "$1/var/lib/apt/lists" "$1/var/log" -type f -delete',
)
# dpkg need not wait for the disk after each file of a scratch directory. The image is the same, so this is no recipe.
_UNSYNCED = (
    '--setup-hook=mkdir -p "$1/etc/dpkg/dpkg.cfg.d" && echo force-unsafe-io > "$1/etc/dpkg/dpkg.cfg.d/unsynced"',
    '--customize-hook=rm "$1/etc/dpkg/dpkg.cfg.d/unsynced"',
)
# Whatever ends hookcheck ends the whole build, and its mounts with it.
_CONFINED = ("setpriv", "--pdeathsig=KILL", "unshare", "--mount", "--uts", "--pid", "--mount-proc", "--kill-child")
_OLDEST_MMDEBSTRAP = (0, 7, 5)
_ROOT_MODE_WITHOUT_ROOT = (0, 8, 6)  # Before, that mode cannot mount /sys in a user namespace. Ubuntu 22.04 has 0.8.4.
_STAGES = {
    b"I: downloading packages": "downloading packages",
    b"I: installing essential": "installing the base system",
    b"I: installing remaining": "installing systemd, Python and tools",
    b"I: creating tarball": "packing",
}


def archive(cache: Cache, progress: Progress) -> Path:
    recipe = [SUITE, platform.machine(), _OPTIONS]
    return cache.entry("debian", recipe, lambda into: _bootstrap(into, cache, progress), progress) / "root.tar"


def _bootstrap(into: Path, cache: Cache, progress: Progress) -> None:
    version = require_mmdebstrap()
    mode = "unshare" if cache.as_owner and version < _ROOT_MODE_WITHOUT_ROOT else "root"
    mirror = mirrors.debian_mirror(os.environ)
    progress(f"Building the node's Debian {SUITE} image. This happens once")

    def report(output: bytes) -> None:
        for marker, stage in _STAGES.items():
            if marker in output:
                progress(f"Debian {SUITE}: {stage}")

    with tempfile.TemporaryDirectory(dir=into, ignore_cleanup_errors=True) as scratch, source_line(mirror) as source:
        settings = Path(scratch, "apt.conf")
        settings.write_text(mirrors.apt_transport_settings())
        mmdebstrap = ["mmdebstrap", f"--mode={mode}", f"--aptopt={settings}", *_no_host_keys(Path(scratch)), *_OPTIONS]
        result = execute(
            [*cache.as_owner, *_CONFINED, *mmdebstrap, *_UNSYNCED, SUITE, into / "root.tar", "-"],
            stdin=source.encode(),
            env=apt_environment(Path(scratch)),
            timeout=3600,
            on_stderr=report,
        )
    if result.code:
        verified_release(mirror)  # Says so if the keys or the mirror are at fault.
        detail = "It did not finish in an hour." if result.timed_out else last_lines(result.stderr, 15)
        raise RuntimeUnavailableError(
            mirrors.without_credentials(f"mmdebstrap could not build Debian {SUITE} from {mirror}:\n{detail}"),
            "The mirror's release is sound. Check the free disk space and run again, "
            "or set HOOKCHECK_DEBIAN_MIRROR to another mirror.",
        )


def _no_host_keys(scratch: Path) -> list[str]:
    """mmdebstrap would read every key that this machine's apt trusts, and old versions stop at one that gpg refuses."""
    (scratch / "no-keys").mkdir()
    (scratch / "no-keys.gpg").touch()
    return [f"--keyring={scratch / name}" for name in ("no-keys", "no-keys.gpg")]


def require_mmdebstrap() -> tuple[int, ...]:
    """Returns its version."""
    if not find_program("mmdebstrap"):
        raise RuntimeUnavailableError(
            "The node's image cannot be built without mmdebstrap.", install_advice(["mmdebstrap"])
        )
    result = execute(["env", "mmdebstrap", "--version"], timeout=60, env=system_env())
    if result.code or not (found := re.search(r"\d+(\.\d+)+", result.stdout.decode(errors="replace"))):
        raise RuntimeUnavailableError(f"mmdebstrap does not run:\n{last_lines(result.stderr, 3)}", "Install it again.")
    if (version := tuple(map(int, found[0].split(".")))) < _OLDEST_MMDEBSTRAP:
        raise RuntimeUnavailableError(
            f"The node's image needs mmdebstrap {'.'.join(map(str, _OLDEST_MMDEBSTRAP))} or later, not {found[0]}.",
            "Debian 11 and Ubuntu 22.04 are the oldest releases that have one.",
        )
    return version


def require_confinement(cache: Cache) -> None:
    """Runs `true` as mmdebstrap would be run."""
    result = execute([*cache.as_owner, *_CONFINED, "true"], timeout=60, env=system_env())
    if result.code:
        raise RuntimeUnavailableError(
            f"setpriv and unshare cannot confine the image's build:\n{last_lines(result.stderr, 3)}",
            "They must be those of util-linux 2.33 or later. A container must be started with --privileged.",
        )
