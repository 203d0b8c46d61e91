"""Wraps a third party's run-time checks, so that whatever goes wrong in one carries the plugin's name."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from hookcheck.checking import Check, CheckContext, Fresh, Play, Query, Reboot, Request
from hookcheck.model.errors import HookcheckError
from hookcheck.model.verdict import CheckResult
from hookcheck.plugins.blame import Part
from hookcheck.plugins.conformance import conforming, each_conforming

_NAME = re.compile(r"(?!(lint|discovery)$)[\w-]+")  # Those two are items, though not checks.


def guarded_checks(plugin: str, answer: Iterable[Check]) -> list[Check]:
    return [_guarded(plugin, check) for check in each_conforming(answer, Check)]


def _guarded(plugin: str, check: Check) -> Check:
    if not _NAME.fullmatch(check.name):
        raise HookcheckError(
            f"a check cannot be called {check.name!r}.",
            "Use letters, digits and hyphens, and not `lint` or `discovery`.",
        )

    def rounds(context: CheckContext) -> list[Request]:
        return [_request(each) for each in conforming(check.rounds(context), Iterable, "its rounds")]

    part = Part(plugin, f"check {check.name}")
    return replace(
        check,
        judge=part.returning(CheckResult, check.judge),
        applies=part.returning(bool, lambda context: bool(check.applies(context))),
        rounds=part.returning(list, rounds),
    )


def _request(request: Request) -> Request:
    if isinstance(request, Reboot):
        return request
    if not isinstance(request, Play):
        return conforming(request, Fresh | Play | Query | Reboot, "an item of its rounds")
    conforming(request.values, Mapping[str, object] | None, "Play.values")  # Its plan is ours.
    return request
