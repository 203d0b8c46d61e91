"""Which keys vouch for Debian's release, and whether a mirror's copy of it passes. apt does the judging."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from hookcheck.drivers.images import mirrors
from hookcheck.drivers.process import execute, last_lines, system_env
from hookcheck.model.errors import RuntimeUnavailableError

SUITE = "bookworm"
# A host's own copy can be older than the suite, as Ubuntu 22.04's is, or absent.
SHIPPED_KEYS = Path(__file__).with_name("debian_keys")
HOST_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_PUBLIC_KEY_PACKETS = (b"\x98", b"\x99", b"\xc6")
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "no_proxy")

_OTHER_MIRROR = "set HOOKCHECK_DEBIAN_MIRROR to another Debian mirror"
# What apt says, through gpgv or sqv; what that means; and the remedy. The first that matches holds.
_FAULTS = (
    (
        r"BADSIG|Message has been manipulated",
        "has a bad signature",
        f"It was changed after it was signed, so do not trust that mirror: {_OTHER_MIRROR}.",
    ),
    (
        r"NO_PUBKEY|EXPKEYSIG|REVKEYSIG|Missing key",
        "is signed by no valid key that hookcheck or this machine knows as Debian's",
        "If Debian has changed its keys, upgrade hookcheck or the package debian-archive-keyring. "
        f"A mirror that signs with a key of its own is refused: {_OTHER_MIRROR}.",
    ),
    (
        r"is not valid yet|is expired|Not live until",
        "is not valid at this machine's time",
        f"Set this machine's clock right. If it is right, the mirror is stale: {_OTHER_MIRROR}.",
    ),
    (
        r"NOSPLIT|NODATA",
        "is not a signed release",
        f"A proxy or a login page may have answered in the mirror's place. Get past it, or {_OTHER_MIRROR}.",
    ),
    (r"  40[137] ", "needs a login", f"Put the login in /etc/apt/auth.conf.d or in the address, or {_OTHER_MIRROR}."),
    (
        r"is not signed|GPG error|signature verification",
        "has no valid signature",
        f"Only a release that Debian signed is used: {_OTHER_MIRROR}.",
    ),
    (
        r"  404 |Conflicting distribution",
        "is not there",
        f"Ubuntu's mirrors and partial ones lack it: {_OTHER_MIRROR}.",
    ),
    (
        r"Certificate verification failed|certificate verify failed",
        "comes with a TLS certificate that this machine does not trust",
        f"Add its authority to this machine's certificates, or {_OTHER_MIRROR}.",
    ),
)
_UNREACHABLE = ("could not be fetched", f"Check the network and http_proxy, or {_OTHER_MIRROR}.")


@contextmanager
def source_line(mirror: str) -> Iterator[str]:
    """apt's entry for the suite, with the keys that may sign it."""
    keys = [file.read_bytes() for file in sorted(SHIPPED_KEYS.glob("*.gpg"))]
    with suppress(OSError):  # The host's may hold a key that is newer than hookcheck.
        if (own := HOST_KEYRING.read_bytes()).startswith(_PUBLIC_KEY_PACKETS):
            keys.append(own)
    # Not in the cache or under TMPDIR: apt splits the path at a space or a comma.
    with tempfile.NamedTemporaryFile(prefix="hookcheck-keys-", suffix=".gpg", dir="/tmp") as keyring:
        keyring.write(b"".join(keys))
        keyring.flush()
        os.fchmod(keyring.fileno(), 0o644)
        yield f"deb [signed-by={keyring.name}] {mirror} {SUITE} main\n"


def apt_environment(scratch: Path) -> Mapping[str, str]:
    proxies = {name: os.environ[name] for name in _PROXY_VARIABLES if name in os.environ}
    return {**system_env(), **proxies, "TMPDIR": str(scratch)}


def verified_release(mirror: str, *, patience: int = 30) -> bytes:
    """The mirror's signed release file, checked as in a build. `patience` is in seconds, for each answer."""
    with tempfile.TemporaryDirectory(prefix="hookcheck-apt-") as name, source_line(mirror) as source:
        root = Path(name)
        for directory in ("etc/apt/apt.conf.d", "etc/apt/sources.list.d", "var/lib/apt/lists/partial", "var/cache/apt"):
            (root / directory).mkdir(parents=True)
        (root / "etc/apt/sources.list").write_text(source)
        settings = {
            "Dir": root,  # So none of this machine's sources, lists or hooks is touched.
            "Dir::State::status": os.devnull,
            "APT::Sandbox::User": "root",  # apt's own account cannot enter `root`.
            "APT::Update::Error-Mode": "any",
            "Acquire::IndexTargets::deb::Packages::DefaultEnabled": "false",
            "Acquire::Languages": "none",
            "Acquire::Retries": 0,
            "Acquire::http::Timeout": patience,
            "Acquire::https::Timeout": patience,
        }
        lines = "".join(f'{key} "{value}";\n' for key, value in settings.items())
        (root / "apt.conf").write_text(mirrors.apt_transport_settings() + lines)
        environment = {**apt_environment(root), "APT_CONFIG": str(root / "apt.conf")}
        result = execute(["apt-get", "update", "-q"], timeout=patience + 30, env=environment)
        said = (result.stdout + result.stderr).decode(errors="replace")
        releases = sorted(root.glob("var/lib/apt/lists/*Release"))
        if releases and not result.code and "Conflicting distribution" not in said:
            return releases[0].read_bytes()
    fault, remedy = next((each[1:] for each in _FAULTS if re.search(each[0], said)), _UNREACHABLE)
    detail = f"No answer came in {patience + 30} s." if result.timed_out else _complaint(said)
    raise RuntimeUnavailableError(
        mirrors.without_credentials(f"Debian {SUITE}'s release at {mirror} {fault}:\n{detail}"), remedy
    )


def _complaint(said: str) -> str:
    """apt gives the cause indented, below the address that failed."""
    causes = [line.strip() for line in said.splitlines() if line.startswith("  ")]
    return "\n".join(dict.fromkeys(causes)) or last_lines(said.encode(), 2)
