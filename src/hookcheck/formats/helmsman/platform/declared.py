"""The objects that a DSF's hook manifests and local charts give, as far as lint can tell without a cluster."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import cast

from hookcheck.formats.helm.hooks import is_ordinary
from hookcheck.formats.helm.release import RenderedRelease
from hookcheck.formats.helmsman.platform.revision import key_of
from hookcheck.formats.helmsman.releases import Deployment, Release
from hookcheck.harness.releases import Contents
from hookcheck.kubernetes.objects import Object, written_objects
from hookcheck.model.bundle import Bundle, Hook, Manifest, Program
from hookcheck.syntax import json, yaml
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files


def contents_of(bundle: Bundle, files: Files) -> dict[str, Contents]:
    """`bundle` is lint's reading, so that no object holds a variable's value."""
    deployment = cast("Deployment", bundle.details)
    rendered = {each.values.via[0].span: each for each in deployment.rendered}
    found = {}
    for release in (each for each in deployment.releases if each.enabled and each.targeted):
        hooks = {hook.stage: hook for hook in bundle.hooks if hook.name == release.app}
        programs = [hook for hook in hooks.values() if isinstance(hook.code, Program)]
        contents = Contents(
            release.namespace,
            at_install=(*_applied(hooks.get("preInstall")), *_applied(hooks.get("postInstall"))),
            at_upgrade=(*_applied(hooks.get("preUpgrade")), *_applied(hooks.get("postUpgrade"))),
            install_programs=tuple(hook for hook in programs if hook.stage.endswith("Install")),
            upgrade_programs=tuple(hook for hook in programs if hook.stage.endswith("Upgrade")),
            preparation=_code(hooks.get("preUpgrade"), files),
        )
        chart = rendered.get(release.span)
        found[key_of(release)] = _with_chart(contents, chart, release) if chart else contents
    return found


def _with_chart(contents: Contents, chart: RenderedRelease, release: Release) -> Contents:
    doubt = ""
    if release.post_renderer or any(flag.startswith("--post-renderer") for flag in release.helm_flags):
        doubt = "a post-renderer changes its objects"
    elif chart.values.unknown.is_any or {"--reuse-values", "--reset-then-reuse-values"} & {*release.helm_flags}:
        doubt = "some of its values are not known"
    return replace(
        contents,
        chart=tuple(each.content for each in chart.upgrade if is_ordinary(each)),
        unrendered=chart.unrendered,
        doubt=doubt,
        looked_up=chart.looked_up,
        may_vary=bool(chart.varies or chart.looked_up or chart.values.unknown),
        preparation="\n".join([contents.preparation, *(hook.document.text for hook in chart.hooks_at("pre-upgrade"))]),
    )


def _applied(hook: Hook | None) -> Iterator[Object]:
    """Those that stay."""
    code = hook.code if hook else None
    if isinstance(code, Manifest) and code.text is not None and not code.delete_on_success:
        with suppress(ParseError):  # Lint reports it.
            yield from written_objects((json if code.location.lower().endswith(".json") else yaml).load_all(code.text))


def _code(hook: Hook | None, files: Files) -> str:
    code = hook.code if hook else None
    if isinstance(code, Program):
        return "\n".join([" ".join(code.argv), files.glance(code.script) if code.script else ""])
    return str(code.text or "") if isinstance(code, Manifest) else ""
