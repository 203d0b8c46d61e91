import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from hookcheck.api import Inspection, Problem, Resource, Verb, is_known, listed
from hookcheck_rules.node.steps import Step, sequences
from hookcheck_rules.repeats import once_each

_RUNTIMES = (
    *("containerd", "containerd.io", "moby-containerd", "cri-o", "cri-dockerd"),
    *("docker", "docker.io", "docker-ce", "docker-ee", "docker-engine", "moby-engine", "mirantis-container-runtime"),
)
_MENTION = re.compile(r"containerd|docker|cri-o|moby|mirantis")
_RUNTIME_ROLES = ("containerd", "docker", "cri-o", "container-engine")
_ROLE_FILES = ("tasks/main.yml", "tasks/main.yaml", "meta/main.yml")
_EVERYTHING = "*"
_MODULES = frozenset({"apt", "yum", "dnf", "dnf5", "package", "zypper"})
_PROGRAMS = frozenset({"apt", "apt-get", "aptitude", "yum", "dnf", "dnf5", "tdnf", "microdnf", "zypper"})
_UPGRADES = frozenset({"upgrade", "dist-upgrade", "full-upgrade", "safe-upgrade"})
_RPM_UPGRADES = frozenset({"update", "up", "dup", "distro-sync", "update-minimal", "upgrade-minimal"})
_DRY_RUNS = frozenset(
    "-s --simulate --dry-run --just-print --no-act --download-only --downloadonly --assumeno --print-uris".split()  # noqa: SIM905
)
_WITH_VALUE = frozenset("-o -t -c -x -e --option --exclude --enablerepo --disablerepo --repo --setopt".split())  # noqa: SIM905
_PINS = re.compile(r"/etc/apt/preferences|/etc/(yum|dnf/dnf)\.conf|versionlock|/etc/yum\.repos\.d/|/etc/zypp/locks")
# In these stages the node has been drained, or runs nothing yet.
_IDLE_STAGE = re.compile(r"(pre|post)_init|pre_nodes_upgrade|post_(kube|cp|workers|nodes)_upgrade|preprocess")


def inspect(inspection: Inspection) -> Iterator[Problem]:
    return once_each(problem for steps in inspection.shared(sequences) for problem in _problems(steps, inspection))


def _problems(steps: Sequence[Step], inspection: Inspection) -> Iterator[Problem]:
    if not any(step.module in _MODULES or step.program in _PROGRAMS for step in steps):
        return
    held: set[str] = set()
    stopped: set[str] = set()
    for index, step in enumerate(steps):
        if _IDLE_STAGE.fullmatch(step.source.stage) or _drains(step):
            return
        held = (held | _holds(step)) - _releases(step)
        stopped = (stopped | _packages_of_units(step, Verb.STOP)) - _packages_of_units(step, Verb.START, Verb.RESTART)
        if step.is_local:
            continue
        is_running = inspection.bundle.format == "day2" or step.source.stage == "postprocess"
        if is_running and (replaced := [name for name in _runtimes(_replaced(step)) if name not in held | stopped]):
            message = f"installs {replaced[0]} over the node's own version, and the package then restarts the runtime"
            yield step.problem("runtime-upgrade", message)
        if not (wanted := _upgraded(step)):
            continue
        spared = held | stopped | set(_runtimes(_excluded(step)))
        if named := [name for name in _runtimes(wanted) if name not in spared and _EVERYTHING not in wanted]:
            yield step.problem("runtime-upgrade", f"upgrades {named[0]}, whose package then restarts the runtime")
        elif _EVERYTHING in wanted and not spared and not _may_be_fresh(steps, index, inspection):
            message = f"{_quoted(step)} upgrades every package, and a new containerd or docker restarts the runtime"
            yield step.problem("runtime-upgrade", message)


def _quoted(step: Step) -> str:
    if step.program:
        return f"`{step.program} {_operands(step)[0]}`"
    return f"`upgrade: {step.text('upgrade').lower()}`" if "upgrade" in step.args else "`state: latest` for `*`"


def _runtimes(names: Sequence[str]) -> list[str]:
    """Those that the names or globs select. A hole may be any."""
    globs = [re.sub(r"=.*|^\d+:|[-:][\d*][\d.*].*", "", name) for name in names]
    return [runtime for glob in globs for runtime in _RUNTIMES if fnmatchcase(runtime, glob)]


def _names(value: object) -> list[str]:
    return [name for each in listed(value) for name in re.split(r"[,\s]+", str(each)) if name]


def _packages(step: Step) -> list[str]:
    return [name for key in ("name", "pkg", "package") for name in _names(step.args.get(key))]


def _operands(step: Step) -> list[str]:
    pairs = zip(("", *step.words), step.words, strict=False)
    return [word for before, word in pairs if not word.startswith("-") and before not in _WITH_VALUE]


def _upgraded(step: Step) -> list[str]:
    if step.module in _MODULES and not step.flag("download_only"):
        if step.text("upgrade").lower() in ("yes", "true", "safe", "full", "dist"):
            return [_EVERYTHING]
        return _packages(step) if step.text("state") in ("latest", "dist-upgrade") else []
    if step.program not in _PROGRAMS or not _DRY_RUNS.isdisjoint(step.words):
        return []
    action, *names = _operands(step) or [""]
    is_apt = step.program.startswith("apt")
    if is_apt and step.has_option("[sd]"):
        return []
    if action in _UPGRADES or (action in _RPM_UPGRADES and not is_apt):
        return names or [_EVERYTHING]
    return names if action == "install" and "--only-upgrade" in step.words else []


def _replaced(step: Step) -> list[str]:
    """What an installation replaces if it is there already. A module does that only when given a version."""
    if step.source.guards or step.flag("download_only") or _upgraded(step):
        return []
    if step.module in _MODULES and step.text("state") in ("", "present", "installed"):
        return [name for name in _packages(step) if re.search(r"=|-\d", name)]
    if step.program not in _PROGRAMS or not _DRY_RUNS.isdisjoint(step.words) or "--no-upgrade" in step.words:
        return []
    action, *names = _operands(step) or [""]
    is_dry = step.program.startswith("apt") and step.has_option("[sd]")
    return names if action in ("install", "reinstall", "downgrade") and not is_dry else []


def _excluded(step: Step) -> list[str]:
    pairs = zip(("", *step.words), step.words, strict=False)
    given = [word for before, word in pairs if before in ("-x", "--exclude")]
    given += (word.partition("=")[2] for word in step.words if word.startswith("--exclude="))
    return _or_any(_names(given) + _names(step.args.get("exclude")))


def _or_any(names: list[str]) -> list[str]:
    return names if all(map(is_known, names)) else [_EVERYTHING]


def _holds(step: Step) -> set[str]:
    is_hold = (
        (step.module == "dpkg_selections" and step.text("selection") != "install")
        or (step.module.endswith("_versionlock") and step.text("state") != "absent")
        or not {"hold", "versionlock", "addlock"}.isdisjoint(step.words[:3])
    )
    if is_hold:
        return set(_runtimes(_or_any(_packages(step) + step.operands)))
    texts = [change.content for change in step.changes if _PINS.search(change.name) and change.verb is not Verb.DELETE]
    pins = (text is None or (_MENTION.search(text) and "baseurl" not in text) for text in texts)
    return set(_RUNTIMES) if any(pins) or "--set-selections" in step.words else set()


def _releases(step: Step) -> set[str]:
    if step.module == "dpkg_selections" and step.text("selection") == "install":
        return set(_runtimes(_packages(step)))
    is_release = "unhold" in step.words[:2] or ("versionlock" in step.words and "delete" in step.words)
    return set(_runtimes(step.operands)) if is_release else set()


def _drains(step: Step) -> bool:
    if step.module == "k8s_drain":
        return step.text("state") in ("", "drain")
    return "drain" in step.words or "--availability=drain" in step.words


def _packages_of_units(step: Step, *verbs: Verb) -> set[str]:
    """The runtimes whose daemon the step treats in one of these ways."""
    units = (each.name for each in step.changes if each.resource is Resource.UNIT and each.verb in verbs)
    daemons = {unit.removesuffix(".service").replace("crio", "cri-o") for unit in units}
    return {name for daemon in daemons for name in _RUNTIMES if daemon in (name, *_MENTION.findall(name))}


def _may_be_fresh(steps: Sequence[Step], index: int, inspection: Inspection) -> bool:
    """Whether the runtime is installed afterwards, by this hook or by a neighbouring role that it has not run."""
    if any(map(_installs_runtime, steps[index:])):
        return True
    if any(map(_installs_runtime, steps[:index])):
        return False
    parents = (parent for parent in steps[index].source.span.path.parents if parent.name == "roles")
    roles = (parent / name for parent in parents for name in _RUNTIME_ROLES)
    return bool(inspection.project.files.first_file(role / name for role in roles for name in _ROLE_FILES))


def _installs_runtime(step: Step) -> bool:
    kinds = (Resource.PACKAGE, Resource.UNIT)
    changes = (each for each in step.changes if each.resource in kinds and each.verb in (Verb.CREATE, Verb.ENABLE))
    return any(_MENTION.match(change.name) for change in changes)
