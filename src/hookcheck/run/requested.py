"""Which of the checks that are made on request a run makes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hookcheck.checking import Check
from hookcheck.model.errors import UsageError, nearest
from hookcheck.model.settings import Config
from hookcheck.run.options import RunOptions

ALL, NONE = "all", "none"
_UPGRADE = "upgrade"  # It is asked for by naming a revision.
_FLAG, _UPGRADE_FLAG = "--hookcheck-checks", "--hookcheck-upgrade-from=REF"


@dataclass(frozen=True, slots=True)
class Requested:
    made: tuple[Check, ...]
    left_out: tuple[str, ...]  # Each is some checks' names, with the option that adds them.


def requested(checks: Sequence[Check], config: Config, options: RunOptions) -> Requested:
    """The command line takes the place of the configuration. Raises `UsageError` for a name that will not do."""
    known = [check.name for check in checks]
    _refuse_unknown(config.checks, [*known, ALL], f"{config.file}: `checks`")
    _refuse_unknown(options.checks, [*known, ALL, NONE], _FLAG)
    _refuse_skips(checks, config)
    if _UPGRADE in options.checks and options.upgrade_from is None:
        raise UsageError(f"the check {_UPGRADE} needs a revision to start from", f"Add {_UPGRADE_FLAG}.")
    names = options.checks or config.checks

    def is_made(check: Check) -> bool:
        if check.name == _UPGRADE:
            return options.upgrade_from is not None
        return not check.on_request or ALL in names or check.name in names

    others = [check.name for check in checks if not is_made(check) and check.name != _UPGRADE]
    left_out = [f"{', '.join(others)} ({_FLAG}={ALL})"] if others else []
    if _UPGRADE in known and options.upgrade_from is None:
        left_out.append(f"{_UPGRADE} ({_UPGRADE_FLAG})")
    return Requested(tuple(filter(is_made, checks)), tuple(left_out))


def _refuse_unknown(names: Iterable[str], known: Sequence[str], where: str) -> None:
    for name in names:
        if name not in known:
            close = nearest(name, known)
            remedy = f"Did you mean {close}?" if close else f"Choose from: {', '.join(known)}."
            raise UsageError(f"{where} names {name!r}, which is not a check", remedy)


def _refuse_skips(checks: Sequence[Check], config: Config) -> None:
    optional = [check.name for check in checks if check.on_request or check.may_be_skipped]
    for case in config.cases:
        where = f"{config.file}: the `skip` of the case {case.name!r}"
        _refuse_unknown(case.skip, [check.name for check in checks], where)
        if essential := [name for name in case.skip if name not in optional]:
            raise UsageError(
                f"{where} names {essential[0]}, which every case gets", f"A case can skip: {', '.join(optional)}."
            )
