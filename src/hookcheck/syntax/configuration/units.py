"""systemd's units and drop-ins."""

import json
import posixpath
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from hookcheck.model.errors import nearest
from hookcheck.model.holes import fill, is_known
from hookcheck.syntax.configuration.fault import FileFault
from hookcheck.syntax.configuration.lines import JOINED, settings, starts_source_line

# What older and newer releases have besides the directives in the table. Any section may hold these.
_OF_OTHER_RELEASES = """
BusPolicy Capabilities IgnoreOnSnapshot NetClass SysVStartPriority
BindLogSockets BindNetworkInterface BPFDelegateAttachments BPFDelegateCommands BPFDelegateMaps BPFDelegatePrograms
ConcurrencyHardMax ConcurrencySoftMax CoredumpReceive DefaultStartupMemoryLow DeferReactivation DeferTrigger
DeferTriggerMaxSec DelegateNamespaces DelegateSubgroup ExecReloadPost ExtensionImagePolicy FileDescriptorStorePreserve
ImportCredential LogFilterPatterns ManagedOOMMemoryPressureDurationSec MemoryKSM MemoryPressureThresholdSec
MemoryPressureWatch MemoryTHP MemoryZSwapMax MemoryZSwapWriteback MountImagePolicy NFTSet OpenFile AcceptFileDescriptors
PassFileDescriptorsToExec PassPIDFD PollLimitBurst PollLimitIntervalSec PrivateBPF PrivatePIDs RandomizedOffsetSec
ReloadSignal RestartMaxDelaySec RestartMode RestartSteps RootEphemeral RootImagePolicy SetLoginEnvironment
StartupMemoryHigh StartupMemoryLow StartupMemoryMax StartupMemorySwapMax StartupMemoryZSwapMax SurviveFinalKillSignal
UpheldBy UserNamespacePath WantsMountsFor ConditionKernelModuleLoaded AssertKernelModuleLoaded ConditionVersion
AssertVersion OOMPolicy
"""
# Families that grow with most releases.
_GROWING = ("Assert", "Condition", "Managed", "Private", "Protect", "Restrict")
_CHOICES = {
    "Type": "simple exec forking oneshot dbus notify notify-reload idle",
    "Restart": "no on-success on-failure on-abnormal on-watchdog on-abort always",
    "KillMode": "control-group mixed process none",
}
_DIRECTIVE = re.compile(r"(?=([A-Z][A-Za-z]+)=|\[(?:Unit|Service|Install)\]$)")


@cache
def _directives() -> dict[str, list[str]]:
    """By section. `scripts/systemd-directives` generates the table."""
    table: dict[str, str] = json.loads(Path(__file__).with_name("directives.json").read_text(encoding="utf-8"))
    return {section: names.split() for section, names in table.items()}


def faults(path: str, text: str, is_whole: bool) -> Iterator[FileFault]:
    is_drop_in = path.endswith(".conf")
    unit = posixpath.dirname(path).removesuffix(".d") if is_drop_in else path
    unit_type = re.split("[./]", unit)[-1]
    allowed = [name for name in ("Unit", unit_type.capitalize(), "Install") if name in _directives()]
    section = "" if is_whole else None  # None: it is not known, or systemd ignores it.
    is_ignored = may_continue = False
    commands: list[tuple[int, str]] = []
    for offset, line in settings(text, "#;", continued=True):
        key, equals, value = (part.strip() for part in line.partition("="))
        complaint = None
        if not is_known(key):
            section = None
        elif line.startswith("[") and not may_continue:
            section, is_ignored = line[1:-1], line[1:-1] not in allowed
            if not line.endswith("]"):
                yield FileFault("has a section header that does not end its line with `]`", offset, is_fatal=True)
            elif is_ignored and not section.startswith("X-"):
                complaint = f"has the section `{line}`, which a {unit_type} does not have{_hint(section, allowed)}"
        elif line.startswith("[") and line[1:-1] in allowed:
            section, is_ignored = line[1:-1], False
        elif (
            is_ignored
            or line.startswith(".include")
            or (may_continue and not re.fullmatch("[A-Z][a-z]+[A-Za-z]*", key))
        ):
            pass
        elif not equals or not re.fullmatch(r"\w[\w-]*", key):
            complaint = "has a line that is neither `Key=value` nor continued from the one before with `\\`"
        elif _is_joined(text, offset, line):
            complaint = JOINED
        else:
            complaint = _misplaced(key, section, allowed) or _wrong_value(key, value, section)
            commands += [(offset, value)] * (key == "ExecStart" and section == "Service")
        if complaint:
            yield FileFault(complaint, offset, slip=_slip(line, allowed))
        # A hole at the end of a line may end with a backslash.
        may_continue = not is_known(line[-1:])
    if is_whole and section is not None and not re.search(r"(?m)^\s*Type\s*=\s*(oneshot|[^\w\s])", text):
        yield from _second_command(commands, is_drop_in)


def _is_joined(text: str, offset: int, line: str) -> bool:
    known = _directives()
    return any(
        (match[1] is None or any(match[1] in names for names in known.values()))
        and starts_source_line(text, offset + match.start())
        and text[offset + match.start() - 1] != "\n"
        for match in _DIRECTIVE.finditer(line, line.index("="))
    )


def _misplaced(key: str, section: str | None, allowed: list[str]) -> str | None:
    if section == "":
        return f"has `{key}=` before any section, where systemd ignores it"
    known = _directives()
    homes = [name for name in allowed if key in known[name]]
    if section in homes or (homes and section is None) or key.startswith("X-") or key in _OF_OTHER_RELEASES.split():
        return None
    if homes := homes or [name for name in known if key in known[name]]:
        place = f" in [{section}]" if section else ""
        return f"has `{key}=`{place}, where systemd ignores it: it belongs in [{homes[0]}]"
    hint = _hint(key, [name for each in allowed for name in known[each]])
    if key.startswith(_GROWING) and not _is_slip(key, allowed):
        return None
    return f"has `{key}=`, which systemd does not know and ignores{hint}"


def _is_slip(key: str, allowed: list[str]) -> bool:
    from difflib import get_close_matches

    return bool(get_close_matches(key, [name for each in allowed for name in _directives()[each]], 1, 0.9))


def _slip(line: str, allowed: list[str]) -> tuple[str, str] | None:
    """A section or a key that no type of unit has, with the nearest one that this type has."""
    known = _directives()
    if section := re.fullmatch(r"\[(\w+)\]", line):
        word, near = section[1], nearest(section[1], allowed)
    elif (key := re.match(r"(\w+)\s*=", line)) and not any(key[1] in names for names in known.values()):
        word, near = key[1], nearest(key[1], [name for each in allowed for name in known[each]])
    else:
        return None
    return (word, near) if near else None


def _hint(word: str, known: list[str]) -> str:
    return f" (did you mean `{near}`?)" if (near := nearest(word, known)) else ""


def _wrong_value(key: str, value: str, section: str | None) -> str | None:
    if section == "Service" and key in _CHOICES and is_known(value) and value not in ("", *_CHOICES[key].split()):
        return f"has `{key}={value}`, a value that systemd does not know and ignores"
    return None


def _second_command(commands: list[tuple[int, str]], is_drop_in: bool) -> Iterator[FileFault]:
    count = int(is_drop_in)  # The unit's own.
    extends = is_drop_in
    for offset, value in commands:
        if fill(value, ""):
            count += 1
        elif not value:
            count, extends = 0, False
        elif extends and len(commands) == 1:
            count += 1
        if count > 1:
            message = "adds a second `ExecStart=` without an empty `ExecStart=` before it, so systemd refuses the unit"
            yield FileFault(message, offset, is_fatal=not is_drop_in, needs_other_files=extends)
            return
