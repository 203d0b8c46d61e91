"""Directories that are not hooks, and what their authors most likely meant."""

import re
from collections.abc import Iterator, Sequence

from hookcheck.formats.kubeadm.playbooks import RENAMED
from hookcheck.formats.kubeadm.registration import PluginFile
from hookcheck.model.errors import nearest
from hookcheck.model.finding import Problem
from hookcheck.model.source import Span

_FACT_NAME = re.compile(r"\w+", re.ASCII)
_SYNONYMS = {"before": "pre", "after": "post", "worker": "workers", "node": "nodes", "master": "cp", "masters": "cp"}


def meant(name: str, stages: Sequence[str]) -> str | None:
    """The hook that `name` is, or is a slip for."""
    if name not in stages and name in RENAMED:
        return RENAMED[name]
    words = re.split(r"[\W_]+", re.sub(r"control[\W_]?plane", "cp", name.lower()))
    return nearest("_".join(_SYNONYMS.get(word, word) for word in words), stages)


def why_not_a_hook(name: str, stages: Sequence[str]) -> str:
    close = meant(name, stages)
    if name in RENAMED:
        return f"`{name}` is in the upstream guide, but the source has not called it since 56ad6f4"
    if name == "post_cp_upgrades":
        return f"`{name}` is a misspelling in the upstream guide; the source calls `{close}`"
    if name.startswith("early_") and not any(stage.startswith("early_") for stage in stages):
        return f"`{name}` is not a hook at the declared revision: the `early_*` hooks came with 56ad6f4"
    reason = f"`{name}` is not a hook, so its files never run"
    if name.lower() in stages:
        reason += f"; it can also hide `{close}` in every plugin, as names are de-duplicated without regard to case"
    return reason


def fatal_names(entries: Sequence[PluginFile], stages: Sequence[str]) -> Iterator[Problem]:
    """Each directory with a registered file becomes part of the name of a fact."""
    invalid = (entry for entry in entries if entry.is_registered and not _FACT_NAME.fullmatch(entry.stage))
    for entry in {entry.directory(2): entry for entry in reversed(list(invalid))}.values():
        message = (
            f"the directory `{entry.stage}` becomes the fact `_kubeadm_hooks_{entry.stage}`, "
            "which is not a valid name, so the whole run fails in its first play"
        )
        close = meant(entry.stage, stages)
        remedy = f"Rename the directory to `{close}`, or to `.{entry.stage}` to switch it off." if close else ""
        yield Problem("invalid-hook-name", message, Span(entry.path), remedy=remedy)
