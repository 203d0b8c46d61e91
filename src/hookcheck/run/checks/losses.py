"""Which of the changes that a reboot made take away something that apply had put in force."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from hookcheck.harness.state import Difference, Entry, Kind, Subject
from hookcheck.harness.trace import Round
from hookcheck.harness.volatile import UNTIL_REBOOT, any_of
from hookcheck.model.effect import Verb
from hookcheck.model.node import Node
from hookcheck.run.checks.in_force import is_exempt, is_only_a_dependency, survives
from hookcheck.run.checks.unit_properties import show

_PROPERTIES = (
    "Id,Type,Transient,Restart,FragmentPath,UnitFileState,TriggeredBy,WantedBy,RequiredBy,ConditionResult,Where,"
    "ConditionTimestampMonotonic,InactiveExitTimestampMonotonic,ActiveEnterTimestampMonotonic,"
    "InactiveEnterTimestampMonotonic,Requires,BindsTo"
)
# A real node acts on these as it boots, and a test node does not.
_NOT_PLAYED = any_of(("*/udev/rules.d/*", "*/tuned/*", "/etc/initramfs-tools/modules", "/etc/default/cpufrequtils"))
_CONFIGURATION = any_of(("/etc/*", "/usr/*", "/boot/*", "/opt/*", "*/.ssh/*", "/var/spool/cron/*"))
_CLOCK_LAG, _START_UP_SECONDS = 0.005, 2

_ENABLE = "Enable it as well as starting it. That takes an [Install] section with WantedBy=, and no --runtime."
_NOT_STARTED = "It is enabled, but the boot did not start it. Check its conditions, its WantedBy= and what it needs."
_DISABLE = "Disable it as well as stopping it, or mask it if another unit starts it."
_MOUNT = "Put the mount in /etc/fstab, without `noauto`, or enable a unit for it."
_UNMOUNT = "Take it out of /etc/fstab too, or mask its unit."
_TRANSIENT = "systemd-run makes a unit for one boot. Write a unit file, and enable it."
_SYSCTL = "Set it in /etc/sysctl.d/NAME.conf. If it is there, a later name or /etc/sysctl.conf overrides it."
_LOAD = "Name it in /etc/modules-load.d/NAME.conf. If it is there, a line in modprobe.d keeps it from loading."
_OPTIONS = "Put its parameters in /etc/modprobe.d/NAME.conf, as `options MODULE KEY=VALUE`."
_BLACKLIST = "Take it out of modules-load.d, and put `install MODULE /bin/false` in /etc/modprobe.d/NAME.conf."
_SETTING = "Set it at each boot: with a `w` line in /etc/tmpfiles.d, an enabled unit or the kernel's command line."
_HOSTNAME = "Write it to /etc/hostname too, or use hostnamectl."
_UNDONE = "A unit or a line in tmpfiles.d undoes it at boot. Change that, or the source that it works from."


@dataclass(frozen=True, slots=True)
class Units:
    """What systemd says of the units that are not as on a fresh node."""

    properties: Mapping[Subject, Mapping[str, str]]

    def get(self, unit: Subject, name: str) -> str:
        return self.properties.get(unit, {}).get(name, "")

    def moment(self, unit: Subject, event: str) -> float:
        return int(self.get(unit, f"{event}TimestampMonotonic") or 0) / 1e6

    def related(self, unit: Subject, *relations: str) -> list[Subject]:
        return [unit._replace(name=name) for relation in relations for name in self.get(unit, relation).split()]

    def with_needs(self, unit: Subject) -> set[Subject]:
        """The unit, and all without which it does not start."""
        found, waiting = set(), {unit}
        while waiting:
            found |= waiting
            waiting = {need for each in waiting for need in self.related(each, "Requires", "BindsTo")} - found
        return found


def read_units(nodes: Mapping[str, Node], rounds: Sequence[Round]) -> Units:
    subjects = {change.subject for round_ in rounds for change in round_.drift if change.subject.kind is Kind.UNIT}
    found = {}
    for target, node in nodes.items():
        if wanted := [each.name for each in subjects if each.target == target and "@." not in each.name]:
            for properties in show(node, _PROPERTIES, *wanted):
                found[Subject(target, Kind.UNIT, properties.get("Id", ""))] = properties
    return Units(found)


@dataclass(frozen=True, slots=True)
class Loss:
    change: Difference  # From before the reboot to after it.
    advice: str  # The remedy for a fault. Otherwise a warning, which follows the subject's name.
    is_fault: bool = True
    source: Difference | None = None  # The file that apply wrote for it.


class Losses:
    def __init__(
        self, earlier: Sequence[Round], reboot: Round, before: Units, after: Units, excused: Collection[Subject] = ()
    ) -> None:
        """`excused` are the units that failed at boot for what a test node lacks."""
        self._excused = excused
        self._earlier, self._before, self._after = earlier, before, after
        self._applied = {change.subject: change for change in earlier[-1].drift}
        self._changes = {change.subject: change for change in reboot.changes}
        self._now = {change.subject: change.after for change in reboot.drift}

    def __iter__(self) -> Iterator[Loss]:
        judges = {
            Kind.UNIT: self._unit,
            Kind.SYSCTL: self._sysctl,
            Kind.KERNEL_MODULE: self._kernel_module,
            Kind.SETTING: self._setting,
            Kind.FILE: self._file,
        }
        for subject, change in self._changes.items():
            if subject.kind is not Kind.OBJECT and (loss := judges.get(subject.kind, self._other)(change)):
                yield loss

    def _other(self, change: Difference) -> Loss | None:
        applied = self._applied.get(change.subject)
        return Loss(change, _UNDONE) if applied and not survives(applied, change.after) else None

    def _sysctl(self, change: Difference) -> Loss | None:
        name = change.subject.name
        if change.subject not in self._applied:
            return None
        if name == "kernel.hostname":
            return Loss(change, _HOSTNAME)
        files = (each for each in self._applied.values() if each.after and "sysctl" in each.subject.name)
        source = next((each for each in files if each.after and name in (each.after.text or "")), None)
        return Loss(change, _SYSCTL, source=source)

    def _kernel_module(self, change: Difference) -> Loss | None:
        old, new = change.before, change.after
        if change.subject not in self._applied or is_only_a_dependency(change):
            return None
        if not old:
            return Loss(change, _BLACKLIST)
        if not new:
            return self._left_to_a_real_boot(change, change.subject.name) or Loss(change, _LOAD)
        return None if old.facts.items() <= new.facts.items() else Loss(change, _OPTIONS)

    def _setting(self, change: Difference) -> Loss | None:
        if change.subject not in self._applied:
            return None
        word = change.subject.name.rpartition("/")[2].removeprefix("scaling_")
        return self._left_to_a_real_boot(change, word) or Loss(change, _SETTING)

    def _left_to_a_real_boot(self, change: Difference, word: str) -> Loss | None:
        for file, applied in self._applied.items():
            text = (applied.after.text or "") if applied.after and _NOT_PLAYED.fullmatch(file.name) else ""
            if word in text.lower().replace("-", "_"):
                return Loss(change, f"is not judged, as a test node does not act on {file.name}", is_fault=False)
        return None

    def _unit(self, change: Difference) -> Loss | None:
        unit, applied = change.subject, self._applied.get(change.subject)
        if _is_active(change.before) == _is_active(change.after):
            was, now = (entry.facts["at boot"] if entry else "" for entry in (change.before, change.after))
            return Loss(change, _UNDONE) if applied and was != now and not was.endswith("-runtime") else None
        is_mount = unit.name.endswith((".mount", ".swap"))
        if _is_active(change.after):
            was_stopped = applied and (_is_active(applied.before) or self._stopped_after_its_package(unit))
            return Loss(change, _UNMOUNT if is_mount else _DISABLE) if was_stopped else None
        is_enabled = change.after is not None and change.after.facts["at boot"] == "enabled"
        if (is_mount or is_enabled) and self._after.with_needs(unit).intersection(self._excused):
            return Loss(change, "is not judged, as a test node lacks what it needs to start", is_fault=False)
        if is_mount:
            is_kept = applied and not UNTIL_REBOOT.fullmatch(self._before.get(unit, "Where"))
            return Loss(change, _MOUNT) if is_kept and not self._starts_on_demand(unit) else None
        if is_enabled:
            return self._enabled_in_vain(change)
        return self._never_enabled(change) if applied and not _is_active(applied.before) else None

    def _enabled_in_vain(self, change: Difference) -> Loss | None:
        unit, after = change.subject, self._after
        if self._starts_on_demand(unit):
            return None
        is_job = after.get(unit, "Type") == "oneshot"
        if is_job and after.moment(unit, "Condition") and after.get(unit, "ConditionResult") == "no":
            return Loss(change, "did not run at boot, as its condition was not met", is_fault=False)
        return Loss(change, _NOT_STARTED, source=self._unit_file(unit))

    def _never_enabled(self, change: Difference) -> Loss | None:
        unit, before = change.subject, self._before
        file = self._unit_file(unit)
        is_own = bool(file and file.after and not file.after.packaged)
        if self._starts_on_demand(unit) or (unit.name.endswith(".target") and not is_own):
            return None
        is_named = unit.name.endswith(".service") and not unit.name.startswith("run-")
        is_daemon = before.get(unit, "Restart") not in ("", "no") or (
            is_named and before.get(unit, "Type") != "oneshot"
        )
        if before.get(unit, "Transient") == "yes" and is_daemon:
            return Loss(change, _TRANSIENT)
        if UNTIL_REBOOT.fullmatch(before.get(unit, "FragmentPath")) or unit.name.endswith(".scope"):
            return Loss(change, "was defined under /run, and is gone after a reboot", is_fault=False)
        if before.get(unit, "UnitFileState") == "static" and not is_own:
            return Loss(change, "does not run after a reboot, and cannot be enabled", is_fault=False)
        # A job that has ended pulled it in, and will again.
        pullers = before.related(unit, "WantedBy", "RequiredBy")
        if pullers and all(before.get(each, "Type") == "oneshot" and each not in self._changes for each in pullers):
            return None
        return Loss(change, _ENABLE, source=file)

    def _starts_on_demand(self, unit: Subject) -> bool:
        triggers = self._after.related(unit, "TriggeredBy")
        is_armed = any(_is_active(self._now[each]) for each in triggers if each in self._now)
        return is_armed or self._before.get(unit, "Type") == "dbus"

    def _stopped_after_its_package(self, unit: Subject) -> bool:
        """In the state alone, this looks like a unit that was enabled and never started."""
        file = self._unit_file(unit)
        seen = (effect.change for round_ in self._earlier for run in round_.steps for effect in run.observed)
        verbs = [each.verb for each in seen if each.name == unit.name]
        is_packaged = bool(file and file.after and file.after.packaged)
        return is_packaged and verbs[-1:] == [Verb.STOP] and self._after.get(unit, "Type") != "oneshot"

    def _unit_file(self, unit: Subject) -> Difference | None:
        path = self._before.get(unit, "FragmentPath")
        files = (self._applied.get(Subject(unit.target, Kind.FILE, name)) for name in (path, f"/usr{path}"))
        return next(filter(None, files), None)

    def _file(self, change: Difference) -> Loss | None:
        path, applied = change.subject.name, self._applied.get(change.subject)
        if not applied or UNTIL_REBOOT.fullmatch(path) or self._is_in_a_mount(change.subject):
            return None
        old, new = change.before, change.after
        if old and old.facts["type"] != "directory" and is_exempt(applied, self._applied.values()):
            return None
        is_as_fresh = (new and new.facts) == (applied.before and applied.before.facts)
        if old and self._is_a_units_product(change.subject.target, old):
            return Loss(change, "is as on a fresh node after a reboot", is_fault=False) if is_as_fresh else None
        if old and new and not is_as_fresh and not _lacks_something(applied, old, new):
            return None
        return Loss(change, _UNDONE, source=applied)

    def _is_in_a_mount(self, file: Subject) -> bool:
        """The mount answers for it."""
        sides = (self._before, self._after)
        points = {side.get(unit, "Where") for side in sides for unit in side.properties if unit.target == file.target}
        return any(f"{file.name}/".startswith(f"{point}/") for point in points if point)

    def _is_a_units_product(self, target: str, file: Entry) -> bool:
        """It was written while a unit that apply added was starting."""
        units = self._before
        for unit in (each for each in units.properties if each.target == target and self._unit_file(each)):
            began = units.moment(unit, "InactiveExit")
            ended = max(units.moment(unit, "ActiveEnter"), units.moment(unit, "InactiveEnter"))
            slack = 0 if units.get(unit, "Type") == "oneshot" else _START_UP_SECONDS
            if began and began - _CLOCK_LAG <= file.written <= ended + slack:
                return True
        return False


def _lacks_something(applied: Difference, old: Entry, new: Entry) -> bool:
    """A service may add to a file, and outside the configuration it may rewrite it."""
    fresh = applied.before.facts if applied.before else {}
    if any(key != "content" and fresh.get(key) != value != new.facts.get(key) for key, value in old.facts.items()):
        return True
    if old.facts.get("content") in (fresh.get("content"), new.facts.get("content")):
        return False
    if not _CONFIGURATION.fullmatch(applied.subject.name):
        return False
    if old.text is None or new.text is None:
        return True
    were, became, are = (_lines(entry) for entry in (applied.before, old, new))
    return bool(became - were - are or (were - became) & are)


def _lines(entry: Entry | None) -> set[str]:
    lines = (line.strip() for line in (entry.text or "").splitlines()) if entry else ()
    return {line for line in lines if line and line[0] not in "#;"}


def _is_active(unit: Entry | None) -> bool:
    return bool(unit and unit.facts["now"] == "active")
