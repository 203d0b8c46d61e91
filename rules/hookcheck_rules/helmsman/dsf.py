"""What the rules of this group share."""

from typing import cast

from hookcheck.api import Inspection
from hookcheck.formats.helmsman.reading import DsfReading
from hookcheck.formats.helmsman.releases import Deployment


def deployment_of(inspection: Inspection) -> Deployment:
    return cast(Deployment, inspection.bundle.details)


def readings(inspection: Inspection) -> tuple[DsfReading, ...]:
    return deployment_of(inspection).readings
