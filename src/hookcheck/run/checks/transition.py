"""`transition`: nodes that had the case before and then this one are as nodes that only had this one."""

from hookcheck.checking import CheckContext, Play
from hookcheck.harness.trace import Purpose
from hookcheck.hookspecs import traits_of
from hookcheck.model.errors import HookcheckError
from hookcheck.model.settings import Case
from hookcheck.run.cases import values
from hookcheck.run.checks.changeover import Changeover, Past, first_plans
from hookcheck.run.checks.wording import headline
from hookcheck.run.report.masking import Mask

_NODE_KEYS = ("ansible", "distribution", "prepare", "network")
_REMEDY = (
    "Write whole files, give an edit a pattern that also matches the old value, remove what the values no longer "
    "ask for, and redo or restart what was made from them. If no node goes from one case to the other, say so in "
    'the case: skip = { transition = "why" }.'
)


def applies(context: CheckContext) -> bool:
    traits = traits_of(context.bundle)
    return traits.takes_values and traits.converges and bool(_cases_before(context))


def _cases_before(context: CheckContext) -> list[Case]:
    cases = [case for case in context.project.config.cases_for(context.bundle) if case.run]
    names = [case.name for case in cases]
    return cases[: names.index(context.case.name)] if context.case.name in names else []


def _unlike(one: Case, other: Case) -> list[str]:
    """The keys that give the two cases different nodes."""
    keys = [key for key in _NODE_KEYS if getattr(one, key) != getattr(other, key)]
    settings = {**one.settings, **other.settings}
    return keys + [key for key in settings if one.settings.get(key) != other.settings.get(key)]


def _past(context: CheckContext) -> Past | str:
    before = _cases_before(context)
    alike = [case for case in before if not _unlike(case, context.case)]
    if not alike:
        keys = ", ".join(f"`{key}`" for key in _unlike(before[-1], context.case))
        return f"no earlier case runs on like nodes: the case {before[-1].name!r} differs in {keys}"
    case = alike[-1]
    name = f"the case {case.name!r}"
    try:
        chosen = values.for_case(context.bundle, case, context.project.config.directory)
    except HookcheckError as error:
        return f"{name} cannot be run: {headline(Mask(case.secret_values).text(error.cause))}"
    plays = tuple(
        Play(chosen, plan=plan, purpose=Purpose.EARLIER, label=f"of {name}", case=case)
        for plan in first_plans(context.platform)
    )
    return Past(name, plays, _REMEDY, case.ignore)


CHECK = Changeover(Purpose.TRANSITION, _past).check("transition", applies)
