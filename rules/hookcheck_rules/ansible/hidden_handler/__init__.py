from collections.abc import Iterator
from itertools import combinations

from hookcheck.api import Hop, Inspection, Outline, Problem, Span, Task, listed
from hookcheck_rules.ansible.handlers import has_own_name, plays
from hookcheck_rules.ansible.outlines import outlines

_SERVICE_MODULES = ("service", "systemd", "systemd_service")
_RELOADS = ("daemon_reload", "daemon-reload")


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for _, outline in outlines(inspection):
        for tasks, handlers in plays(outline):
            namesakes: dict[str, dict[Span, Task]] = {}
            for handler in filter(has_own_name, handlers):
                if isinstance(name := handler.node.get("name"), str) and "{{" not in name:
                    namesakes.setdefault(name, {})[handler.span] = handler
            for name, same in namesakes.items():
                for first, last in combinations(same.values(), 2):
                    by_name = any(_names(task, first, last) for task in tasks)
                    if _hides(last, first, outline) and (by_name or any(_calls(task, first, last) for task in tasks)):
                        runs = "only one of the two runs" if by_name else "ansible-core 2.16 runs only one of the two"
                        message = f"another handler of the play is also named `{name}`, and {runs}"
                        via = (Hop(last.span, "the other handler, which does something else"),)
                        yield Problem("hidden-handler", message, first.node.key_span("name"), via)


def _hides(last: Task, first: Task, outline: Outline) -> bool:
    if first.play is not last.play or _work(first) == _work(last):
        return False
    return first.role == last.role or not (_may_be_absent(first, outline) or _may_be_absent(last, outline))


def _work(handler: Task) -> object:
    assert handler.action
    module, args = handler.action.module, handler.action.args
    if module in _SERVICE_MODULES and "name" in args:
        module, args = "service", {"name": str(args["name"]).removesuffix(".service"), "state": args.get("state")}
    elif module in _SERVICE_MODULES and any(key in args for key in _RELOADS):
        module, args = "service", {}
    loops = [value for key, value in handler.node.items() if key == "loop" or str(key).startswith("with_")]
    return module, args, loops, listed(handler.node.get("when")), handler.notifies


def _may_be_absent(handler: Task, outline: Outline) -> bool:
    """The handlers of a role that is included under a condition are loaded only if that holds."""
    includes = (task for task in outline.tasks if task.play is handler.play and task.whens)
    is_conditional = len(handler.whens) > len(listed(handler.node.get("when")))
    return is_conditional and any(
        task.action and task.action.module == "include_role" and handler.whens[: len(task.whens)] == task.whens
        for task in includes
    )


def _calls(task: Task, first: Task, last: Task) -> bool:
    """Whether the task notifies a topic that both listen to."""
    topics = (topic for topic in listed(first.node.get("listen")) if topic in listed(last.node.get("listen")))
    return any(topic in task.notifies for topic in topics)


def _names(task: Task, first: Task, last: Task) -> bool:
    """Whether the task means the first one. A task of another role most likely means that role's own."""
    return first.node["name"] in task.notifies and (first.role == last.role or task.role != last.role or not first.role)
