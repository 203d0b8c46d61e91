import platform

import pytest

from hookcheck.drivers import host_packages
from hookcheck.drivers.host_packages import PODMAN, distribution, install_advice

APT = "Run: sudo apt-get install --no-remove"
RELEASES = {
    "debian 11": {"ID": "debian", "VERSION_CODENAME": "bullseye"},
    "debian 12": {"ID": "debian", "VERSION_CODENAME": "bookworm"},
    "ubuntu 22.04": {"ID": "ubuntu", "ID_LIKE": "debian", "VERSION_CODENAME": "jammy"},
    "ubuntu 24.04": {"ID": "ubuntu", "ID_LIKE": "debian", "VERSION_CODENAME": "noble"},
    "mint 21": {"ID": "linuxmint", "ID_LIKE": "ubuntu debian", "VERSION_CODENAME": "vera", "UBUNTU_CODENAME": "jammy"},
    "fedora": {"ID": "fedora", "VERSION_ID": "42"},
    "rocky 9": {"ID": "rocky", "ID_LIKE": "rhel centos fedora", "VERSION_ID": "9.4"},
    "rhel 10": {"ID": "rhel", "ID_LIKE": "centos fedora", "VERSION_ID": "10.0"},
    "amazon": {"ID": "amzn", "ID_LIKE": "fedora", "VERSION_ID": "2023"},
    "manjaro": {"ID": "manjaro", "ID_LIKE": "arch"},
    "leap": {"ID": "opensuse-leap", "ID_LIKE": "suse opensuse"},
    "alpine": {"ID": "alpine"},
    "nixos": {"ID": "nixos"},
}


@pytest.fixture
def on(monkeypatch, tmp_path):
    monkeypatch.setattr(host_packages, "_CONTAINERD_IO", tmp_path / "containerd.io.list")
    return lambda name: monkeypatch.setattr(platform, "freedesktop_os_release", lambda: RELEASES[name])


@pytest.mark.parametrize(
    ("release", "missing", "advice"),
    [
        ("debian 12", ["unshare", "nsenter", "newuidmap"], f"{APT} uidmap util-linux"),
        ("ubuntu 24.04", ["podman", "netavark"], f"{APT} netavark podman"),
        ("mint 21", ["netavark", "docker"], f"Install netavark from upstream or an extra repository. {APT} docker.io"),
        ("fedora", ["shellcheck", "mmdebstrap"], "Run: sudo dnf install ShellCheck mmdebstrap"),
        ("rocky 9", ["mmdebstrap"], "Install mmdebstrap from upstream or an extra repository."),
        ("manjaro", ["ssh"], "Run: sudo pacman -S --needed --noconfirm openssh"),
        ("leap", ["shellcheck"], "Run: sudo zypper install --no-force-resolution ShellCheck"),
        ("alpine", ["setpriv", "unshare"], "Run: sudo apk add setpriv util-linux-misc"),
        ("nixos", ["git", "tar"], "Install git, tar with this system's package manager."),
    ],
)
def test_advice_fits_the_release(on, release, missing, advice):
    on(release)
    assert install_advice(missing) == advice


@pytest.mark.parametrize("release", RELEASES)
def test_podman_is_offered_only_where_all_its_parts_are_packaged(on, release):
    on(release)
    lacking = ("debian 11", "ubuntu 22.04", "mint 21", "amazon", "nixos")
    assert distribution().has_podman == (release not in lacking)


def test_a_system_without_os_release_gets_no_command(monkeypatch):
    def absent():
        raise FileNotFoundError

    monkeypatch.setattr(platform, "freedesktop_os_release", absent)
    assert install_advice(["git"]) == "Install git with this system's package manager."


def test_runc_is_not_advised_beside_dockers_own(on, tmp_path):
    on("ubuntu 24.04")
    assert install_advice(PODMAN) == f"{APT} aardvark-dns iptables netavark podman runc"
    (tmp_path / "containerd.io.list").touch()
    assert install_advice(PODMAN).endswith(f"package again. {APT} aardvark-dns iptables netavark podman")
