"""The built-in validators."""

from hookcheck.model.validator import Validator

# `nginx -t` makes its temporary directories and logs.
_NGINX = (
    "for d in /var/lib/nginx /var/log/nginx /var/cache/nginx; do mount -nt tmpfs none $d 2>&-; done; exec nginx -tq"
)
_TOO_OLD = r"Unknown command|unrecognized option|invalid option"

VALIDATORS = (
    Validator("visudo", ("/etc/sudoers", "/etc/sudoers.d/*"), ("visudo", "-cf", "{path}")),
    Validator(
        "sshd",
        ("/etc/ssh/sshd_config", "/etc/ssh/sshd_config.d/*.conf"),
        ("sshd", "-t"),
        inconclusive=r"no hostkeys available|Missing privilege separation directory",
    ),
    Validator(
        "findmnt",
        ("/etc/fstab",),
        ("findmnt", "--verify", "--tab-file", "{path}"),
        remedy="Give each mount point one line of six fields, with no spaces among the options.",
        # The rest is about devices, directories and file systems that this node may lack.
        faults=r"^.*(?:parse error at line|unsupported source tag).*"
        r"|^/.*\n(?: +\[.*\n)*? +\[W\] target specified more.*",
    ),
    Validator(
        "logrotate",
        ("/etc/logrotate.conf", "/etc/logrotate.d/*"),
        ("logrotate", "--debug", "/etc/logrotate.conf"),
        faults=r"^error: (?:\S+:\d+,? (?!unknown (?:user|group) 'syslog'|unknown option)|Ignoring ).*",
    ),
    Validator(
        "rsyslogd",
        ("/etc/rsyslog.conf", "/etc/rsyslog.d/*.conf"),
        ("rsyslogd", "-N1"),
        faults=r"^.*error during parsing.*",
    ),
    Validator(
        "chronyd", ("/etc/chrony/chrony.conf", "/etc/chrony/conf.d/*.conf"), ("chronyd", "-p"), inconclusive=_TOO_OLD
    ),
    Validator(
        "nginx",
        ("/etc/nginx/*.conf", "/etc/nginx/*/*.conf", "/etc/nginx/sites-*/*"),
        ("unshare", "--mount", "sh", "-c", _NGINX),
        inconclusive=r"nginx: not found|host not found|Cannot assign requested|Address family not supported|^unshare:",
    ),
    Validator(
        "haproxy", ("/etc/haproxy/haproxy.cfg",), ("haproxy", "-c", "-f", "{path}"), inconclusive="could not resolve"
    ),
    Validator("dnsmasq", ("/etc/dnsmasq.conf", "/etc/dnsmasq.d/*"), ("dnsmasq", "--test", "--conf-file={path}")),
    Validator(
        "nft", ("/etc/nftables.conf",), ("nft", "--check", "--file", "{path}"), faults=r"^.*Error: syntax error.*"
    ),
    Validator("apt-config", ("/etc/apt/apt.conf", "/etc/apt/apt.conf.d/*"), ("apt-config", "shell")),
    Validator(
        "apt-get",
        ("/etc/apt/sources.list", "/etc/apt/sources.list.d/*.list", "/etc/apt/sources.list.d/*.sources"),
        ("apt-get", "indextargets", "--no-release-info", "--format="),
        inconclusive="^E: Syntax error",  # In apt's own settings, which apt-config judges.
    ),
    Validator(
        "bash", ("/etc/profile", "/etc/profile.d/*.sh", "/etc/bash.bashrc"), ("bash", "-O", "extglob", "-n", "{path}")
    ),
    Validator("sh", ("/etc/default/grub", "/etc/default/grub.d/*.cfg"), ("sh", "-n", "{path}")),
    # systemd reads many of these itself, and takes what a shell would not.
    Validator(
        "sh for quotes",
        ("/etc/default/*",),
        ("sh", "-n", "{path}"),
        faults=r"^(?!/etc/default/grub:).*Unterminated quoted.*",
    ),
    Validator("grub-script-check", ("/boot/grub/grub.cfg", "/boot/grub/custom.cfg"), ("grub-script-check", "{path}")),
    Validator(
        "udevadm",
        ("/etc/udev/rules.d/*.rules",),
        ("udevadm", "verify", "--resolve-names=never", "--no-style", "{path}"),
        inconclusive=_TOO_OLD,
    ),
    # No line is about a path with this prefix, so each is parsed and none is carried out.
    Validator(
        "systemd-tmpfiles",
        ("/etc/tmpfiles.d/*.conf",),
        ("systemd-tmpfiles", "--create", "--prefix=/dev/null/none", "{path}"),
    ),
)
