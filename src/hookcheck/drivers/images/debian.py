"""The Debian root file system, as a tar archive with ordinary user ids."""

import os
import platform
import tempfile
from pathlib import Path

from hookcheck.drivers.images import mirrors
from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.process import execute, find_program, last_lines, system_env
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.node import Progress

SUITE = "bookworm"
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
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
# Whatever ends hookcheck ends the whole build, and its mounts with it.
_CONFINED = ("setpriv", "--pdeathsig=KILL", "unshare", "--mount", "--uts", "--pid", "--mount-proc", "--kill-child")
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "no_proxy")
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
    require_tools()
    mirror = mirrors.debian_mirror(os.environ)
    progress(f"Building the node's Debian {SUITE} image. This happens once and takes a few minutes")

    def report(output: bytes) -> None:
        for marker, stage in _STAGES.items():
            if marker in output:
                progress(f"Debian {SUITE}: {stage}")

    proxies = {name: os.environ[name] for name in _PROXY_VARIABLES if name in os.environ}
    with tempfile.TemporaryDirectory(dir=into, ignore_cleanup_errors=True) as scratch:
        settings = Path(scratch, "apt.conf")
        settings.write_text(mirrors.apt_transport_settings())
        mmdebstrap = ["mmdebstrap", "--mode=root", f"--aptopt={settings}", *_OPTIONS]
        result = execute(
            [*cache.as_owner, *_CONFINED, *mmdebstrap, SUITE, into / "root.tar", "-"],
            stdin=f"deb [signed-by={KEYRING}] {mirror} {SUITE} main\n".encode(),
            env={**system_env(), **proxies, "TMPDIR": scratch},
            timeout=3600,
            on_stderr=report,
        )
    if result.code:
        detail = "It did not finish in an hour." if result.timed_out else last_lines(result.stderr, 15)
        raise RuntimeUnavailableError(
            mirrors.without_credentials(f"mmdebstrap could not build Debian {SUITE} from {mirror}:\n{detail}"),
            "Check the network and the free disk space, or set HOOKCHECK_DEBIAN_MIRROR to a mirror that answers.",
        )


def require_tools() -> None:
    present = {"mmdebstrap": bool(find_program("mmdebstrap")), "debian-archive-keyring": KEYRING.exists()}
    if missing := [package for package, found in present.items() if not found]:
        raise RuntimeUnavailableError(
            f"The node's image cannot be built without {' and '.join(missing)}.",
            f"On Debian or Ubuntu, run: sudo apt-get install {' '.join(missing)}",
        )
