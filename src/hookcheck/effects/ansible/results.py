"""What `register` holds: mostly unknown, but with what each part would say about the machine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hookcheck.effects.ansible.deferred import Tentative
from hookcheck.effects.commands.streams import FOUND
from hookcheck.effects.jinja.values import Navigable, Partial, Sample, Truth, Undefined, Unknown, negation
from hookcheck.effects.shell.result import Result
from hookcheck.model.effect import Guard, Test
from hookcheck.model.holes import Hole, derived, is_known

MAY_CHANGE = Unknown(Hole.UNKNOWN.named("changed"), (Guard(Test.CHANGED),), ())


class Ran(NamedTuple):
    """One run of a module."""

    result: Result | None = None
    changed: Truth = MAY_CHANGE
    examined: str = ""  # The path that `stat` was given.
    searched: tuple[str, ...] = ()  # The directories that `find` was given.
    is_fixed: bool = False  # It read only what no hook changes, so a test of it guards nothing.
    may_skip: bool = False  # The module may report that it skipped its work, as in check mode.


@dataclass(frozen=True, slots=True)
class _Stat:
    path: str
    probed: Unknown

    def lookup(self, name: str) -> object:
        if name == "exists":
            return Unknown(self.probed, (Guard(Test.EXISTS, self.path),), (Guard(Test.MISSING, self.path),))
        return self.path if name == "path" else Unknown(derived(f"stat.{name}", self.probed))


def registered(name: str, ran: Ran, certain: bool) -> Partial:
    """Unless it is `certain` to run, this stands for the result of a skipped task too, which has few keys."""
    open_ended = Unknown(Hole.UNKNOWN.named(name))
    probed = open_ended if ran.is_fixed else Unknown(Hole.PROBED.named(name))
    is_whole = certain and not ran.may_skip
    known: dict[str, object] = {
        "changed": ran.changed if is_whole or ran.changed is not True else open_ended,
        "skipped": Undefined("skipped") if is_whole else open_ended,
    }
    if ran.examined:
        known["stat"] = Navigable(probed, _Stat(ran.examined, probed))
    if ran.searched:
        known["files"] = Sample(Partial({"path": f"{path.rstrip('/')}/{FOUND}"}, probed) for path in ran.searched)
    if ran.result:
        verdict, outputs = ran.result
        failed = negation(Unknown(probed, verdict.on_success, verdict.on_failure))
        known |= {"rc": failed, "failed": failed}
        output = outputs[0].rstrip("\n") if len(outputs) == 1 else ""
        if output and not Hole.PROBED.within(output):
            printed: dict[str, object] = dict.fromkeys(("stdout", "path"), output)
            printed |= {"stdout_lines": output.splitlines()} if is_known(output) else {}
            known |= {key: value if is_whole else Tentative(value) for key, value in printed.items()}
    return Partial(known, probed)


def skipped(name: str) -> Partial:
    known = {"changed": False, "failed": Undefined("failed"), "skipped": True}
    return Partial(known, Unknown(Hole.PROBED.named(name)))


def gathered(name: str, results: Sequence[Mapping[str, object]]) -> Partial:
    """The result of a loop, from those of its passes."""
    if all(result["changed"] is False for result in results):
        changed: Truth = False
    else:
        changed = any(result["changed"] is True for result in results) or MAY_CHANGE
    known: dict[str, object] = {"changed": changed, "results": Sample(results) if results else []}
    if all(result["skipped"] is True for result in results):
        known["skipped"] = True
    return Partial(known, Unknown(Hole.PROBED.named(name)))
