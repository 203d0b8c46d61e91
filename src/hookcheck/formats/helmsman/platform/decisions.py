"""What Helmsman decides for each release of a cluster that an earlier DSF set up. See its decision_maker.go."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from hookcheck.formats.helmsman import dependencies
from hookcheck.formats.helmsman.platform.revision import PLACEHOLDERS, Revision, key_of
from hookcheck.formats.helmsman.platform.schedule import TARGET, release_hook
from hookcheck.formats.helmsman.releases import Release
from hookcheck.harness.releases import Departure, Fate, Upgrade
from hookcheck.model.bundle import Hook, Plan, Program, Step
from hookcheck.model.holes import is_known, show
from hookcheck.model.source import Span

UNINSTALL = "uninstall"  # The stage of a step that removes a release of the earlier DSF.
_UNTRACKED_PRIORITY = -800
_SWITCH_OFF = "If it is meant to go, keep its entry with `enabled: false`, which also fires its delete hooks."

_Work = tuple[int, Sequence[Hook]]  # With its priority.


@dataclass(frozen=True, slots=True)
class UpgradePlan(Plan):
    unless_up_to_date: frozenset[str] = frozenset()  # The apps whose steps are left out if their diff is empty.


@dataclass(frozen=True)
class Decisions:
    old: Revision
    new: Revision

    def upgrade(self) -> Upgrade:
        work = sorted((*self._uninstalls(), *map(self._work, self.new.considered)), key=lambda each: each[0])
        steps = tuple(Step(f"{hook.name}/{hook.stage}", hook, TARGET) for _, hooks in work for hook in hooks)
        kept = [release for release in self.new.installed.values() if self._is_seen(release)]
        protected = frozenset(key_of(release) for release in kept if release.protected)
        upgraded = [release for release in kept if not release.protected]
        return Upgrade(
            self.old.history(),
            UpgradePlan("upgrade", steps, frozenset(each.app for each in upgraded if self._may_be_up_to_date(each))),
            tuple(filter(None, map(self._departure, self.old.installed.values()))),
            self._refusal(kept),
            untouched=protected,
            notes=tuple(self._notes(protected, upgraded)),
            faults=(*self._no_longer_substituted(upgraded), *self._no_longer_supplied(upgraded)),
        )

    def _is_seen(self, release: Release) -> bool:
        """Whether Helmsman finds it in the cluster. It looks only in the namespaces that the DSF declares."""
        return release.tracked and key_of(release) in self.old.installed

    @cached_property
    def _has_same_context(self) -> bool:
        override = self.new.invocation.values("context-override")[-1:]
        return self.new.context == next(iter(override), self.old.context)

    def _refusal(self, kept: Sequence[Release]) -> str:
        if not kept or self._has_same_context or self.new.invocation.has("migrate-context"):
            return ""
        if not is_known(self.old.context + self.new.context):
            return ""
        return (
            f"`context` changes from `{self.old.context}` to `{self.new.context}`, so Helmsman stops at the release "
            f'{show(key_of(kept[0]))}: it "already exists but is not managed by the current context".\n'
            "Keep the context, or deploy with `--migrate-context`."
        )

    def _no_longer_substituted(self, upgraded: Sequence[Release]) -> Iterator[str]:
        for flag in PLACEHOLDERS:
            if not (self.old.invocation.has(flag) and self.new.invocation.declared) or self.new.invocation.has(flag):
                continue
            for release in upgraded:
                if left := self.old.placeholders(self._former(release), flag) & self.new.placeholders(release, flag):
                    names = ", ".join(f"`{each}`" for each in sorted(left))
                    yield (
                        f"the release {show(key_of(release))} now gets {names} as plain text, as Helmsman is no longer "
                        f"run with `--{flag}`.\n  Keep the flag, or give those values in another way."
                    )

    def _no_longer_supplied(self, upgraded: Sequence[Release]) -> Iterator[str]:
        for release in upgraded:
            now = self.new.supply(release)
            if now.lacking and not now.is_ignored and self.old.supply(self._former(release)).is_shown:
                names = ", ".join(f"`{each.name}`" for each in now.lacking)
                yield (
                    f"helm refuses the chart of the release {show(key_of(release))}: `charts/` lacks {names}, and "
                    f"nothing in the project fetches dependencies.\n  {dependencies.REMEDY}"
                )

    def _work(self, release: Release) -> _Work:
        def between(action: str, helm: Hook) -> list[Hook]:
            before, after = (self.new.hooks.get((release.app, when + action)) for when in ("pre", "post"))
            return [hook for hook in (before, helm, after) if hook]

        is_seen = self._is_seen(release)
        if is_seen and release.protected:
            return 0, ()
        if release.enabled:
            action = "Upgrade" if is_seen and not self._is_replaced(release) else "Install"
            return release.priority, between(action, release_hook(release))
        if is_seen and self._has_same_context:
            sign = -1 if self.new.deployment.reverse_delete else 1
            return sign * release.priority, between("Delete", _uninstall(release, release.span))
        return 0, ()

    def _uninstalls(self) -> Iterator[_Work]:
        """Those that fire no hook."""
        for key, release in self.old.installed.items():
            now = self.new.declared.get(key)
            if self._is_replaced(now) if now else not self._why_spared(release):
                yield _UNTRACKED_PRIORITY, [_uninstall(release, now.span if now else Span(self.new.path))]

    def _is_replaced(self, release: Release) -> bool:
        if not (release.enabled and release.targeted and self._is_seen(release)) or release.protected:
            return False
        is_renamed = self.old.chart(self._former(release)).name != self.new.chart(release).name
        return is_renamed and self.new.invocation.has("replace-on-rename")

    def _why_spared(self, release: Release) -> str:
        """Why Helmsman does not uninstall a release that the DSF no longer has. Protection is no reason."""
        invocation, considered = self.new.invocation, self.new.considered
        if invocation.has("keep-untracked-releases"):
            return "Helmsman is run with `--keep-untracked-releases`"
        if all(each.name != release.namespace for each in self.new.deployment.namespaces):
            return "its namespace is not under `namespaces`"
        if self.new.context != self.old.context:
            return "it belongs to the former `context`"
        if invocation.values("target") or invocation.values("group"):
            targets = {*invocation.values("target"), *(each.name for each in considered)}
            if release.name not in targets or all(each.namespace != release.namespace for each in considered):
                return "it is outside `--target` and `--group`"
        return ""

    def _departure(self, release: Release) -> Departure | None:
        now = self.new.declared.get(key_of(release))
        if now is None:
            return self._untracked(release)
        key = show(key_of(release))
        if self._is_replaced(now):
            told = "is uninstalled and installed again, as its chart has a new name and `--replace-on-rename` is set"
            return Departure(key, now.span, Fate.AT_RISK, told)
        if now.enabled or not now.targeted:
            return None
        if now.protected or not now.tracked or not self._has_same_context:
            why = "it is protected" if now.protected else "Helmsman does not take it for its own"
            return Departure(key, now.span, Fate.AT_RISK, f"is not enabled, but stays installed: {why}")
        if self.new.says_enabled(now):
            return Departure(key, now.span, Fate.SWITCHED_OFF, "is uninstalled, as it has `enabled: false`")
        told = "would be lost: its app no longer has `enabled`, which Helmsman takes for false, and uninstalls it"
        return Departure(key, now.span, Fate.LOST, told, "Say `enabled: true`, or `enabled: false` if it is to go.")

    def _untracked(self, release: Release) -> Departure:
        key, heir, spared = show(key_of(release)), self._heir(release), self._why_spared(release)
        span = heir.span if heir else release.span
        if not (self._is_certainly_absent(release) and self.new.is_whole):
            told = "may be lost: the DSF no longer has it, unless a variable or a file that is not known says so"
            return Departure(key, span, Fate.AT_RISK, told)
        stays = f"leaves the old one running, unmanaged, as {spared}"
        end = stays if spared else "uninstalls the old one as untracked, without its delete hooks"
        if heir:
            change = "renamed" if heir.namespace == release.namespace else "moved to another namespace"
            told = f"would be lost: it is {change}, so Helmsman installs {show(key_of(heir))} from nothing and {end}"
            remedy = f"Keep `name: {show(release.name)}` and `namespace: {show(release.namespace)}`."
            return Departure(key, span, Fate.LOST, told, f"{remedy} {_SWITCH_OFF}")
        if spared:
            return Departure(key, span, Fate.AT_RISK, f"is no longer in the DSF, and stays, unmanaged: {spared}")
        told = "would be lost: it is no longer in the DSF, so Helmsman uninstalls it as untracked, without delete hooks"
        protection = ". `protected` does not prevent that" if release.protected else ""
        return Departure(key, span, Fate.LOST, told + protection, _SWITCH_OFF)

    def _is_certainly_absent(self, release: Release) -> bool:
        """Whether its name or namespace differs from that of every added release, whatever the variables are."""
        others = (each for key, each in self.new.declared.items() if key not in self.old.declared)
        pairs = (((release.name, each.name), (release.namespace, each.namespace)) for each in others)
        return all(any(is_known(old + new) and old != new for old, new in pair) for pair in pairs)

    def _heir(self, release: Release) -> Release | None:
        """The new release that takes its place: of the same app, name or chart."""
        added = [each for key, each in self.new.installed.items() if key not in self.old.installed]
        chart = self.old.chart(release).name
        heirs = [each for each in added if each.app == release.app or each.name == release.name]
        users = [each for each in self.new.installed.values() if self.new.chart(each).name == chart]
        if len(users) == 1 and users[0] in added:  # A chart that several apps share says nothing.
            heirs += users
        return next(iter(heirs), None)

    def _former(self, release: Release) -> Release:
        return self.old.installed[key_of(release)]

    def _may_be_up_to_date(self, release: Release) -> bool:
        is_same = self.old.chart(self._former(release)) == self.new.chart(release)
        return is_same and not self._has_new_hooks(release) and not self.new.invocation.has("always-upgrade")

    def _has_new_hooks(self, release: Release) -> bool:
        now = self.new.upgrade_code(release)
        return bool(now) and now != self.old.upgrade_code(self._former(release))

    def _notes(self, protected: frozenset[str], upgraded: Sequence[Release]) -> Iterator[str]:
        if protected:
            yield f"protected, so Helmsman upgrades nothing there: {show(', '.join(sorted(protected)))}"
        if apps := [each.app for each in upgraded if self._has_new_hooks(each)]:
            names = ", ".join(apps)
            yield f"upgrade hooks that changed were fired, though Helmsman waits until their release changes: {names}"
        if apps := [each.app for each in upgraded if self.new.is_stand_in(each)]:
            yield f"no field or claim was tried where the chart is a stand-in: {', '.join(apps)}"


def _uninstall(release: Release, span: Span) -> Hook:
    argv = ("helm", "uninstall", release.name, "--namespace", release.namespace)
    return Hook(release.app, UNINSTALL, span, Program(argv))
