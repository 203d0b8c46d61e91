"""The module that a bundle holds. A file of objects holds none."""

from hookcheck.api import Inspection, Outline, Task
from hookcheck.formats.day2.details import ModuleDetails

_NOTHING = Outline((), (), (), (), frozenset(), complete=False)
_LASTING = {"copy", "template", "lineinfile", "blockinfile", "ini_file", "replace", "sysctl", "cron", "user", "mount"}
_LASTING |= {"pam_limits", "modprobe", "service", "systemd", "systemd_service"}


def module_of(inspection: Inspection) -> ModuleDetails | None:
    details = inspection.bundle.details
    return details if isinstance(details, ModuleDetails) else None


def outline_of(inspection: Inspection) -> Outline:
    """That of its playbook. Without one, it is empty and not complete."""
    module = module_of(inspection)
    return (module and inspection.outline(module.hook)) or _NOTHING


def lasts(task: Task) -> bool:
    """Whether it leaves something on the node that outlives a boot."""
    if not task.action or task.action.module not in _LASTING:
        return False
    args = task.action.args
    if str(args.get("dest", args.get("path"))).startswith(("/run/", "/var/run/", "/tmp/")):
        return False
    if task.action.module in ("service", "systemd", "systemd_service"):
        return args.get("enabled") is True
    return args.get("state") != "absent"
