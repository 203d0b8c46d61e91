"""A k0sctl cluster file. Each host lists commands to run before and after an action, such as `apply`."""

from collections.abc import Iterator
from pathlib import Path

from hookcheck.api import Bundle, Claim, Hook, ParseError, Plan, Project, Search, ShellScript, Span, Step, Text

_PHASES = ("before", "after")


def find(search: Search) -> Iterator[Claim]:
    for path in search.files:
        if path.suffix in (".yaml", ".yml") and _is_cluster_file(path, search.project):
            yield Claim(path, owns=(path,))


def load(claim: Claim, project: Project) -> Bundle:
    """A `ParseError` raised here becomes a finding."""
    top = Span(claim.path)
    spec = _member(project.files.yaml(claim.path), "spec", dict, top)
    plans: dict[str, list[Step]] = {}
    for number, host in enumerate(_member(spec, "hosts", list, top), start=1):
        actions = _member(host, "hooks", dict, top)
        for action in actions:
            steps = plans.setdefault(action, [])
            for hook in _hooks(action, _member(actions, action, dict, top), top):
                steps.append(Step(f"{action}-{len(steps) + 1}", hook, target=f"host-{number}"))
    hooks = tuple(step.hook for steps in plans.values() for step in steps)
    actions = sorted(plans, key=lambda action: action != "apply")  # The first plan is the one for new hosts.
    return Bundle(claim.path, "k0sctl", hooks, tuple(Plan(action, tuple(plans[action])) for action in actions))


def _is_cluster_file(path: Path, project: Project) -> bool:
    """By its text, so that one that does not parse is still claimed and reported."""
    try:
        return "k0sctl.k0sproject.io/" in project.files.text(path)
    except ParseError:
        return False


def _hooks(action: str, phases: dict, top: Span) -> Iterator[Hook]:
    for phase in _PHASES:
        for number, command in enumerate(_member(phases, phase, list, top), start=1):
            if not isinstance(command, Text):  # A string that knows where it was written.
                raise ParseError(f"command {number} of `{action}.{phase}` is not a string", top)
            stage = f"{action}.{phase}"
            yield Hook(f"{stage}.{number}", stage, command.span(), ShellScript(command, shell="sh"))


def _member(mapping: object, key: str, kind: type, top: Span):
    if not isinstance(mapping, dict):
        raise ParseError(f"what should hold `{key}` is not a mapping", top)
    value = mapping.get(key) or kind()
    if not isinstance(value, kind):
        raise ParseError(f"`{key}` is not a {'list' if kind is list else 'mapping'}", top)
    return value
