"""Programs that need no grammar, and variables that are named after one that has it."""

import re
from collections.abc import Callable, Sequence
from typing import Protocol

from hookcheck.model.effect import Resource

# They only look.
READERS = frozenset(
    """
    showmount yes systemd-analyze rpmquery xfs_info matchpathcon
    arch blkid cksum clear cmp column comm df diff dig dmesg dmidecode dpkg-query du expr file findmnt free
    getconf getenforce getent getopt groups host id journalctl last ldd less locale logname lsblk lscpu lsmod
    lsof lspci lsusb lvdisplay lvs md5sum modinfo mountpoint nc netstat nslookup nvidia-smi od ping ps pvdisplay pvs
    readlink realpath sestatus sha1sum sha512sum ss stat strings systemd-detect-virt systemd-escape tac top tput tty
    uptime vgdisplay vgs w wc whereis who xxd zcat apt-cache expand fold fmt nl paste rev bc printenv
    grub-script-check grub2-script-check needs-restarting findfs lsattr lshw lsns lsinitrd lsinitramfs getfacl getsebool
    selinuxenabled aa-status ausearch aureport pstree vmstat iostat numastat traceroute tracepath zgrep sha224sum
    sha384sum dpkg-architecture dpkg-deb apt-config repoquery systemd-cgls systemd-path runlevel visudo pwdx namei
    """.split()  # noqa: SIM905
)
# They change the machine, but in no way that a rule is about, and the same way each time.
HARMLESS = frozenset(
    """
    a2enmod aa-complain aa-enforce apparmor_parser apt-key apt-mark augenrules chattr chronyc depmod dracut
    exportfs grub2-mkconfig grub-mkconfig grubby hostnamectl hwclock ldconfig locale-gen localectl modprobe
    ntpdate partprobe restorecon rdate setenforce setfacl setsebool sync systemd-cat systemd-tmpfiles timedatectl
    tuned-adm udevadm update-ca-certificates update-ca-trust update-grub
    update-initramfs update-locale wall add-apt-repository apt-add-repository yum-config-manager
    debconf-set-selections dconf fc-cache mandb updatedb mkinitrd semodule chcon setcap fstrim chage ssh-keyscan
    cfssl-certinfo pam-auth-update subscription-manager amazon-linux-extras complete
    """.split()  # noqa: SIM905
)
# They describe the hardware or the call.
_FIXED_FACTS = frozenset(
    {"lscpu", "lspci", "lsusb", "lshw", "dmidecode", "hostnamectl", "dpkg-architecture", "getopt", "tty", "tput"}
)
_ASKS_FOR_FIXED_FACT = frozenset({"--print-architecture", "--eval", "current-context"})
_MEMORY_SIZE = re.compile(r"\bMem(Total)?\b")
_PLATFORM = re.compile(
    r"(?i)ubuntu|debian|raspbian|centos|rhel|red ?hat|fedora|rocky|alma(linux)?|amzn|sles|(open)?suse|alpine|flatcar"
    r"|openeuler|kylin|linux|darwin|x86_64|amd64|aarch64|arm64|armv7l|ppc64le|s390x|cgroup2fs"
)
_SUBJECTS = {
    **dict.fromkeys(("kubectl", "oc", "helm"), Resource.OBJECT),
    **dict.fromkeys(("ip", "ifconfig", "route", "nmcli", "ethtool"), Resource.NETWORK),
    **dict.fromkeys(("iptables", "ip6tables", "iptables-save", "ip6tables-save", "nft", "ipset"), Resource.FIREWALL),
    **dict.fromkeys(("id", "groups"), Resource.ACCOUNT),
    **dict.fromkeys(("rpm", "dpkg", "dpkg-query"), Resource.PACKAGE),
}
_LOOKUPS = frozenset({"get", "describe", "status", "show", "inspect", "list", "-C", "--check", "-L", "-q", "-s"})
_PADDING = {"bin", "binary", "cmd", "command", "cli", "exe", "exec", "executable", "path", "tool", "values", "prog"}
# As a variable's name these more often mean data than the program.
_AMBIGUOUS = frozenset(
    "at bridge command date ed env ex find init install kind ls passwd patch route service sort sv time".split()  # noqa: SIM905
)


def only_asks(args: Sequence[str]) -> bool:
    """Whether a program without a grammar is only asked for its version or its help."""
    return bool(args) and (args[0] == "version" or (len(args) == 1 and args[0] in ("--version", "--help")))


def reports_fixed_facts(program: str, args: Sequence[str]) -> bool:
    """Whether a command prints the same on each run, whatever the hook does."""
    if program == "stat":  # Which version of cgroups is mounted.
        return any(word.rstrip("/") == "/sys/fs/cgroup" for word in args)
    return program in _FIXED_FACTS or not _ASKS_FOR_FIXED_FACT.isdisjoint(args)


def picks_memory_size(program: str, args: Sequence[str]) -> bool:
    """Whether a filter takes the size of the memory from `free` or `/proc/meminfo`, which also tell that of swap."""
    return program in ("awk", "grep", "egrep", "sed") and any(map(_MEMORY_SIZE.search, args))


def names_platform(word: str) -> bool:
    """Whether `word` is a distribution or an architecture, so that what is compared with it is one too."""
    return bool(_PLATFORM.fullmatch(word.strip("*")))


def looks_up(program: str, args: Sequence[str]) -> bool:
    """Whether a command succeeds only if the thing that it names exists."""
    return program in ("id", "getent", "mountpoint", "findmnt", "pgrep", "pidof", "dpkg-query") or (
        (program in _SUBJECTS or program in ("docker", "podman", "nerdctl")) and not _LOOKUPS.isdisjoint(args)
    )


def subject_of(program: str) -> Resource | None:
    """What a program lists when it is used as a probe."""
    return _SUBJECTS.get(program)


class _Lookup(Protocol):
    @property
    def get(self) -> Callable[[str], object]: ...


def program_named_by(variable: str, commands: _Lookup) -> str | None:
    """`kubectl` for `KUBECTL`, `kubectl_bin` or `k3s_kubectl_binary`."""
    words = [word for word in re.split(r"[_.]+", variable.lower()) if word]
    named = [word for word in words if word not in _PADDING]
    # Other words may come first only where the name says that it is a program.
    starts = range(len(named)) if len(named) < len(words) else [0]
    candidates = ("-".join(named[start:]) for start in starts)
    return next((name for name in candidates if name not in _AMBIGUOUS and commands.get(name)), None)
