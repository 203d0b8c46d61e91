"""What is not state: times, process ids, logs, caches, and our own copies. In these globs `*` also matches `/`."""

import re
from collections.abc import Iterable
from fnmatch import translate

WORKSPACE = "/var/lib/hookcheck"  # Where a node keeps its copy of the bundle, and Ansible's temporary files.


def any_of(globs: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(translate(glob) for glob in globs))


def trees(*directories: str) -> tuple[str, ...]:
    return (*directories, *(f"{directory}/*" for directory in directories))


_OURS = trees(WORKSPACE, "/run/hookcheck", "*/.ansible", "*/.ansible_async", "/tmp/.ansible*", "*/tmp/ansible-tmp-*")
_APPLICATIONS = ("/opt/*", "/srv/*", "/var/lib/*", "/var/opt/*")  # Where programs keep logs and caches of their own.
_LOGS = (
    *("/var/log/*", "/run/log/*", "*.log", "*.log.[0-9]", "*.log.[0-9].gz", "/run/utmp", "/var/lib/logrotate/*"),
    *(f"{home}/{name}/*" for home in _APPLICATIONS for name in ("log", "logs")),
    *("*/.*_history", "*/.lesshst", "*/.wget-hsts"),
)
_CACHES = (
    *trees("/var/cache", "*/.cache", "*/__pycache__", "/var/lib/apt", "/run/blkid", "/run/mount"),
    *(f"{home}/cache/*" for home in _APPLICATIONS),
    *("/etc/ld.so.cache", "/run/motd.dynamic", "*/.rnd", "*/.gnupg/random_seed"),
)
_TIMES = ("/etc/.updated", "/var/.updated", "/var/spool/anacron/*", "/run/crond.reboot", *trees("/run/faillock"))
_PROCESSES = ("*.pid", "/run/*.lock", "/run/lock/*", "/etc/.pwd.lock", *trees("/run/user", "/run/sudo"))
# systemd's own records. The rest of /run/systemd is configuration.
_SYSTEMD = (
    *trees(
        "/run/systemd/ask-password",
        "/run/systemd/dynamic-uid",
        "/run/systemd/generator*",
        "/run/systemd/inaccessible",
        "/run/systemd/incoming",
        "/run/systemd/inhibit",
        "/run/systemd/journal",
        "/run/systemd/machines",
        "/run/systemd/netif",
        "/run/systemd/propagate",
        "/run/systemd/seats",
        "/run/systemd/sessions",
        "/run/systemd/timesync",
        "/run/systemd/transient",
        "/run/systemd/unit-root",
        "/run/systemd/units",
        "/run/systemd/users",
        "/run/credentials",
        "/run/udev",
        "/var/lib/systemd/catalog",
        "/var/lib/systemd/deb-systemd-*",
        "/var/lib/systemd/timers",
        "/var/lib/systemd/timesync",
    ),
    "/var/lib/systemd/random-seed",
    "*/tmp/systemd-private-*",
)
# Compared as packages and accounts instead.
_DATABASES = (
    *trees("/var/lib/dpkg", "/var/lib/ucf"),
    *(f"/etc/{name}-" for name in ("passwd", "group", "shadow", "gshadow", "subuid", "subgid")),
)
# The real programs that stand-ins have displaced, and what a time daemon learns.
_DAEMONS = (*trees("/usr/libexec/hookcheck/real", "/run/chrony"), "/var/lib/chrony/*drift")

_FILES = (*_OURS, *_DAEMONS, *_LOGS, *_CACHES, *_TIMES, *_PROCESSES, *_SYSTEMD, *_DATABASES)

# Configuration that is named after the log that it concerns.
_NAMESAKES = ("/etc/logrotate.d/*",)

# How a hook asks its platform for a reboot. They are state until one happens.
REBOOT_REQUESTS = any_of(("/run/reboot-required*", "/run/day2/reboot-required", "/run/lcm/reboot-required"))

# What no machine keeps over a reboot.
UNTIL_REBOOT = any_of(f"{tree}/*" for tree in ("/run", "/var/run", "/var/lock", "/tmp", "/dev", "/proc"))

# Their mode and owner are compared as files, their content as accounts.
ACCOUNT_FILES = frozenset({"/etc/passwd", "/etc/group", "/etc/shadow", "/etc/gshadow"})

# Units that systemd starts and stops on demand.
UNITS = any_of(
    (
        "*.device",
        "*.slice",
        "session-*.scope",
        "user@*",
        "user-runtime-dir@*",
        "run-user-*.mount",
        "run-credentials-*.mount",
        "run-containerd-*.mount",
        "run-netns-cni*.mount",
        "var-lib-kubelet-*.mount",
        "dbus.service",
        "systemd-hostnamed.service",
        "systemd-localed.service",
        "systemd-logind.service",
        "systemd-timedated.service",
        "systemd-tmpfiles-clean.service",
    )
)

_TRIGGERS = ("vm.drop_caches", "vm.compact_memory", "net.ipv?.route.flush")
_SECOND_NAMES = ("vm.nr_hugepages_mempolicy",)
SYSCTLS = any_of(
    (
        "kernel.ns_last_pid",
        "kernel.random.*",
        "kernel.*_next_id",
        "net.ipv4.tcp_fastopen_key",
        *_TRIGGERS,
        *_SECOND_NAMES,
    )
)


def files(further: Iterable[str] = ()) -> re.Pattern[str]:
    """Matches the paths that are not state. A directory among the `further` globs includes what is in it."""
    built_in = f"(?!{any_of(_NAMESAKES).pattern})(?:{any_of(_FILES).pattern})"
    return re.compile("|".join([built_in, *map(translate, trees(*(glob.rstrip("/") for glob in further)))]))
