from collections.abc import Iterator

from hookcheck.api import Inspection, ParseError, Problem, Severity, Span
from hookcheck_rules.day2.modules import module_of

_CONFIG = "ansible.cfg"


def inspect(inspection: Inspection) -> Iterator[Problem]:
    if not (details := module_of(inspection)):
        return
    module, files = inspection.bundle.path, inspection.project.files
    rule, path = "ansible-config", module / _CONFIG
    if not files.is_file(path):
        nearby = (*details.hook.span.path.parents, *files.children(module))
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
