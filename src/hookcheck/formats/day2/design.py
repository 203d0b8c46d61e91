"""Mirantis' advice on a module's design: it can undo itself, and it manages one component."""

import re
from collections.abc import Iterator

from hookcheck.effects.outline.model import Outline, Task
from hookcheck.model.finding import Problem
from hookcheck.model.source import Hop
from hookcheck.syntax.tasks import FREE_FORM

_LASTING = {"copy", "template", "lineinfile", "blockinfile", "ini_file", "replace", "sysctl", "cron", "user", "mount"}
_LASTING |= {"pam_limits", "modprobe", "service", "systemd", "systemd_service"}
_RESET_KEY = re.compile(r"reset|revert|purge|clean|remove|uninstall|rollback|restore|undo|absent|^(?:state|enabled?)$")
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


def reset_problems(outline: Outline, *, has_reset_case: bool) -> Iterator[Problem]:
    reads = (*outline.definitions, *(read for task in outline.tasks for read in task.reads))
    has_switch = any(read.name == "values" and any(map(_RESET_KEY.search, read.path[1:])) for read in reads)
    if has_reset_case or has_switch or not outline.complete or not outline.plays or any(map(_undoes, outline.tasks)):
        return
    if lasting := next(filter(_lasts, outline.tasks), None):
        via = (Hop(lasting.span, "changes the node here"),)
        message = "no values reset this module, and the platform rolls nothing back"
        yield Problem("missing-reset", message, outline.plays[0].span, via)


def granularity_problems(outline: Outline) -> Iterator[Problem]:
    found: dict[str, Task] = {}
    for task in outline.tasks:
        if task.action and (_lasts(task) or task.action.module in ("pamd", "timezone")):
            words = [task.action.module, *(str(task.action.args.get(key, "")) for key in ("dest", "path", "name"))]
            for component, pattern in _COMPONENTS.items():
                if any(re.search(pattern, word) for word in words):
                    found.setdefault(component, task)
    if len(found) >= _TOO_MANY and outline.plays:
        via = tuple(Hop(task.span, f"configures {component}") for component, task in found.items())
        message = f"this module manages several components: {', '.join(found)}"
        yield Problem("several-components", message, outline.plays[0].span, via)


def _lasts(task: Task) -> bool:
    if not task.action or task.action.module not in _LASTING:
        return False
    args = task.action.args
    if str(args.get("dest", args.get("path"))).startswith(("/run/", "/var/run/", "/tmp/")):
        return False
    if task.action.module in ("service", "systemd", "systemd_service"):
        return args.get("enabled") is True
    return args.get("state") != "absent"


def _undoes(task: Task) -> bool:
    args = task.action.args if task.action else {}
    if "{{" in f"{args.get('state')}{args.get('enabled')}":
        return True
    removes = args.get("state") in ("absent", "stopped") or args.get("enabled") is False
    is_chosen = any("ansible_" not in str(condition) for condition in task.whens)  # By values, not by the node's facts.
    return is_chosen and (removes or bool(re.search(r"\brm\s", str(args.get(FREE_FORM, args.get("cmd"))))))
