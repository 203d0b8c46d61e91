"""The DSF with a hook that `hookcheck new` writes."""

from pathlib import Path

from hookcheck.kubernetes.names import DNS_LABEL
from hookcheck.loading.templates import check_name, filled
from hookcheck.model.errors import UsageError
from hookcheck.model.new_bundle import NewBundle
from hookcheck.project import Project
from hookcheck.syntax.quoting import yaml_string

_LONGEST_RELEASE = 53
# A run has no network, so the chart and the image get stand-ins.
_CASE = {"stand_in_charts": ["example/app"], "prepare": {"images": {"busybox": "localhost/hookcheck/busybox:1"}}}
_NOTE = "Put your own chart in place of `example/app`, in helmsman.yaml and in the case's `stand_in_charts`."


def new_dsf(name: str, project: Project) -> NewBundle:
    reason = "it becomes the name of a Helm release and of a namespace"
    allowed = "lowercase letters, digits and `-`, with a letter or digit at each end"
    check_name(name, "Helmsman app", reason, DNS_LABEL.pattern, _LONGEST_RELEASE, allowed)
    if name.startswith("kube-"):
        cause = f"`{name}` cannot name a Helmsman app: Kubernetes reserves namespaces that start with `kube-`."
        raise UsageError(cause, "Choose another name.")
    if name == "default":
        cause = "`default` cannot name a Helmsman app: as a context, it owns the releases of each DSF without one."
        raise UsageError(cause, "Choose another name.")
    files = filled(Path(__file__).with_name("files"), name=name, yaml_name=yaml_string(name))
    directory = project.cwd / name
    return NewBundle(directory / "helmsman.yaml", directory, files, (_CASE,), (_NOTE,))
