"""Each directory's reader, and the names that it takes."""

import posixpath
import re
from collections.abc import Iterator

from hookcheck.api import Change, Inspection, Problem, Verb, fill, is_known, show
from hookcheck_rules.written.writes import histories

_TYPES = "service|socket|timer|mount|automount|swap|path|slice|target|scope|device"
_CONF = (r".*\.conf", "only names that end in `.conf`")
# By the end of the directory's path: who reads it, and which names.
_DIRECTORIES = {
    "/sysctl.d": ("boot", *_CONF),
    "/modules-load.d": ("boot", *_CONF),
    "/modprobe.d": ("modprobe", *_CONF),
    "/tmpfiles.d": ("systemd-tmpfiles", *_CONF),
    "/security/limits.d": ("pam_limits", *_CONF),
    "/ssh/sshd_config.d": ("sshd's usual `Include`", *_CONF),
    "/etc/ld.so.conf.d": ("ldconfig", *_CONF),
    "/NetworkManager/conf.d": ("NetworkManager", *_CONF),
    **{
        f"/systemd/{name}.conf.d": ("systemd", *_CONF)
        for name in ("system", "user", "journald", "logind", "resolved", "timesyncd", "coredump", "networkd")
    },
    "/udev/rules.d": ("udev", r".*\.rules", "only names that end in `.rules`"),
    "/audit/rules.d": ("augenrules", r".*\.rules", "only names that end in `.rules`"),
    "/etc/default/grub.d": ("update-grub", r".*\.cfg", "only names that end in `.cfg`"),
    "/etc/netplan": ("netplan", r".*\.yaml", "only names that end in `.yaml`"),
    "/etc/yum.repos.d": ("dnf", r".*\.repo", "only names that end in `.repo`"),
    "/apt/sources.list.d": ("apt", r".*\.(list|sources|gpg|asc)", "only names that end in `.list` or `.sources`"),
    "/apt/apt.conf.d": ("apt", r"[^.]*|.*\.conf", "only names that end in `.conf` or have no dot"),
    "/apt/preferences.d": ("apt", r"[^.]*|.*\.pref", "only names that end in `.pref` or have no dot"),
    "/etc/sudoers.d": ("sudo", r"[^.]*", "no name with a dot"),
    "/etc/cron.d": ("Debian's and Ubuntu's cron", r"[^.]*", "no name with a dot"),
}
_READ = re.compile(f"(?:{'|'.join(map(re.escape, _DIRECTORIES))})$")
_PUT_ASIDE = re.compile(r"(?i)^\.|^readme|\*|~$|[._-](bak|bk|bkp|backup|orig|old|save|disabled|sample|example|tmp)\b")
_BELOW_UNITS = re.compile(r".*/systemd/system/(?:([^/]+)/)?([^/]+)")
_SECTION = re.compile(r"(?m)^\s*\[(Unit|Service|Socket|Timer|Mount|Install)\]")


def inspect(inspection: Inspection) -> Iterator[Problem]:
    reported = set()
    for _, files in inspection.shared(histories):
        for path, touches in files.items():
            if not (_READ.search(posixpath.dirname(path)) or "/systemd/system/" in path):
                continue
            # A file that is then moved or removed was only staged there.
            if touches[-1].effect.change.verb is Verb.DELETE or _PUT_ASIDE.search(posixpath.basename(path)):
                continue
            for effect, _, _ in touches:
                if _puts_text(effect.change) and (reason := _reason(path, effect.change.content or "")):
                    if effect.span not in reported:
                        reported.add(effect.span)
                        message = f"`{show(path)}` is never read: {reason}"
                        yield Problem(
                            "ignored-file", message, effect.span, effect.via, stage=effect.stage, causes=(effect,)
                        )
                    break


def _puts_text(change: Change) -> bool:
    return change.verb in (Verb.WRITE, Verb.APPEND) or (
        change.verb in (Verb.EDIT, Verb.CREATE) and bool(change.content)
    )


def _reason(path: str, content: str) -> str | None:
    directory, name = posixpath.split(path)
    if not is_known(name.rpartition(".")[2]):
        return None
    if match := _READ.search(directory):
        reader, pattern, names = _DIRECTORIES[match[0]]
        return None if re.fullmatch(pattern, fill(name, "x")) else f"{reader} reads {names} there"
    if not (place := _BELOW_UNITS.fullmatch(path)) or not _SECTION.search(content):
        return None
    if not (parent := place[1]):
        return None if re.fullmatch(rf".+\.({_TYPES})", name) else "a unit's name ends in its type, such as `.service`"
    if not is_known(parent.removesuffix(".d")[-1:]) or parent.endswith((".wants", ".requires", ".upholds")):
        return None
    if not re.fullmatch(rf"(.+\.)?({_TYPES})\.d", parent):
        return "a drop-in's directory is the unit's whole name and `.d`, such as `docker.service.d`"
    return None if name.endswith(".conf") else "systemd reads only drop-ins whose names end in `.conf`"
