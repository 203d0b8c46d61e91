"""How the report names the furniture that is not real. A `mark` is what its program gives to `used`."""

import re

from hookcheck.model.stand_in import StandIn

_PACKAGES = ("kubelet", "kubeadm", "kubectl", "kubernetes-cni", "cri-tools", "containerd*", "docker-ce*")
_SETTINGS = ("/etc/containerd/*", "/etc/docker/*", "/var/lib/kubelet/*", "/etc/default/kubelet", "/etc/crictl.yaml")
_UBUNTUS_UNITS = ("unattended-upgrades", "apport", "snapd", "motd-news")
# The mark, the unit, and what is left of the daemon.
_DAEMONS = (
    ("auditd", "auditd", "auditd and auditctl, which check and keep settings and rules but audit nothing"),
    ("irqbalance", "irqbalance", "irqbalance, which checks its options but moves no interrupt"),
    ("smartd", "smartmontools", "smartd, which checks its settings but watches no disk"),
    ("apparmor", "apparmor", "AppArmor, whose profiles are parsed but not enforced"),
    ("tuned", "tuned", "tuned, which keeps the name of its profile but tunes nothing"),
    ("kdump", "kdump-tools", "kdump, which loads no kernel"),
    ("udev", "systemd-udevd", "udev, which has no device to apply its rules to"),
    ("lvm", "lvm2-monitor", "lvm2-monitor, which has no volume to watch"),
    *(
        (name, unit, f"{name}, which runs but does nothing")
        for name, unit in (
            ("multipathd", "multipathd"),
            ("iscsid", "iscsid"),
            ("ntpd", "ntpsec"),
            ("systemd-timesyncd", "systemd-timesyncd"),
            ("rngd", "rngd"),
            ("haveged", "haveged"),
        )
    ),
)

_OF_EVERY_NODE = (
    StandIn(
        "the packages of the kubelet and the container runtime, which are empty",
        subjects=[f"package:{name}" for name in _PACKAGES],
    ),
    StandIn("the initrd, which holds only its settings, under the real update-initramfs", mark="initramfs"),
    StandIn(
        f"the units {', '.join(_UBUNTUS_UNITS)}, which run nothing unless their packages are installed",
        subjects=[f"unit:{name}.*" for name in _UBUNTUS_UNITS],
    ),
    StandIn("swapon and swapoff, which only keep a list", mark="swap"),
    StandIn("the clock, which is never set, and counts as synchronised once a daemon has a source", mark="clock"),
    *(
        StandIn(phrase, mark=mark, subjects=[f"unit:{unit}.service", f"file:/etc/systemd/system/{unit}.service*"])
        for mark, unit, phrase in _DAEMONS
    ),
)
_OF_IDLE_RUNTIME = StandIn(
    "the programs and settings of the kubelet and the container runtime, which run no container",
    subjects=[f"file:{glob}" for glob in _SETTINGS],
    mark="runtime",
    words="|".join(re.escape(glob.removesuffix("*")) for glob in _SETTINGS),
)


def stand_ins(*, has_real_runtime: bool) -> tuple[StandIn, ...]:
    return _OF_EVERY_NODE if has_real_runtime else (_OF_IDLE_RUNTIME, *_OF_EVERY_NODE)
