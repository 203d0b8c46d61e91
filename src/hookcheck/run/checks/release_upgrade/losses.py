"""Sorts the releases and claims that go into those that fail the check, and those that are meant to go."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from hookcheck.harness.releases import Departure, Fate
from hookcheck.model.settings import AllowedLoss
from hookcheck.run.checks.release_upgrade.claims import ClaimChange


@dataclass(slots=True)
class Losses:
    allowed: Sequence[AllowedLoss]
    failures: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    _meant: set[str] = field(default_factory=set)  # The releases whose claims may go with them.

    def add_release(self, departure: Departure, place: str) -> None:
        told = f"the release {departure.release} ({place}) {departure.told}"
        reason = self._reason("release", departure.release)
        if reason or departure.fate is Fate.SWITCHED_OFF:
            self._meant.add(departure.release)
        if departure.fate is Fate.LOST:
            self._add(told, departure.remedy, "release", departure.release, reason)
        else:
            self.warnings.append(told)

    def add_claims(self, changes: Iterable[ClaimChange]) -> None:
        """After the releases."""
        namespaces = {release.partition("/")[0] for release in self._meant}
        for change in changes:
            told = f"PersistentVolumeClaim {change.claim} {change.told}"
            # One that a hook made belongs to no release.
            is_meant = change.release in self._meant if change.release else change.claim.partition("/")[0] in namespaces
            if not change.remedy:
                self.warnings.append(told)
            elif is_meant:
                self.warnings.append(f"{told}. Its release is meant to go")
            else:
                self._add(told, change.remedy, "claim", change.claim, self._reason("claim", change.claim))

    def _add(self, told: str, remedy: str, key: str, name: str, reason: str) -> None:
        if reason:
            self.warnings.append(f"{told}. That is allowed: {reason}")
        else:
            table = f"[[allow_loss]] with `{key} = {json.dumps(name)}` and a `reason`"
            self.failures.append(f"{told}.\n  {remedy}\n  To accept the loss, give the configuration an {table}.")

    def _reason(self, key: str, name: str) -> str:
        return next((each.reason for each in self.allowed if getattr(each, key) == name), "")
