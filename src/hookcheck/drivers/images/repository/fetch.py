"""Runs in a node that reaches only the mirror. It fetches packages with what they need, and writes their index.

The request is JSON on standard input. What came of each name goes to `manifest.json`.
"""

import difflib
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import apt_pkg  # type: ignore[import-not-found, unused-ignore]

HOME = Path("/usr/share/hookcheck/repository")
SETTINGS = Path("/etc/apt/apt.conf.d/00hookcheck-repository")
MOST_BYTES = 500 * 2**20
MOST_SUGGESTIONS = 10
RELATIONS = ("PreDepends", "Depends", "Recommends")
FLAVOUR = r"(generic|lowlatency|virtual|kvm|aws|azure|gcp|oracle|(cloud-|rt-)?(amd64|arm64))(-hwe-\d\d\.04(-edge)?)?"
KERNEL = rf"({re.escape(os.uname().release)}|[4-6]\.\d+\.\d+-\d+(-{FLAVOUR}|-common)?|{FLAVOUR})"
# Kernels, what only Ubuntu has, and what comes from Docker's and Kubernetes' repositories or would replace the runtime.
STOOD_IN = re.compile(
    rf"""(?x)
    linux-(image|image-unsigned|image-extra|headers|modules|modules-extra|tools|cloud-tools)-{KERNEL}
    | linux-{FLAVOUR} | linux-(cloud-)?tools-(common|host) | linux-firmware | linux-crashdump
    | ubuntu-(minimal|standard|server|keyring|cloud-keyring|advantage-tools|pro-client|drivers-common|fan)
    | ubuntu-release-upgrader-core | update-(notifier|notifier-common|manager-core) | landscape-(client|common)
    | apport | apport-symptoms | whoopsie | pollinate | motd-news-config | friendly-recovery | lxd-installer
    | language-pack-[a-z]{{2}}(-base)? | nvidia-(driver|dkms|utils|headless)-\d{{3}}(-server)?(-open)?
    | docker-[ce]e(-cli|-rootless-extras)? | docker-(buildx|compose|scan)-plugin | docker-(compose-v2|buildx)
    | docker\.io | containerd(\.io)? | cri-(o|o-runc|tools|dockerd) | kube(let|adm|ctl|rnetes-cni)
    """
)


class Repository:
    def __init__(self, request: dict[str, Any]) -> None:
        self.base = set(request["base"])  # The packages of the bare system, which no hook is expected to remove.
        self.pooled = set(request["pooled"])
        self.release: str = request["release"]
        self.cache = apt_pkg.Cache(None)
        self.plan = apt_pkg.DepCache(self.cache)
        self.records = apt_pkg.PackageRecords(self.cache)
        self.sources = apt_pkg.SourceList()
        self.sources.read_main_list()
        self.stanzas: dict[tuple[str, str], str] = {}
        self.real: dict[str, Any] = {}  # The versions to fetch, by their SHA-256 sums.
        self.relabelled: list[tuple[Any, str]] = []
        self.stand_ins: dict[str, str] = {}
        self.absent: dict[str, str] = {}  # Why, by the name as it was asked for.

    def offer(self, wanted: str) -> None:
        name, _, pin = wanted.partition("=")
        package = self.package(name)
        if STOOD_IN.fullmatch(name):
            self.stand_in(name, pin.replace("*", "0"))
        elif package is None:
            self.absent[wanted] = self.unknown(name)
        elif not (version := self.plan.get_candidate_ver(package)):
            self.offer_provider(wanted, package)
        elif not self.take(package):
            self.absent[wanted] = "large"
        elif pin and not any(fnmatchcase(each.ver_str, pin) for each in package.version_list):
            if version.downloadable and self.may_be_ubuntus(pin, version.ver_str):
                self.relabelled.append((version, pin.replace("*", "0")))
            else:
                self.absent[wanted] = f"version {version.ver_str}"

    def mention(self, name: str) -> None:
        """apt refuses to remove, hold or show a package that it has never heard of."""
        package = self.package(name)
        if any(name == listed for listed, _ in self.stanzas) or (package and package.current_ver):
            return
        if STOOD_IN.fullmatch(name):
            self.stand_in(name, "")
        elif package and (version := self.plan.get_candidate_ver(package)):
            self.stanzas[name, version.ver_str] = (
                f"Package: {name}\nVersion: {version.ver_str}\nArchitecture: {version.arch}\nDescription: {name}\n"
                f"Filename: pool/unfetched/{name}\nSize: {version.size}\nSHA256: {'0' * 64}\n"
            )

    def package(self, name: str) -> Any:
        try:
            return self.cache[name]
        except KeyError:
            return None

    def unknown(self, name: str) -> str:
        if len(self.absent) >= MOST_SUGGESTIONS:
            return "unknown"
        names = (each.name for each in self.cache.packages if each.has_versions)
        alike = [each for each in names if each[0] == name[0] and abs(len(each) - len(name)) <= 2]
        return " ".join(["unknown", *difflib.get_close_matches(name, alike, n=1, cutoff=0.8)])

    def offer_provider(self, wanted: str, virtual: Any) -> None:
        """With only one of several providers on offer, apt would take it, where a real node's refuses to choose."""
        providers = sorted({version.parent_pkg.name for _, _, version in virtual.provides_list})
        if len(providers) == 1:
            self.offer(providers[0])
        else:
            self.absent[wanted] = f"virtual {', '.join(providers[:5])}" if providers else self.unknown(virtual.name)

    def take(self, package: Any) -> bool:
        """Each name is resolved alone, as a bundle may name packages that conflict."""
        self.plan.init()
        self.plan.mark_install(package, True, True)
        if self.plan.broken_count:
            resolver = apt_pkg.ProblemResolver(self.plan)
            resolver.protect(package)
            with suppress(SystemError):  # The node's apt will say what is broken.
                resolver.resolve(True)
        upgrades = [each for each in self.installed() if self.plan.marked_upgrade(each)]
        needed = list(self.closure([package, *upgrades]))
        real = {self.sha256(each): each for each in needed if not STOOD_IN.fullmatch(each.parent_pkg.name)}
        if sum(version.size for version in (self.real | real).values()) > MOST_BYTES:
            return False
        self.real |= real
        for version in needed:
            name = version.parent_pkg.name
            if STOOD_IN.fullmatch(name):
                provides = [f"{what} (= {at})" if at else what for what, at, _ in version.provides_list]
                self.stand_in(name, version.ver_str, provides)
            else:
                filename = f"Filename: pool/{self.sha256(version)}.deb"
                record = self.record(version).record.strip()
                self.stanzas[name, version.ver_str] = re.sub(r"(?m)^Filename: .*", filename, record) + "\n"
        return True

    def installed(self) -> Iterator[Any]:
        names = re.findall(r"(?m)^Package: (\S+)", Path("/var/lib/dpkg/status").read_text(encoding="utf-8"))
        return filter(None, map(self.package, names))

    def closure(self, ahead: list[Any]) -> Iterator[Any]:
        """What apt would install, and what it would need again if a hook removed these with their dependencies."""
        seen = set()
        while ahead:
            package = ahead.pop()
            version = self.plan.get_candidate_ver(package)
            if package.id in seen or not version or not version.downloadable:
                continue
            seen.add(package.id)
            is_stood_in = STOOD_IN.fullmatch(package.name)
            if not (is_stood_in and package.current_ver):
                yield version
            groups = [] if is_stood_in else [g for kind in RELATIONS for g in version.depends_list.get(kind, [])]
            for other in (target.parent_pkg for group in groups for each in group for target in each.all_targets()):
                if self.plan.marked_install(other) or (other.current_ver and other.name not in self.base):
                    ahead.append(other)

    def may_be_ubuntus(self, pin: str, debians: str) -> bool:
        """Ubuntu's lists are not at hand. Up to 22.04 its packages are no newer than Debian 12's."""
        if not self.release.startswith("ubuntu/") or not re.search(r"\d(ubuntu|build)[\d*]", pin):
            return False
        pinned, known = (apt_pkg.upstream_version(each).replace("*", "0") for each in (pin, debians))
        if self.release == "ubuntu/noble" and (major := re.match(r"\d+", known)):
            known = f"{int(major[0]) * 11 // 10 + 2}~"
        return bool(apt_pkg.version_compare(pinned, known) <= 0)

    def record(self, version: Any) -> Any:
        self.records.lookup(next(place for place in version.file_list if not place[0].not_source))
        return self.records

    def sha256(self, version: Any) -> str:
        return str(self.record(version).hashes.find("SHA256").hashvalue)

    def stand_in(self, name: str, version: str, provides: list[str] | None = None) -> None:
        package = self.package(name)
        current = package.current_ver if package else None
        if current and current.section != "hookcheck":  # A team's image has the real one.
            return
        version = version or (current.ver_str if current else "1.0")
        with tempfile.TemporaryDirectory(dir="/run") as tree:
            control = Path(tree, "DEBIAN")
            control.mkdir()
            (control / "control").write_text(
                f"Package: {name}\nVersion: {version}\nArchitecture: {apt_pkg.get_architectures()[0]}\n"
                + (f"Provides: {', '.join(provides)}\n" if provides else "")
                + f"Section: hookcheck\nMaintainer: hookcheck\nDescription: Stand-in for {name}\n"
            )
            for script in Path("/var/lib/dpkg/info").glob(f"{name}.prerm"):
                shutil.copy(script, control / "prerm")
            self.build(Path(tree), name, version, f"the package {name}, which is empty")

    def relabel(self, version: Any, pin: str) -> None:
        name = version.parent_pkg.name
        with tempfile.TemporaryDirectory(dir="/tmp") as tree:
            subprocess.run(["dpkg-deb", "--raw-extract", HOME / f"pool/{self.sha256(version)}.deb", tree], check=True)
            control = Path(tree, "DEBIAN/control")
            control.write_text(re.sub(r"(?m)^Version: .*", f"Version: {pin}", control.read_text()))
            self.build(Path(tree), name, pin, f"the package {name} {pin}, which is Debian's {version.ver_str}")

    def build(self, tree: Path, name: str, version: str, phrase: str) -> None:
        tree.chmod(0o755)
        built = HOME / "pool/new"
        if subprocess.run(["dpkg-deb", "-Znone", "--build", tree, built], capture_output=True, check=False).returncode:
            self.absent[f"{name}={version}"] = "unknown"  # No package can have such a version.
            return
        size, sha256 = built.stat().st_size, hashlib.sha256(built.read_bytes()).hexdigest()
        built.rename(HOME / f"pool/{sha256}.deb")
        control = (tree / "DEBIAN/control").read_text().strip()
        self.stanzas[name, version] = f"{control}\nFilename: pool/{sha256}.deb\nSize: {size}\nSHA256: {sha256}\n"
        self.stand_ins[name] = phrase
        package = self.package(name)
        if package and package.current_ver and apt_pkg.version_compare(version, package.current_ver.ver_str) < 0:
            # A real node would not have this node's later version.
            SETTINGS.write_text('APT::Get::allow-downgrades "true";\n')

    def download(self) -> None:
        """apt checks each file against the sum in the signed lists."""
        reopened = {self.sha256(version) for version, _ in self.relabelled}
        fetcher, items = apt_pkg.Acquire(), []
        for sha256, version in self.real.items():
            if sha256 not in self.pooled or sha256 in reopened:
                index = self.sources.find_index(next(file for file, _ in version.file_list if not file.not_source))
                address = index.archive_uri(self.record(version).filename)
                target = str(HOME / f"pool/{sha256}.deb")
                items.append(apt_pkg.AcquireFile(fetcher, address, f"SHA256:{sha256}", version.size, destfile=target))
        fetcher.run()
        for item in items:
            if item.status != item.STAT_DONE:
                sys.exit(f"{item.desc_uri}: {item.error_text}")


def main() -> None:
    request = json.load(sys.stdin)
    apt_pkg.init_config()
    apt_pkg.read_config_file(apt_pkg.config, "/var/lib/hookcheck-lists/apt.conf")
    apt_pkg.init_system()
    repository = Repository(request)
    for wanted in request["installed"]:
        repository.offer(wanted)
    for name in request["mentioned"]:
        repository.mention(name)
    repository.download()
    for version, pin in repository.relabelled:
        repository.relabel(version, pin)
    (HOME / "Packages").write_text("\n".join(repository.stanzas.values()), encoding="utf-8")
    manifest = {
        "asked": request["installed"],
        "fetched": list(repository.real),
        "stand_ins": repository.stand_ins,
        "absent": repository.absent,
    }
    (HOME / "manifest.json").write_text(json.dumps(manifest))


if __name__ == "__main__":
    main()
