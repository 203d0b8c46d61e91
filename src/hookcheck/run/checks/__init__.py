"""The built-in run-time checks. Each is one module, whose `CHECK` holds its rounds and its judge."""

from importlib import import_module
from typing import TYPE_CHECKING

from hookcheck.hookspecs import hookimpl

if TYPE_CHECKING:
    from hookcheck.checking import Check
    from hookcheck.model.validator import Validator

_MODULES = (
    "accepted",
    "apply",
    "idempotent",
    "healthy",
    "reset",
    "order",
    "success",
    "persistent",
    "transition",
    "resumable",
    "upgrade",
    "forbidden",
)  # In the order of their items.


@hookimpl
def hookcheck_checks() -> "list[Check]":
    """They are imported only now, as lint loads every plugin and needs none of them."""
    return [import_module(f"{__name__}.{name}").CHECK for name in _MODULES]


@hookimpl
def hookcheck_validators() -> "list[Validator]":
    from hookcheck.run.checks.health.validators import VALIDATORS

    return list(VALIDATORS)
