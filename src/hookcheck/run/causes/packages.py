"""apt did not find a package, or could not reach a repository."""

import json
import re
from contextlib import suppress

from hookcheck.model.packages import REPOSITORY
from hookcheck.run.causes.failure import Failure, Slip
from hookcheck.run.nodes.demand import complained_of

_UNREACHABLE = "/run/hookcheck/unreachable-repositories"
_UPDATE_FAILED = re.compile(r"(?i)failed to update apt cache|apt cache update failed|failed to fetch|FetchFailed")
_ALLOW = "pass --hookcheck-allow-network, and "


def explain(failure: Failure) -> str:
    names = complained_of(failure.said)
    if failure.case.network or not (names or _UPDATE_FAILED.search(failure.said)):
        return ""
    if not failure.ask("ls", REPOSITORY):
        remedy = f"Install {', '.join(names)} in the image, or" if names else "To reach a mirror,"
        return f"This node's image has no offline repository. {remedy} {_ALLOW}{failure.paste('network = true')}"
    absent = _absent(failure)
    told = [_why(name, absent[name], failure) for name in names if name in absent]
    if hosts := ", ".join(dict.fromkeys(failure.ask("cat", _UNREACHABLE).split())):
        remedy = _ALLOW + failure.paste("network = true")
        told.append(f"A node has no network, so apt could not reach the repository at {hosts}. To reach it, {remedy}")
    elif unforeseen := [name for name in names if name not in absent]:
        line = f"prepare.packages = {json.dumps([*failure.case.prepare.packages, *unforeseen])}"
        told.append(
            f"The node's apt did not find {', '.join(unforeseen)}, as only what hookcheck foresees is on offer. "
            f"Unless the hook removed the package lists or sources, {failure.paste(line)}"
        )
    elif any(absent[name].startswith("unknown") and not failure.is_given(name) for name in names):
        return Slip("\n".join(told))
    return "\n".join(told)


def _absent(failure: Failure) -> dict[str, str]:
    """Why the repository lacks each name that it was asked for in vain. The hook may have overwritten the file."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        absent = json.loads(failure.ask("cat", f"{REPOSITORY}/manifest.json"))["absent"]
        return {name: str(reason) for name, reason in absent.items()}
    return {}


def _why(wanted: str, reason: str, failure: Failure) -> str:
    name, _, version = wanted.partition("=")
    kind, _, detail = reason.partition(" ")
    if kind == "version":
        return (
            f"The package {name} has no version {version} in Debian 12, whose packages the node has. "
            f"If your nodes' archive has it, give the case {detail} in its place."
        )
    if kind == "virtual":
        return f"{name} is a virtual package, and apt does not choose among those that provide it: {detail}."
    if kind == "large":
        remedy = _ALLOW + failure.paste("network = true")
        return f"With {name}, the bundle's packages are too large to fetch beforehand. To install it, {remedy}"
    hint = f" Did you mean {detail}?" if detail else ""
    return f"The package {wanted} does not exist in Debian 12, whose packages the node has.{hint}"
