"""What goes wrong when the node's agent runs the playbook from the unpacked archive."""

import re
from collections.abc import Iterator
from pathlib import Path

from hookcheck.effects.outline.model import Outline
from hookcheck.model.errors import nearest
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.source import Span
from hookcheck.syntax.data import ParseError, listed
from hookcheck.syntax.files import Files
from hookcheck.syntax.tasks import FREE_FORM

_CONFIG = "ansible.cfg"
_FACT = re.compile(
    r"ansible_(?:distribution|os_family|architecture|kernel|hostname|fqdn|default_ipv|processor|mem|lsb|mounts|env$)"
)
_OWN_PROGRAM = re.compile(r"""\s*["']?\{\{\s*(?:playbook_dir|role_path)\s*\}\}/([\w./-]+)""")


def execution_problems(outline: Outline, module: Path, playbook: Path, files: Files) -> Iterator[Problem]:
    yield from _host_problems(outline)
    yield from _fact_problems(outline)
    yield from _handler_problems(outline)
    yield from _request_problems(outline)
    yield from _packing_problems(outline, module, playbook)
    yield from _config_problems(module, playbook, files)


def _host_problems(outline: Outline) -> Iterator[Problem]:
    for play in outline.plays:
        written = ",".join(map(str, listed(play["hosts"])))
        if not {"all", "*"} & set(re.split(r"[,:\s]+", written)):
            message = f"`hosts: {written}` may not match the machine: the names in the agent's inventory are not known"
            yield Problem("unmatched-hosts", message, play.key_span("hosts"))


def _fact_problems(outline: Outline) -> Iterator[Problem]:
    gathers = any(task.action and task.action.module in ("setup", "gather_facts") for task in outline.tasks)
    if gathers or not outline.complete or any(play.get("gather_facts") is not False for play in outline.plays):
        return
    defined = outline.defined
    for read in (read for task in outline.tasks for read in task.reads if not read.guarded):
        if _FACT.match(read.dotted.replace("ansible_facts.", "ansible_")) and read.name not in defined:
            message = f"`{read.dotted}` is a fact, but the play has `gather_facts: false`"
            yield Problem("undefined-value", message, read.span, remedy="Gather facts.", severity=Severity.WARNING)
            return


def _handler_problems(outline: Outline) -> Iterator[Problem]:
    if not outline.complete:
        return
    notified = [(name, task) for task in (*outline.tasks, *outline.handlers) for name in task.notifies]
    answered = {name for handler in outline.handlers for name in handler.answers_to}
    wanted = {each for name, _ in notified for each in (name, name.partition(" : ")[2])}
    if not any("{{" in name for name in answered):
        for name, task in notified:
            if "{{" not in name and answered.isdisjoint((name, name.partition(" : ")[2])):
                meant = nearest(name, answered)
                wanted.add(meant or name)
                remedy = f"Did you mean `{meant}`?" if meant else "Add the handler, or remove the `notify`."
                message = f"no handler is named `{name}` or listens to it, so the play fails once this task changes"
                yield Problem("unknown-handler", message, task.node.key_span("notify"), remedy=remedy)
    if any("{{" in name for name in wanted):
        return
    # The tasks of a file that a handler includes run with that handler.
    homes = {play.span.path for play in outline.plays}
    for handler in outline.handlers:
        is_own = handler.file in homes or (handler.file.parent.name, handler.file.stem) == ("handlers", "main")
        names = handler.answers_to
        can_be_notified = handler.action and not handler.action.module.startswith("import_")
        if is_own and can_be_notified and names and wanted.isdisjoint(names) and "{{" not in "".join(names):
            yield Problem("idle-handler", f"nothing notifies the handler `{names[0]}`", handler.span)


def _request_problems(outline: Outline) -> Iterator[Problem]:
    """The one fault of a reboot request that does not show in its effects."""
    for task in (*outline.tasks, *outline.handlers):
        name, args = (task.action.module, task.action.args) if task.action else ("", {})
        path = str(args.get("path", args.get("dest")))
        if not path.endswith("/reboot-required") or args.get("state") == "absent":
            continue
        if name not in ("lineinfile", "blockinfile") or args.get("create"):
            return  # It may be there for the tasks that follow.
        message = f"{path} does not exist after a boot, and without `create` this task then fails"
        yield Problem("reboot-request", message, task.span, remedy="Add `create: true`.")


def _packing_problems(outline: Outline, module: Path, playbook: Path) -> Iterator[Problem]:
    rule = "lost-in-archive"
    for path in sorted(path for path in outline.files if not path.is_relative_to(module)):
        tasks = (task for task in outline.tasks if task.action and path.name in str(task.action.args))
        span = next((task.span for task in tasks if task.file.is_relative_to(module)), Span(playbook))
        message = f"`{path.name}` is outside the module, so it is not in the archive"
        yield Problem(rule, message, span, remedy="Move it into the module.", severity=Severity.ERROR)
    for task in (*outline.tasks, *outline.handlers):
        name, args = (task.action.module, task.action.args) if task.action else ("", {})
        if name in ("copy", "template") and args.get("mode") == "preserve" and not args.get("remote_src"):
            message = "`mode: preserve` gives 0600, the mode of every file in an archive from Mirantis' builder"
            yield Problem(rule, message, task.span, remedy="State the mode.")
        elif name in ("command", "shell") and (own := _OWN_PROGRAM.match(str(args.get("cmd", args.get(FREE_FORM))))):
            message = f"`{own[1]}` is run directly, but its execute bit does not survive Mirantis' builder"
            yield Problem(rule, message, task.span, remedy="Run it with the `script` module, or name its interpreter.")


def _config_problems(module: Path, playbook: Path, files: Files) -> Iterator[Problem]:
    rule, path = "ansible-config", module / _CONFIG
    if not files.is_file(path):
        nearby = (*playbook.parents, *files.children(module))
        if stray := files.first_file(place / _CONFIG for place in nearby if place.is_relative_to(module)):
            remedy = "Move it next to `metadata.yaml`."
            yield Problem(rule, f"`{_CONFIG}` is read only at the module's root", Span(stray), remedy=remedy)
        return
    import configparser  # Few modules have such a file.

    parser = configparser.ConfigParser(inline_comment_prefixes=(";",), interpolation=None)
    try:
        parser.read_string(files.content(path).decode(errors="replace"))  # Ansible takes no byte-order mark.
    except ParseError as error:
        yield error.as_problem()
    except configparser.Error as error:
        line = getattr(error, "lineno", None) or next(iter(getattr(error, "errors", ())), (1,))[0]
        cause = str(error).splitlines()[0].replace("'<string>'", _CONFIG)
        remedy = "Write it as an INI file with sections such as `[defaults]`, in UTF-8 without a byte-order mark."
        yield Problem(rule, f"Ansible cannot read `{_CONFIG}`: {cause}", Span(path, line), (), remedy, Severity.ERROR)
    else:
        message = f"this `{_CONFIG}` replaces the platform's `/etc/ansible/mcc.cfg`; the two are not merged"
        yield Problem(rule, message, Span(path), severity=Severity.NOTE)
