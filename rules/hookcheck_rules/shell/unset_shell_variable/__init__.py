import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from hookcheck.api import Fix, Inspection, Problem, ScriptRun, Severity, ShellScript, edit_text, make_fix, nearest
from hookcheck_rules.shell.scripts import judge_scripts

_USUAL = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|SHLVL|LANG|LC_\w+|TERM|PWD|OLDPWD|IFS|PPID|LINENO|OPT(?:ARG|IND|ERR)|REPLY|PS\d|_"
    r"|BASH\w*|E?UID|GROUPS|HOSTNAME|S?RANDOM|SECONDS|EPOCH\w+|(?:OS|HOST|MACH)TYPE|FUNCNAME|PIPESTATUS|SHELLOPTS"
    r"|DIRSTACK|COPROC\w*|COLUMNS|LINES|SUDO_\w+|SSH_\w+|XDG_\w+|CI|CI_\w+|GITHUB_\w+"
)
_CAUSES = {
    "branch": "is set on only some of the ways here",
    "subshell": "is set only in a subshell, such as a stage of a pipeline",
    "later": "is not set until later",
    "elsewhere": "is not set at this point",
    "never": "is set neither by the script nor by what starts it",
}
_SETTINGS = (".env", ".envrc", ".toml", ".yaml", ".yml", ".json", ".hcl", ".md", "Makefile")


def inspect(inspection: Inspection) -> Iterator[Problem]:
    return judge_scripts(inspection, partial(_problems, inspection))


def _problems(inspection: Inspection, script: ScriptRun) -> Iterator[Problem]:
    if script.is_sourced or (script.is_computed and script.is_rough):
        return
    reads, assigned = script.unset_reads()
    for read in reads:
        name, remedy = read.name, f"Set it first, or write `${{{read.name}:-}}`."
        meant = _near_miss(name, assigned | script.environment) if read.cause == "never" else None
        if name in script.environment or _USUAL.fullmatch(name):
            continue
        is_certain = read.cause == "never" and _is_surely_unset(name, inspection, script)
        if read.cause == "argument":
            if _has_params(inspection) and not read.function:
                continue
            callee = f"`{read.function}` is called" if read.function else "the script is started"
            message = f"`${name}` is not set, as {callee} without that argument, so `set -u` stops the script"
            remedy = f"Pass it, or write `${{{name}:-}}`."
        elif read.cause == "never" and _is_param(name, inspection, script, is_test=read.is_test):
            continue
        elif read.is_test and (is_certain or not _is_supplied(name, inspection, script)):
            message = f"`set -u` stops the script at this test of `${name}`, just when the variable is not set"
        elif not is_certain and _may_be_input(name, read.cause, inspection, script, is_near_miss=bool(meant)):
            continue
        else:
            message = f"`${name}` {_CAUSES[read.cause]}, so `set -u` may stop the script"
        remedy = f"Did you mean `{meant}`?" if meant else remedy
        problem = script.problem("unset-shell-variable", message, read.span, remedy)
        yield replace(problem, severity=Severity.ERROR if is_certain else None, fixes=_renamed(script, name, meant))


def _renamed(script: ScriptRun, name: str, meant: str | None) -> tuple[Fix, ...]:
    if not meant:
        return ()
    uses = re.finditer(rf"(?<!\\)\$\{{?({name})\b", script.text)
    return make_fix(f"Write `{meant}`", *(edit_text(script.text, *use.span(1), meant) for use in uses))


def _is_surely_unset(name: str, inspection: Inspection, script: ScriptRun) -> bool:
    """The project shows all of the environment that the hook gets, as when a GitHub workflow runs Helmsman."""
    if script.has_open_environment or script.tolerated or name.startswith("RUNNER_"):
        return False
    export = re.compile(rf"\bexport .*\b{name}\b")
    return any(
        (inherited := getattr(activity.hook.code, "inherits", None)) is not None
        and name not in inherited
        and not any(export.search(each.text) for each in activity.script_runs if each is not script)
        for activity in inspection.activities
        if script in activity.script_runs
    )


def _has_params(inspection: Inspection) -> bool:
    """openFuyao's own rules judge a script's arguments and its params."""
    return inspection.bundle.format == "openfuyao"


def _is_param(name: str, inspection: Inspection, script: ScriptRun, *, is_test: bool) -> bool:
    """Whether `undeclared-script-param` or `unrendered-script-param` reports it."""
    if not _has_params(inspection):
        return False
    configs = (inspection.project.files.glance(hook.span.path) for hook in inspection.bundle.hooks)
    is_undeclared = f"${{{name}}}" in script.text and not is_test
    return is_undeclared or name == "NODE_IP" or any(f'"{name}"' in config for config in configs)


def _may_be_input(name: str, cause: str, inspection: Inspection, script: ScriptRun, *, is_near_miss: bool) -> bool:
    if cause in ("branch", "subshell"):
        return _is_supplied(name, inspection, script)
    if re.search(rf"(?:^|\s)#.*\b{name}\b", script.text, re.MULTILINE) and name.isupper():
        return script.has_open_environment or _is_supplied(name, inspection, script)
    if script.has_open_environment and (name.isupper() or name.endswith("_proxy")) and not is_near_miss:
        is_extended = re.search(rf"\b{name}=.*\$\{{?{name}\b", script.text)  # As in `FLAGS="$FLAGS -v"`.
        return cause != "later" or bool(is_extended) or _is_supplied(name, inspection, script)
    return _is_supplied(name, inspection, script)


def _is_supplied(name: str, inspection: Inspection, script: ScriptRun) -> bool:
    """Whether the project shows something that puts the variable into the script's environment."""
    setting = re.compile(rf"\b{name}=")
    for activity in inspection.activities:
        changes = (effect.change for effect in activity.effects)
        if any(
            each.name.startswith("/etc/") and setting.search(each.content or "") and each.content != script.text
            for each in changes
        ):
            return True
    codes = [hook.code for hook in inspection.bundle.hooks]
    if any(map(inspection.outline, inspection.bundle.hooks)):
        return "" in script.environment  # An `environment` that is a template.
    if any(isinstance(code, ShellScript) and code.shell for code in codes):
        return False
    files, own = inspection.project.files, script.text.span().path
    root = next((parent for parent in reversed(own.parents) if files.is_dir(parent)), own.parent)
    word = re.compile(rf"\b{name}\b" if name.isupper() else rf"\b{name} ?=")
    return any(word.search(files.glance(path)) for path in files.holding(name, root, _SETTINGS))


def _near_miss(name: str, names: Iterable[str]) -> str | None:
    """A name that differs in case, or by one letter or one swap. `NODE1` and `NODE2` are two names."""
    close = [other for other in sorted(names) if len(other) > 3 and _is_slip(name.lower(), other.lower())]
    # `dir=$DIR` copies an input.
    return nearest(name, [other for other in close if other.isupper() == name.isupper()])


def _is_slip(one: str, other: str) -> bool:
    while one and other and one[0] == other[0]:
        one, other = one[1:], other[1:]
    while one and other and one[-1] == other[-1]:
        one, other = one[:-1], other[:-1]
    is_small = max(len(one), len(other)) <= 1 or (len(one) == 2 and one == other[::-1])
    return is_small and not any(map(str.isdigit, one + other))
