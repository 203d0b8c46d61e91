import re
from collections.abc import Iterator

from hookcheck.api import FREE_FORM, Inspection, Problem, Severity
from hookcheck_rules.day2.modules import module_of, outline_of

_OWN_PROGRAM = re.compile(r"""\s*["']?\{\{\s*(?:playbook_dir|role_path)\s*\}\}/([\w./-]+)""")


def inspect(inspection: Inspection) -> Iterator[Problem]:
    if not (details := module_of(inspection)):
        return
    rule, module, outline = "lost-in-archive", inspection.bundle.path, outline_of(inspection)
    for path in sorted(path for path in outline.files if not path.is_relative_to(module)):
        tasks = (task for task in outline.tasks if task.action and path.name in str(task.action.args))
        span = next((task.span for task in tasks if task.file.is_relative_to(module)), details.hook.span)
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
