import re
from collections.abc import Iterator

from hookcheck.api import Hop, Inspection, Problem, Task
from hookcheck_rules.day2.modules import lasts, outline_of

_COMPONENTS = {
    "SSH": r"/etc/ssh/|^sshd?\b",
    "PAM": r"/etc/pam\.d/|/etc/security/(?!limits)|^pamd$",
    "time": r"chrony|timesyncd|\bntpd?\b|^timezone$",
    "logging": r"rsyslog|journald",
    "audit": r"/etc/audit/|^auditd\b",
    "the boot loader": r"/etc/default/grub|/boot/grub",
    "kernel settings": r"sysctl|modprobe|modules-load|/etc/security/limits|^pam_limits$",
    "sudo": r"sudoers",
    "DNS": r"resolv\.conf|resolved",
    "the login banner": r"/etc/(?:motd|issue)",
    "mail": r"postfix|exim",
    "a web server": r"nginx|apache2",
    "IRQ balancing": r"irqbalance",
}
_TOO_MANY = 3  # Two often belong together, such as a service and the limits that it needs.


def inspect(inspection: Inspection) -> Iterator[Problem]:
    outline = outline_of(inspection)
    found: dict[str, Task] = {}
    for task in outline.tasks:
        if task.action and (lasts(task) or task.action.module in ("pamd", "timezone")):
            words = [task.action.module, *(str(task.action.args.get(key, "")) for key in ("dest", "path", "name"))]
            for component, pattern in _COMPONENTS.items():
                if any(re.search(pattern, word) for word in words):
                    found.setdefault(component, task)
    if len(found) >= _TOO_MANY and outline.plays:
        via = tuple(Hop(task.span, f"configures {component}") for component, task in found.items())
        message = f"this module manages several components: {', '.join(found)}"
        yield Problem("several-components", message, outline.plays[0].span, via)
