import posixpath
from collections.abc import Iterator, Sequence

from hookcheck.api import Inspection, Problem, Resource, Verb, fill, is_known
from hookcheck_rules.node.permissions import Permission, permissions
from hookcheck_rules.node.steps import Step, sequences
from hookcheck_rules.repeats import once_each


def inspect(inspection: Inspection) -> Iterator[Problem]:
    return once_each(problem for steps in inspection.shared(sequences) for problem in _problems(steps))


def _problems(steps: Sequence[Step]) -> Iterator[Problem]:
    links: dict[str, str] = {}
    given: dict[tuple[str, str], str] = {}  # What the hook has given each path directly.
    target = ""  # Of the `ln -s` whose effects come next.
    for step in steps:
        is_link = step.module == "file" and step.text("state") == "link"
        if step.program:
            is_symbolic = step.program == "ln" and step.has_option("s", "--symbolic") and len(step.operands) == 2
            target = step.operands[0] if is_symbolic else ""
        elif step.module:
            target = step.text("src") if is_link else ""
        for change in (change for change in step.changes if change.resource is Resource.FILE):
            if target and change.verb is Verb.CREATE:
                links[change.name] = _resolved(target, change.name)
            elif change.verb in (Verb.DELETE, Verb.WRITE) or step.text("state") == "directory":
                links.pop(change.name, None)
        for each in permissions(step):
            if each.path not in links:
                given[fill(each.path, "*"), each.kind] = each.value
            elif _follows(step, each) and _matters(each, given.get((fill(links[each.path], "*"), each.kind))):
                message = f"sets the {each.kind} {each.value} on the link {each.path}, "
                yield step.problem("mode-through-link", f"{message}which changes its target {links[each.path]}")


def _resolved(target: str, link: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(link), target)) if is_known(target) else target


def _follows(step: Step, permission: Permission) -> bool:
    if step.module:  # Who writes `follow: true` means the target.
        return step.module == "file" and "follow" not in step.args
    return step.program == "chmod" or not (permission.is_recursive or step.has_option("h", "--no-dereference"))


def _matters(permission: Permission, of_target: str | None) -> bool:
    """Most targets belong to root already, and `+x` can only be meant for the target."""
    if permission.kind == "mode":
        return permission.value != of_target and "+" not in permission.value
    return permission.value != (of_target or "root")
