"""What the rules of this group share."""

from typing import cast

from hookcheck.api import Inspection
from hookcheck.formats.helmsman.fields import STAGES
from hookcheck.formats.helmsman.reading import DsfReading
from hookcheck.formats.helmsman.releases import Deployment


def deployment_of(inspection: Inspection) -> Deployment:
    return cast(Deployment, inspection.bundle.details)


def readings(inspection: Inspection) -> tuple[DsfReading, ...]:
    return deployment_of(inspection).readings


def holds_hooks(value: object, depth: int = 2) -> bool:
    """Losing a key is graver if hooks go with it."""
    if not isinstance(value, dict) or not depth:
        return False
    return any(key in STAGES or holds_hooks(item, depth - 1) for key, item in value.items())
