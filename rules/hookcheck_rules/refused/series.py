"""The releases of Ansible that a bundle is judged against."""

from functools import reduce
from operator import or_
from typing import NamedTuple

from hookcheck.api import Inspection, Severity
from hookcheck_rules import tables
from hookcheck_rules.refused.requirements import Requirement, numbers, requirements_of
from hookcheck_rules.tables import BUILTIN, each_of, newest, version_in


class Verdict(NamedTuple):
    severity: Severity
    where: str  # Such as " in ansible-core 2.14 and later". Empty if no release accepts it.


class Series(NamedTuple):
    collection: str
    possible: int  # The releases that may run the code.
    needed: int  # Those that it must work with.
    is_exact: bool = True  # False if the project asks for a version that is older or newer than the tables.
    requirement: Requirement | None = None

    def judge(self, refusing: int) -> Verdict | None:
        """An error if all possible releases refuse, and a warning if a needed one does."""
        if not refusing & self.needed:
            return None
        is_certain = self.is_exact and not self.possible & ~refusing
        return Verdict(Severity.ERROR if is_certain else Severity.WARNING, self._where(refusing))

    def _where(self, refusing: int) -> str:
        shipping = tables.shipping(self.collection)
        accepting, refusing = shipping & ~refusing, shipping & refusing
        if not accepting:
            return ""
        title = "ansible-core" if self.collection == BUILTIN else self.collection
        later = [release for release in each_of(refusing) if release > accepting]
        if later and later[-1] == newest(shipping) and self.needed >= later[0]:
            return f" in {title} {self._short(later[0])} and later"
        return f" in {title} {self._short(newest(refusing & self.needed))}"

    def _short(self, release: int) -> str:
        return ".".join(version_in(self.collection, release).split(".")[:2])


class Releases:
    """Get it through `inspection.shared`."""

    def __init__(self, inspection: Inspection) -> None:
        bundle = inspection.bundle
        self.platform = reduce(or_, map(tables.release_with, bundle.ansible_cores), 0)
        self._requirements = [] if self.platform else requirements_of(inspection)
        self._cases = [case.ansible for case in inspection.project.config.cases_of(bundle.path) if case.ansible]
        self._series: dict[str, Series] = {}

    def of(self, collection: str) -> Series:
        if collection not in self._series:
            self._series[collection] = self._choose(collection)
        return self._series[collection]

    def _choose(self, collection: str) -> Series:
        shipping = tables.shipping(collection)
        if self.platform:
            return Series(collection, self.platform, self.platform)
        stated = [each for each in self._requirements if each.project == collection]
        stated += [each for each in self._requirements if each.project == "ansible"]
        # What is installed says more than what is promised.
        requirement = min(stated, key=lambda each: each.is_promise, default=None)
        admitted, is_exact = _admitted(requirement) if requirement else (shipping, True)
        if not admitted & shipping:
            admitted, is_exact = shipping, False
        admitted &= shipping
        needed = admitted if requirement and requirement.is_promise and collection == BUILTIN else newest(admitted)
        if collection == BUILTIN and self._cases:
            tested = reduce(or_, (newest(_admitted(Requirement(BUILTIN, series))[0]) for series in self._cases))
            admitted, needed = (admitted | tested, needed | tested) if requirement else (tested, tested)
        return Series(collection, admitted, needed, is_exact, requirement)


def _admitted(requirement: Requirement) -> tuple[int, bool]:
    """The releases that stand for it, and whether they are of the series that it asks for."""
    project = requirement.project
    versions = {release: version_in(project, release) for release in each_of(tables.shipping(project))}
    if admitted := sum(release for release, version in versions.items() if requirement.admits(version)):
        return admitted, True
    # A later release of the same series has only added things.
    length = 2 if project == BUILTIN else 1
    later = [release for release, version in versions.items() if numbers(version) >= requirement.bound]
    closest = min(later, key=lambda release: numbers(versions[release]), default=max(versions))
    is_same_series = numbers(versions[closest])[:length] == requirement.bound[:length]
    return closest, bool(later) and is_same_series
