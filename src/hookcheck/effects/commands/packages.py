"""Package managers. What a package's own scripts do is not followed."""

from hookcheck.effects.commands.options import Options, Style, Syntax
from hookcheck.effects.commands.outcomes import Outcomes, created, deleted, exists, gone, unread
from hookcheck.effects.commands.power import REBOOT
from hookcheck.effects.commands.readings import Judge, parsed_by
from hookcheck.effects.commands.subcommands import configures, creates, subcommands
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar


def on_packages(verb: Verb) -> Judge:
    return lambda _, options: [Change(verb, Resource.PACKAGE, name) for name in options.operands]


_INSTALL, _REMOVE = on_packages(Verb.CREATE), on_packages(Verb.DELETE)
_APT = subcommands(
    Syntax(
        "-o --option -t --target-release --default-release -c --config-file -a --host-architecture",
        """
        -y --yes --assume-yes -q --quiet -f --fix-broken -m --fix-missing -u -V --purge --reinstall --only-upgrade
        --no-install-recommends --no-install-suggests --allow-downgrades --allow-change-held-packages --force-yes
        --allow-unauthenticated --allow-remove-essential --auto-remove --autoremove --installed --upgradable
        --allow-releaseinfo-change
        """,
        style=Style.PFLAG,
    ),
    {
        "install|reinstall": _INSTALL,
        "remove|purge|autoremove|autopurge|auto-remove": _REMOVE,
        "update|upgrade|dist-upgrade|full-upgrade|safe-upgrade|clean|autoclean|build-dep|satisfy|download|source|hold|"
        "unhold|list|search|show|policy|depends|rdepends|check|changelog|indextargets|info|why|versions": None,
    },
    unless="-s --simulate --dry-run --just-print --no-act -d --download-only --print-uris",
)
_DNF = subcommands(
    Syntax(
        """
        -c --config -x --exclude --enablerepo --disablerepo --setopt --disableexcludes --releasever --installroot --repo
        --repoid -d --debuglevel -e --errorlevel --downloaddir --destdir --add-repo --color --forcearch --disableplugin
        """,
        """
        -y --assumeyes -q --quiet -v --verbose -b --best --nobest --allowerasing --skip-broken --nogpgcheck --refresh -C
        --cacheonly --showduplicates --security --set-enabled --set-disabled --enable --disable -r --reboothint --nodocs
        """,
    ),
    {
        "install|reinstall|localinstall|in|groupinstall|downgrade": _INSTALL,
        "remove|erase|autoremove|rm|groupremove": _REMOVE,
        "system-upgrade|offline|offline-upgrade|offline-distrosync reboot": REBOOT,
        "system-upgrade|offline|offline-upgrade|offline-distrosync download|clean|log|status": None,
        "update|upgrade|up|update-minimal|upgrade-minimal|localupdate|"
        "distro-sync|clean|makecache|config-manager|module|"
        "group|groups|versionlock|copr|swap|mark|download|builddep|history|list|info|search|provides|whatprovides|"
        "repolist|repoinfo|repoquery|reposync|check|check-update|updateinfo|needs-restarting|deplist|grouplist": None,
    },
    unless="--downloadonly --assumeno",
)
_ZYPPER = subcommands(
    Syntax(
        "-c --config -R --root -t --type -r --repo --from -p --priority",
        "-n --non-interactive -y --no-confirm -q --quiet -f --force --refresh --gpg-auto-import-keys --no-gpg-checks "
        "--no-recommends -l --auto-agree-with-licenses -G",
    ),
    {
        "install|in": _INSTALL,
        "remove|rm": _REMOVE,
        "addrepo|ar": creates("repository", at=1),
        "removerepo|rr": lambda _, options: [deleted(f"repository/{name}") for name in options.operands],
        "refresh|ref|update|up|dist-upgrade|dup|patch|clean|cc|search|se|info|if|repos|lr|modifyrepo|mr|addlock|al|"
        "removelock|rl|locks|ll|ps|list-updates|lu|needs-rebooting|packages|pa": None,
    },
    unless="-D --dry-run --download-only",
)
_APK = subcommands(
    Syntax("-X --repository -t --virtual -p --root --arch", "--no-cache -U --update -u --upgrade -q --allow-untrusted"),
    {"add": _INSTALL, "del": _REMOVE, "update|upgrade|fix|cache|info|list|search|policy|fetch|version": None},
    unless="-s --simulate",
)
_PIP = subcommands(
    Syntax(
        """
        -r --requirement -c --constraint -e --editable -i --index-url --extra-index-url -f --find-links -t --target -d
        --prefix --root --proxy --trusted-host --timeout --retries --cache-dir --cert --python --dest --format
        """,
        "-U --upgrade --user -q --quiet -v -y --yes --no-cache-dir --no-deps --no-index --force-reinstall -I --pre "
        "--ignore-installed --break-system-packages --disable-pip-version-check -V",
    ),
    {
        "install": lambda command, options: [*configures(command, options), *_INSTALL(command, options)],
        "uninstall": _REMOVE,
        "download|wheel|config|cache|upgrade|ensurepath|inject": configures,
        "list|show|freeze|check|search|index|hash|debug|inspect": None,
    },
    unless="--dry-run",
)


@parsed_by(
    Syntax(
        "--root --dbpath --prefix --admindir --instdir --queryformat --qf -D --define -E --eval",
        """
        -q --query --test --dry-run --no-act --simulate -i --install -U --upgrade -e --erase -r --remove -P --purge -v
        -h --hash --force --replacepkgs --nodeps --import -a --all -l -L -s -S -p -f -V -K -R -G -B --configure
        """,
        style=Style.EXACT,
    )
)
def _package_files(command: Command, options: Options) -> Outcomes:
    if options.has("-q", "--query", "--test", "--dry-run", "--no-act", "--simulate"):
        return
    is_rpm = command.name == "rpm"
    if options.has("-i", "--install", "-U", "--upgrade"):
        refuses = is_rpm and not options.has("--force", "--replacepkgs")
        hazard = Hazard("fails because the package is already installed", fails=True) if refuses else None
        yield from (Change(Verb.CREATE, Resource.PACKAGE, name, hazard=hazard) for name in options.operands)
    elif options.has("-e", "--erase", "-r", "--remove", "-P", "--purge"):
        hazard = gone("the package") if is_rpm else None
        yield from (Change(Verb.DELETE, Resource.PACKAGE, name, hazard=hazard) for name in options.operands)


def _dkms_module(options: Options) -> str:
    name, version = options.value("-m") or options.operand(0), options.value("-v")
    return f"dkms-module/{name}/{version}" if version else f"dkms-module/{name}"


@parsed_by(Syntax("--slave --family --altdir --admindir", "--set --install --auto --config --remove --quiet --force"))
def _alternatives(command: Command, options: Options) -> Outcomes:
    name = options.operand(1 if options.has("--install") else 0)
    is_filter = name in ("iptables", "ip6tables", "ebtables", "arptables")
    if is_filter and options.has("--set", "--install", "--auto", "--config", "--remove"):
        # It changes no rule, but the tools then read and write another set of them.
        yield unread(f"which rules stay in force once `{name}` has another backend")


GRAMMARS: dict[str, CommandGrammar] = {
    **dict.fromkeys(("apt", "apt-get", "aptitude"), _APT),
    **dict.fromkeys(("yum", "dnf", "dnf5", "tdnf", "microdnf"), _DNF),
    **dict.fromkeys(("pip", "pip2", "pip3", "pip3.*", "pipx"), _PIP),
    **dict.fromkeys(("dpkg", "rpm"), _package_files),
    **dict.fromkeys(("update-alternatives", "alternatives"), _alternatives),
    "zypper": _ZYPPER,
    "apk": _APK,
    "dkms": subcommands(
        Syntax("-m -v -k -a -c --kernelsourcedir --sourcetree --archive", "--all --force -q --verbose"),
        {
            "add": lambda _, options: [created(_dkms_module(options), exists("the module"))],
            "remove": lambda _, options: [deleted(_dkms_module(options), gone("the module", certain=False))],
            "build|install|uninstall|unbuild|autoinstall|ldtarball|mktarball": configures,
            "status": None,
        },
    ),
}
