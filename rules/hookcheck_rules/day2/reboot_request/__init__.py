import posixpath
from collections.abc import Iterator

from hookcheck.api import Activity, Effect, Inspection, Playbook, Problem, Resource, Verb
from hookcheck_rules.day2.modules import outline_of
from hookcheck_rules.places import node_path

_DIRECTORY = "/run/day2"
_REASONS = f"{_DIRECTORY}/reboot-required"
_FLAG = "/run/reboot-required"
_DEPRECATED = "/run/lcm/reboot-required"


def check(activity: Activity) -> Iterator[Problem]:
    code = activity.hook.code
    if not isinstance(code, Playbook) or "values" not in code.variables:  # Only a day-2 module is given `values`.
        return
    has_directory = False
    for effect in (effect for effect in activity.effects if effect.change.resource is Resource.FILE):
        path = node_path(effect.change)
        path = path.removeprefix("/var") if path.startswith("/var/run/") else path
        has_directory |= path == _DIRECTORY and effect.change.verb is not Verb.DELETE
        if message := _fault(effect, path, has_directory=has_directory):
            yield Problem("reboot-request", message, effect.span, effect.via, stage=effect.stage)


def inspect(inspection: Inspection) -> Iterator[Problem]:
    """The one fault of a reboot request that does not show in its effects."""
    outline = outline_of(inspection)
    for task in (*outline.tasks, *outline.handlers):
        name, args = (task.action.module, task.action.args) if task.action else ("", {})
        path = str(args.get("path", args.get("dest")))
        if not path.endswith("/reboot-required") or args.get("state") == "absent":
            continue
        if name not in ("lineinfile", "blockinfile") or args.get("create"):
            return  # It may be there for the tasks that follow.
        message = f"{path} does not exist after a boot, and without `create` this task then fails"
        yield Problem("reboot-request", message, task.span, remedy="Add `create: true`.")


def _fault(effect: Effect, path: str, *, has_directory: bool) -> str:
    verb = effect.change.verb
    if verb is Verb.DELETE:
        return f"deleting {path} withdraws the requests of others too" if path in (_REASONS, _FLAG, _DIRECTORY) else ""
    if verb is Verb.CHANGE:
        return ""
    if path == _DEPRECATED:
        return f"{path} is deprecated since Container Cloud 2.28.0 in favour of {_REASONS}"
    if path not in (_REASONS, _FLAG):
        is_slip = posixpath.basename(path).replace("_", "-") in ("reboot-required", "reboot-require", "reboot-request")
        return f"the platform does not read {path}, but {_REASONS} and {_FLAG}" if is_slip else ""
    # `lineinfile` and `blockinfile`, which edit, make the directory themselves.
    if path == _REASONS and not has_directory and verb is not Verb.EDIT:
        return f"nothing has created {_DIRECTORY}, which a node does not have after a boot"
    if path == _REASONS and verb is Verb.WRITE:
        return f"overwriting {path} drops the reasons of other modules"
    if effect.certain and not effect.guards:
        return f"{path} is written on every run, so a reboot is requested even if nothing changed"
    return ""
