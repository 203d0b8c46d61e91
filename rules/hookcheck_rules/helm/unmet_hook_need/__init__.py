from collections.abc import Iterator

from hookcheck.api import Inspection, Map, Need, Problem, Severity, dig, mappings, pod_needs, show
from hookcheck.formats.helm.documents import Document
from hookcheck.formats.helm.hooks import EVENTS, is_ordinary
from hookcheck_rules.helm.releases import releases, title
from hookcheck_rules.helm.timeline import Moment

_BINDINGS = ("RoleBinding", "ClusterRoleBinding")


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for release in releases(inspection):
        for event in dict.fromkeys(EVENTS.values()):
            hooks = release.hooks_at(event)
            for index, hook in enumerate(hooks):
                if hook.is_awaited:  # Any other can wait for what comes later.
                    yield from _problems(Moment(release, event, hooks[:index], hook))


def _problems(moment: Moment) -> Iterator[Problem]:
    document, via = moment.hook.document, moment.release.values.via
    subject, namespace = f"the {moment.event} hook `{show(document.name)}`", moment.release.namespace_of(document)
    needs = pod_needs(document.content)
    unmet = {need: why for need in needs if (why := moment.why_absent(need.kind, need.name, namespace))}
    for need, why in unmet.items():
        message = f"{subject} needs the {need.kind} `{need.name}`, which {why}"
        yield Problem("unmet-hook-need", message, need.span, via, stage=moment.event)
    account = next((need for need in needs if need.kind == "ServiceAccount"), None)
    if account and account not in unmet:
        for rights, why in _absent_rights(account, namespace, moment):
            message = f"{subject} runs without the rights of {rights}, which {why}"
            yield Problem("unmet-hook-need", message, account.span, via, "", Severity.WARNING, moment.event)


def _absent_rights(account: Need, namespace: str, moment: Moment) -> list[tuple[str, str]]:
    """An account that has other rights may not need those that the release itself brings."""
    content = moment.hook.document.content
    if (dig(content, "spec", "template", "spec") or content.get("spec") or {}).get(
        "automountServiceAccountToken"
    ) is False:
        return []
    bindings = [
        each for each in moment.documents if each.kind in _BINDINGS and _binds(each, account, namespace, moment)
    ]
    absent = {each: lack for each in bindings if (lack := _lack(each, moment))}
    own = [hook.document for hook in moment.release.hooks_at(moment.event)]
    has_other_rights = len(absent) < len(bindings)
    return [lack for each, lack in absent.items() if not has_other_rights or (not is_ordinary(each) and each in own)]


def _binds(binding: Document, account: Need, namespace: str, moment: Moment) -> bool:
    def is_account(subject: Map) -> bool:
        place = subject.get("namespace") or moment.release.namespace_of(binding)
        return (subject.get("kind"), subject.get("name"), place) == ("ServiceAccount", account.name, namespace)

    return any(map(is_account, mappings(binding.content.get("subjects"))))


def _lack(binding: Document, moment: Moment) -> tuple[str, str] | None:
    namespace = moment.release.namespace_of(binding)
    if why := moment.why_absent(binding.kind, binding.name, namespace):
        return title(binding), why
    kind, name = (str(dig(binding.content, "roleRef", key)) for key in ("kind", "name"))
    why = moment.why_absent(kind, name, namespace)
    return (show(f"the {kind} `{name}`"), why) if why else None
