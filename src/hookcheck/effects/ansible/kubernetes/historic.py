"""From the arguments of the removed `kubernetes` module to those of `kubernetes.core.k8s`."""

import re
from collections.abc import Iterator, Mapping

_STATES = {
    "present": "`state: present`, which now also updates an object that exists",
    "absent": "`state: absent`",
    "replace": "`state: present` and `force: true` for `state: replace`",
    "update": "`state: patched` for `state: update`",
}
_MERGE_TYPES = {"Merge Patch": "merge", "Strategic Merge Patch": "strategic-merge"}
_LOGIN = ("url_username", "url_password", "username", "password")


def rewrite(args: Mapping[str, object]) -> str:
    """It never quotes a credential."""
    is_json_patch = args.get("state") == "update" and args.get("patch_operation") == "JSON Patch"
    module = "k8s_json_patch" if is_json_patch else "k8s"
    return f"Write `kubernetes.core.{module}` with: {'; '.join(_changes(args, is_json_patch))}."


def _changes(args: Mapping[str, object], is_json_patch: bool) -> Iterator[str]:
    is_plain = str(args.get("insecure")).lower() in ("true", "yes")
    if "api_endpoint" in args:
        url = f"{'http' if is_plain else 'https'}://{re.sub(r'^(.*@|.*://)', '', str(args['api_endpoint']))}"
        yield f"`host: {url}` for `api_endpoint`"
    if is_json_patch:
        yield "`kind`, `name`, `namespace`, and the operations as `patch`"
    else:
        if "inline_data" in args:
            yield "`definition` for `inline_data`"
        if "file_reference" in args:
            yield f"`src: {args['file_reference']}` for `file_reference`"
        yield _STATES.get(str(args.get("state", "present")), "a `state` of present, absent or patched")
        if merge_type := _MERGE_TYPES.get(str(args.get("patch_operation"))):
            yield f"`merge_type: {merge_type}` for `patch_operation`"
        yield "`namespace: default` if an object names none"
    if login := [f"`{name}`" for name in _LOGIN if name in args]:
        yield f"`kubeconfig` or `api_key` for {' and '.join(login)}"
    if "certificate_authority_data" in args:
        yield "`ca_cert`, a path, for `certificate_authority_data`"
    if "insecure" in args:
        yield "no `insecure`"
    if "validate_certs" in args:
        yield "`validate_certs` as it is"
    elif not is_plain:
        yield "`validate_certs: false` only if the certificate must stay unchecked"
