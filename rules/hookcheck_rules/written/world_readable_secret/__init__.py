"""Follows each file that gets a secret to the mode that it is left with."""

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from hookcheck.api import Effect, Hole, Inspection, ParseError, Problem, Span, Text, Verb, fill, is_known, show
from hookcheck_rules.written.world_readable_secret.modes import ModeSetting, mode_settings
from hookcheck_rules.written.world_readable_secret.secrets import secret_at, secret_in, secret_printed_by
from hookcheck_rules.written.writes import Touch, histories

_RULE = "world-readable-secret"
# Closed to others on common distributions, or no lasting file.
_PRIVATE = re.compile(
    r"/(root|home|dev|proc|sys|etc/(ssl/private|sudoers\.d|wireguard|credstore)|var/lib/(etcd|docker|rancher/\w+/server))/"
    r"|/etc/g?shadow$"
)
_STRICT_UMASK = re.compile(r"\bumask\s+(?!0*[0-7]?[0-3]\b)")
_KEEP_THE_MODE = ("cp", "mv", "rsync", "scp")
_WRITING = ("copy", "template", "lineinfile", "blockinfile", "ini_file")
_READABLE_ALREADY = ("/etc/environment", "/etc/profile", "/etc/bash.bashrc", "/etc/fstab")


def inspect(inspection: Inspection) -> Iterator[Problem]:
    activities = inspection.shared(histories)
    settings = [mode_settings(activity) for activity, _ in activities]
    closed = {each.path for own in settings for each in own if each.lets_others("x") is False}
    scan = cache(secret_in)
    found: dict[Span, Problem] = {}
    for (_, files), own in zip(activities, settings, strict=True):
        for path, touches in files.items():
            if touches[-1].effect.change.verb is Verb.DELETE or Hole.SCRATCH.within(path):
                continue
            for touch in touches:
                secret = _secret(touch, scan, inspection)
                if not secret or any(path.startswith(f"{directory}/") for directory in closed):
                    continue
                if exposure := _exposure(path, touch, own, closed, inspection):
                    effect, how = exposure
                    message = f"`{show(path)}` holds {secret}, and every user can read it: {how}"
                    found.setdefault(
                        effect.span,
                        Problem(_RULE, message, effect.span, effect.via, stage=effect.stage, causes=(effect,)),
                    )
    yield from found.values()


def _secret(touch: Touch, scan: Callable[[str], str | None], inspection: Inspection) -> str | None:
    effect, call, _ = touch
    change = effect.change
    if change.verb is Verb.DELETE or (call and call.module not in (*_WRITING, "file")):
        return None
    if call and call.args.get("state") in ("directory", "link"):
        return None
    if change.content and (secret := scan(change.content)):
        return secret
    if call and (secret := secret_printed_by(_template(touch, inspection))):
        return secret
    if call:
        sources = [str(call.written.get("src", ""))] * (call.module == "copy")
    else:
        sources = (
            list(effect.operands[1:])
            if effect.operands[:1] and effect.operands[0] in ("install", *_KEEP_THE_MODE)
            else []
        )
    is_known_by_name = not change.content or not fill(change.content, "").strip()
    return next(filter(None, map(secret_at, (change.name, *sources))), None) if is_known_by_name else None


def _template(touch: Touch, inspection: Inspection) -> str:
    call, content = touch.call, touch.effect.change.content
    if call and call.module == "template" and isinstance(content, Text):
        return _source(content.span().path, inspection)
    return " ".join(str(call.written.get(name, "")) for name in ("content", "line", "block", "value")) if call else ""


def _source(path: Path, inspection: Inspection) -> str:
    try:
        return inspection.project.files.text(path)
    except ParseError:
        return ""


def _exposure(
    path: str, touch: Touch, settings: list[ModeSetting], closed: set[str], inspection: Inspection
) -> tuple[Effect, str] | None:
    """The step that leaves the file readable, and how."""
    deciding = [each for each in settings if each.applies_to(path) and each.lets_others("r") is not None]
    # A later step that writes the file anew gives its mode to other content.
    deciding = [
        each for each in deciding if each.position <= touch.position or each.effect.change.verb is not Verb.WRITE
    ]
    if deciding:
        last = deciding[-1]
        return (last.effect, f"its mode is `{last.spelling}`") if last.lets_others("r") else None
    effect, call, _ = touch
    is_private = not path.startswith("/") or _PRIVATE.match(path) or not is_known(posixpath.dirname(path))
    if is_private or path in closed or not _makes_the_file(touch):
        return None
    scripts = {span.path for span in (effect.span, *effect.runners)}
    if not call and any(_STRICT_UMASK.search(_source(script, inspection)) for script in scripts):
        return None
    return effect, "nothing sets its mode, so it gets 0644"


def _makes_the_file(touch: Touch) -> bool:
    """With the umask's mode. A program that writes a key chooses the mode itself, and an edit keeps it."""
    effect, call, _ = touch
    change = effect.change
    if change.name in _READABLE_ALREADY:
        return True
    if call:
        may_create = call.flag("create") or (call.module == "ini_file" and "create" not in call.args)
        return not call.is_open and (call.module in ("copy", "template") or bool(may_create))
    is_redirected = effect.operands[:1] in ((), ("tee",))
    return change.verb is Verb.WRITE and bool(change.content) and is_redirected
