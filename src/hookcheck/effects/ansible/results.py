"""What `register` holds: mostly unknown, but with what each part would say about the machine."""

from hookcheck.effects.commands.streams import FOUND
from hookcheck.effects.jinja.values import Partial, Sample, Truth, Unknown, negation
from hookcheck.effects.shell.result import Result
from hookcheck.model.effect import Guard, Test
from hookcheck.model.frozen import frozen
from hookcheck.model.holes import Hole, is_known

MAY_CHANGE = Unknown(Hole.UNKNOWN.named("changed"), (Guard(Test.CHANGED),), ())


@frozen
class Ran:
    """One run of a module."""

    result: Result | None = None
    changed: Truth = MAY_CHANGE
    examined: str = ""  # The path that `stat` was given.
    searched: tuple[str, ...] = ()  # The directories that `find` was given.
    is_fixed: bool = False  # It read only what no hook changes, so a test of it guards nothing.


def registered(name: str, ran: Ran, certain: bool) -> Partial:
    probed = Unknown((Hole.UNKNOWN if ran.is_fixed else Hole.PROBED).named(name))
    known: dict[str, object] = {
        "changed": ran.changed if certain or ran.changed is not True else Unknown(Hole.UNKNOWN.named(name)),
        "skipped": not certain and Unknown(Hole.UNKNOWN.named(name)),
    }
    if ran.examined:
        exists = Unknown(probed, (Guard(Test.EXISTS, ran.examined),), (Guard(Test.MISSING, ran.examined),))
        known["stat"] = Partial({"exists": exists, "path": ran.examined}, probed)
    if ran.searched:
        known["files"] = Sample(Partial({"path": f"{path.rstrip('/')}/{FOUND}"}, probed) for path in ran.searched)
    if ran.result:
        verdict, outputs = ran.result
        failed = negation(Unknown(probed, verdict.on_success, verdict.on_failure))
        known |= {"rc": failed, "failed": failed}
        output = outputs[0].rstrip("\n") if len(outputs) == 1 else ""
        if output and not Hole.PROBED.within(output):
            known |= dict.fromkeys(("stdout", "path"), output)
            known |= {"stdout_lines": output.splitlines()} if is_known(output) else {}
    return Partial(known, probed)
