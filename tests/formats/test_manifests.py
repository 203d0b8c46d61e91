"""Argo CD hooks and workloads that reach their node: what is a bundle, what is found in it, and its plans."""

import json
import subprocess
import sys

import pytest
import yaml

from hookcheck.lint import lint
from hookcheck.lint.options import LintOptions
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from trees import bundles_in, places, play, report_on, write

RESTART = "nsenter -t 1 -m -- systemctl restart containerd"
FORBIDDEN = "forbidden-service-restart"
ON_NODE = {"pod": {"hostPID": True}, "securityContext": {"privileged": True}}
MOUNTS_SCRIPT = {
    **ON_NODE,
    "pod": {"hostPID": True, "volumes": [{"name": "s", "configMap": {"name": "scripts"}}]},
    "volumeMounts": [{"name": "s", "mountPath": "/s"}],
}


def marked(document, marks):
    keys = {key: key if "/" in key else f"argocd.argoproj.io/{key}" for key in marks}
    if marks:
        document["metadata"]["annotations"] = {keys[key]: value for key, value in marks.items()}
    return document


def plain(kind, name, marks=(), **fields):
    return marked({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, **fields}, marks)


def template(script, pod=(), **container):
    main = {"name": "main", "image": "busybox", "command": ["sh", "-c", script], **container}
    return {"metadata": {"labels": {"app": "a"}}, "spec": {"containers": [main], **dict(pod)}}


def job(marks=(), name="tune", script="true", **container):
    pods = template(script, **container)
    pods["spec"]["restartPolicy"] = "Never"
    metadata = {"generateName" if name.endswith("-") else "name": name}
    return marked({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": {"template": pods}}, marks)


def daemon_set(script=RESTART, **container):
    spec = {"selector": {"matchLabels": {"app": "a"}}, "template": template(script, **(container or ON_NODE))}
    return {"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "setup"}, "spec": spec}


def text(*documents):
    return yaml.safe_dump_all(json.loads(json.dumps(documents)), sort_keys=False, width=200)


def found(root, files, *named):
    report = report_on(write(root, files), *named)
    assert not report.failures
    return [(each.rule, each.span.path.name) for each in report.findings if each.severity != "note"]


def scripts(script=RESTART, **metadata):
    document = plain("ConfigMap", "scripts", data={"run.sh": f"set -e\n{script}\n"})
    document["metadata"] |= metadata
    return document


READ_ONLY = {
    "pod": {"volumes": [{"name": "l", "hostPath": {"path": "/var/log"}}]},
    "volumeMounts": [{"name": "l", "mountPath": "/l", "readOnly": True}],
}


@pytest.mark.parametrize(
    "files",
    [
        {"a.yaml": text(job(script="reboot"), plain("Service", "a", {"sync-wave": "x"}))},
        {"a.yaml": text(daemon_set(pod={"hostNetwork": True}))},
        {"a.yaml": text(daemon_set(**READ_ONLY))},
        {"a.yaml": text(job({"helm.sh/hook": "pre-install"}))},
        {"values.yaml": "kind: DaemonSet\nhostPID: true\nannotations: {argocd.argoproj.io/hook: PreSync}\n"},
        {"c/Chart.yaml": "name: c\n", "c/templates/jobs/a.yaml": text(daemon_set(), job({"hook": "PreSync"}))},
        {"molecule/default/a.yaml": text(daemon_set())},
    ],
)
def test_other_objects_are_no_bundle(tmp_path, files):
    assert "manifests" not in {bundle.format for bundle in bundles_in(write(tmp_path, files)).values()}


ROOT = {
    "pod": {"volumes": [{"name": "r", "hostPath": {"path": "/"}}]},
    "volumeMounts": [{"name": "r", "mountPath": "/h"}],
}
NETWORK = {"pod": {"hostNetwork": True}, "securityContext": {"capabilities": {"add": ["NET_ADMIN"]}}}
STARTUP = {"image": "gke/startup-script:v2", "command": None, "env": [{"name": "STARTUP_SCRIPT", "value": "reboot"}]}
FROM_MAP = [{"name": "S", "valueFrom": {"configMapKeyRef": {"name": "scripts", "key": "run.sh"}}}]
PROJECTED = {
    "hostPID": True,
    "volumes": [{"name": "s", "projected": {"sources": [{"configMap": {"name": "scripts"}}]}}],
}


@pytest.mark.parametrize(
    ("name", "content", "rule"),
    [
        ("a.yml", text(plain("Service", "a"), daemon_set()), FORBIDDEN),
        ("a.yaml", "\ufeff" + text(daemon_set()).replace("\n", "\r\n"), FORBIDDEN),
        ("a.json", json.dumps(daemon_set()), FORBIDDEN),
        ("a.yaml", text({"apiVersion": "v1", "kind": "List", "items": [daemon_set()]}), FORBIDDEN),
        ("a.yaml", text(daemon_set("chroot /h reboot", **ROOT)), "forbidden-reboot"),
        ("a.yaml", text(daemon_set("iptables -F", **NETWORK)), "forbidden-firewall-change"),
        ("a.yaml", text(daemon_set(**ON_NODE, **STARTUP)), "forbidden-reboot"),
        ("a.yaml", text(scripts(), daemon_set('sh -c "$S"', **ON_NODE, env=FROM_MAP)), FORBIDDEN),
        ("a.yaml", text(scripts(), daemon_set("sh /s/run.sh", **MOUNTS_SCRIPT | {"pod": PROJECTED})), FORBIDDEN),
        ("a.yaml", text(daemon_set("echo a >> /h/etc/motd", **ROOT)), "not-idempotent"),
        ("a.yaml", text(daemon_set("true")).replace("command", "comand"), "invalid-object"),
        ("a.yaml", text(daemon_set()) + " - a: b: c\n", "syntax-error"),
    ],
)
def test_a_workload_is_held_to_the_rules(tmp_path, name, content, rule):
    assert found(tmp_path, {name: content}) == [(rule, name)]


def test_a_script_that_waits_for_a_placeholder_is_followed(tmp_path):
    document = daemon_set(
        f'[ "$A" = MY_HOST ] && exit 1; {RESTART}', **ON_NODE, env=[{"name": "A", "value": "MY_HOST"}]
    )
    assert found(tmp_path, {"a.yaml": text(document)}) == [(FORBIDDEN, "a.yaml")]


def test_the_output_of_jq_is_not_taken_for_broken_json(tmp_path):
    script = "chroot /h sh -c \"jq '.a.b = true' /etc/a.json > /tmp/a && mv /tmp/a /etc/a.json\""
    assert found(tmp_path, {"a.yaml": text(daemon_set(script, **ROOT))}) == []


@pytest.mark.parametrize(("image", "rules"), [("registry.k8s.io/pause:3.9", []), ("pause/agent", ["not-analysed"])])
def test_only_the_pause_image_is_known_to_do_nothing(tmp_path, image, rules):
    report = report_on(write(tmp_path, {"a.yaml": text(daemon_set(**ON_NODE, image=image, command=None))}))
    assert [each.rule for each in report.findings] == rules


def test_pytest_only_lints_them_and_says_so(tmp_path):
    write(tmp_path, {"app/a.yaml": text(job({"hook": "PreSync"})), "user-data": "runcmd: [reboot]\n"})
    command = [sys.executable, "-m", "pytest", "--hookcheck", "-v", "-p", "no:cacheprovider"]
    out = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert "1 passed" in out
    assert "only linted: hookcheck does not run manifests bundles" in out
    assert "Passed over cloud-init commands" in out


RUNS_SCRIPT = text(daemon_set("sh /s/run.sh", **MOUNTS_SCRIPT))


@pytest.mark.parametrize(
    ("files", "blamed"),
    [
        ({"map.yaml": text(scripts())}, ["map.yaml"]),
        ({"map.yaml": text(scripts()), "other.yaml": text(scripts("true"))}, ["map.yaml"]),
        ({"map.yaml": text(scripts()), "a.yaml": f"{RUNS_SCRIPT}---\n{text(scripts('true'))}"}, []),
        (
            {
                "kustomization.yaml": "resources: [a.yaml]\n"
                "configMapGenerator: [{name: scripts, files: [run.sh=s/x.sh]}]",
                "s/x.sh": RESTART,
            },
            ["x.sh"],
        ),
    ],
)
def test_a_script_may_be_in_a_neighbouring_file(tmp_path, files, blamed):
    assert found(tmp_path, {"a.yaml": RUNS_SCRIPT} | files) == [(FORBIDDEN, name) for name in blamed]


def test_a_named_file_is_linted_with_its_bundle(tmp_path):
    files = {"a.yaml": RUNS_SCRIPT, "map.yaml": text(scripts()), "service.yaml": text(plain("Service", "a"))}
    assert found(tmp_path, files, "map.yaml") == found(tmp_path, {}, "a.yaml") == [(FORBIDDEN, "map.yaml")]
    assert not bundles_in(tmp_path, "service.yaml")


@pytest.mark.parametrize(
    "name", ["{{ name }}", "'{{ .Values.name }}'", "${NAME}", "$(NAME)", "<name>", "__NAME__", "MY_NAME"]
)
def test_a_placeholder_is_no_error_and_hides_none(tmp_path, name):
    content = text(daemon_set()).replace("name: setup", f"name: {name}")
    assert found(tmp_path, {"a.yaml": content}) == [(FORBIDDEN, "a.yaml")]


@pytest.mark.parametrize("line", ["{{- if .Values.on }}", "{% if on %}", "${EXTRA}"])
def test_a_template_that_is_no_yaml_is_said_to_be_unread(tmp_path, line):
    report = report_on(write(tmp_path, {"a.yaml": text(daemon_set()).replace("\nspec:", f"\n{line}\nspec:")}))
    assert places(tmp_path, report.findings) == [("not-analysed", "a.yaml:1")]


@pytest.mark.parametrize(
    ("name", "kustomization"),
    [
        ("a.yaml", "patches: [{path: x/a.yaml}]"),
        ("a.yaml", "resources: [x/a.yaml]"),
        ("patch.yaml", ""),
        ("template.yaml", ""),
    ],
)
def test_what_kustomize_completes_is_no_error_and_hides_none(tmp_path, name, kustomization):
    fragment = daemon_set()
    del fragment["spec"]["selector"], fragment["spec"]["template"]["metadata"]
    assert found(tmp_path, {f"x/{name}": text(fragment), "kustomization.yaml": kustomization}) == [(FORBIDDEN, name)]


DSF = "namespaces: {a: }\napps:\n"
DSF += "  web: {namespace: a, enabled: true, chart: r/web, version: '1', hooks: {preInstall: %s}}\n"


@pytest.mark.parametrize(
    "files",
    [
        {"site.yml": play("- kubernetes.core.k8s: {src: k8s/a.yaml, namespace: a}")},
        {"site.yml": play("- include_tasks: t.yml"), "t.yml": "- kubernetes.core.k8s: {src: k8s/a.yaml}\n"},
        {"site.yml": play("- kubernetes.core.k8s: {src: 'k8s/{{ item }}.yaml'}\n  loop: [a]")},
        {"dsf.yaml": DSF % "k8s/a.yaml"},
        {"dsf.yaml": DSF % "bash apply.sh", "apply.sh": "kubectl apply -f k8s/a.yaml\n"},
    ],
)
def test_a_file_that_another_bundle_applies_is_left_to_it(tmp_path, files):
    both = {"k8s/a.yaml": text(daemon_set()), "k8s/b.yaml": text(daemon_set())}
    assert [name for rule, name in found(tmp_path, files | both) if rule == FORBIDDEN] == ["a.yaml", "b.yaml"]
    assert [path for path, each in bundles_in(tmp_path).items() if each.format == "manifests"] == ["k8s/b.yaml"]


def test_a_file_that_is_only_mentioned_is_still_checked(tmp_path):
    files = {"site.yml": play("- debug: {msg: apply a.yaml}"), "a.yaml": text(daemon_set())}
    assert found(tmp_path, files) == [(FORBIDDEN, "a.yaml")]


def test_hooks_are_planned_by_phase_wave_and_kind(tmp_path):
    documents = [
        job({"hook": "PostSync, SyncFail", "sync-wave": "-9"}, "tell-"),
        job({"hook": "PreSync", "sync-wave": "10"}, "late"),
        job({"helm.sh/hook": "pre-install,pre-upgrade,post-delete", "helm.sh/hook-weight": "2"}, "b"),
        job({"hook": "PreSync", "helm.sh/hook": "post-install", "sync-wave": "2", "helm.sh/hook-weight": "50"}, "a"),
        plain("ServiceAccount", "z", {"hook": "PreSync", "sync-wave": "2"}),
        plain("Service", "ordinary"),
        daemon_set("true"),
        job({"hook": "SyncFail", "sync-wave": "3"}, "undo"),
        job({"hook": "PreDelete"}, "save"),
        job({"hook": "Skip"}, "off", RESTART, **ON_NODE),
        job({"helm.sh/hook": "test"}, "test"),
    ]
    assert found(tmp_path, {f"app/{number}.yaml": text(each) for number, each in enumerate(documents)}) == []
    bundle = bundles_in(tmp_path)["app"]
    assert {plan.scenario: [(s.hook.stage, s.hook.name, bool(s.tie)) for s in plan.steps] for plan in bundle.plans} == {
        "sync": [
            ("PreSync", "serviceaccount/z (wave 2)", False),
            ("PreSync", "job/a (wave 2)", True),
            ("PreSync", "job/b (wave 2)", True),
            ("PreSync", "job/late (wave 10)", False),
            ("Sync", "daemonset/setup", False),
            ("PostSync", "job/tell-* (wave -9)", False),
        ],
        "sync-fail": [("SyncFail", "job/tell-*", True), ("SyncFail", "job/undo", True)],
        "delete": [("PreDelete", "job/save", False), ("PostDelete", "job/b", False)],
    }
    assert {each.name: each.reason for each in bundle.idle} == {
        "job/off": "it is marked `Skip`",
        "job/test": "Argo CD has no phase for `test`",
    }


def test_a_kustomization_says_what_belongs_together(tmp_path):
    files = {
        "app/kustomization.yaml": "resources: [hooks/a.yaml, ../base]\n",
        "app/hooks/a.yaml": text(job({"hook": "PreSync", "sync-wave": 1}, pod={"serviceAccountName": "s"})),
        "app/forgotten.yaml": text(job({"hook": "PreSync"}, "forgotten")),
        "base/kustomization.yaml": "resources: [s.yaml, ../app]\n",
        "base/s.yaml": text(plain("ServiceAccount", "s")),
    }
    assert found(tmp_path, files) == [("sync-hook-too-early", "a.yaml")]
    assert [each.name for each in bundles_in(tmp_path)["app"].idle] == ["job/forgotten"]
    reordered = files["base/kustomization.yaml"] + "commonAnnotations: {argocd.argoproj.io/hook: PreSync}\n"
    assert found(tmp_path, {"base/kustomization.yaml": reordered}) == []


PRE = {"hook": "PreSync"}


@pytest.mark.parametrize(
    ("document", "rule"),
    [
        (job({"hook": "PreSync,postsync"}), "unknown-sync-phase"),
        (job({"hook": "PreSync PostSync"}), "unknown-sync-phase"),
        (job({"hook": "pre-install"}), "unknown-sync-phase"),
        (job({"hook": ""}), "unknown-sync-phase"),
        (job({"helm.sh/hook": "pre-instal", "sync-wave": "1"}), "unknown-sync-phase"),
        (job({"hook": "${PHASE}", "sync-wave": "{{ wave }}"}), None),
        (job({"hooks": "PreSync"}), "ignored-sync-annotation"),
        (job({"argocd.argoproj.com/hook": "PreSync"}), "ignored-sync-annotation"),
        (job(PRE | {"hook-weight": "1"}), "ignored-sync-annotation"),
        (job(PRE | {"hook-deletion-policy": "HookFailed"}), "ignored-sync-annotation"),
        (job(PRE | {"sync-wave": "one"}), "invalid-sync-wave"),
        (job(PRE | {"sync-wave": " 1"}), "invalid-sync-wave"),
        (job(PRE | {"sync-wave": "+01"}), None),
        (job(PRE | {"sync-wave": 1}), "invalid-object"),
        (job(PRE | {"hook-delete-policy": "hook-succeeded"}), "unknown-sync-delete-policy"),
        (job(PRE | {"hook-delete-policy": "HookFailed"}), "leftover-sync-hook"),
        (job(PRE | {"helm.sh/hook-delete-policy": "hook-succeeded"}), "leftover-sync-hook"),
        (job(PRE | {"hook-delete-policy": "HookFailed, HookSucceeded"}), None),
        (job(PRE | {"hook-delete-policy": "HookSucceeded"}, "tune-"), None),
        (job(PRE | {"hook-delete-policy": "HookFailed", "sync-options": "Force=true,Replace=true"}), None),
        (job(PRE, "a" * 36 + "-"), None),
        (job(PRE, "a" * 37 + "-"), "overlong-sync-hook-name"),
        (job(PRE, script="systemctl restart containerd"), None),
        (job(PRE, script=RESTART, **ON_NODE), FORBIDDEN),
    ],
)
def test_what_argo_cd_skips_or_refuses(tmp_path, document, rule):
    assert found(tmp_path, {"a.yaml": text(document)}) == [(rule, "a.yaml")] * bool(rule)
    assert list(bundles_in(tmp_path)) == ["."]


@pytest.mark.parametrize(
    ("hook", "secret", "is_missing"),
    [
        (PRE, {}, True),
        (PRE, PRE, False),
        (PRE, PRE | {"sync-wave": "1"}, True),
        (PRE, {"sync-wave": "-5"}, True),
        (PRE, {"hook": "Skip"}, False),
        ({"hook": "Sync", "sync-wave": "-1"}, {}, True),
        ({"hook": "Sync"}, {}, False),
        ({"hook": "PostSync", "sync-wave": "-1"}, {"sync-wave": "9"}, False),
        ({"hook": "PreDelete"}, {}, False),
        ({"hook": "PostDelete"}, {}, True),
        ({"hook": "PostDelete"}, {"sync-options": "Delete=false"}, False),
    ],
)
def test_a_hook_needs_its_objects_in_time(tmp_path, hook, secret, is_missing):
    needy = job(hook, envFrom=[{"secretRef": {"name": "db"}}, {"secretRef": {"name": "elsewhere"}}])
    files = {"a.yaml": text(needy), "b.yaml": text(plain("Secret", "db", secret))}
    assert found(tmp_path, files) == [("sync-hook-too-early", "a.yaml")] * is_missing


def changed(root, *names):
    report = lint([], Project.open(root), Plugins.load(), LintOptions(changed=tuple(root / name for name in names)))
    return [bundle.path.relative_to(root).as_posix() for bundle in report.bundles]


def test_a_change_selects_the_bundles_that_read_the_file(tmp_path):
    files = {"n/a.yaml": RUNS_SCRIPT, "n/map.yaml": text(scripts()), "app/a.yaml": text(job(PRE))}
    write(tmp_path, files | {"app/s.yaml": text(plain("Service", "a")), "other/s.yaml": text(plain("Service", "a"))})
    assert changed(tmp_path, "n/map.yaml") == ["n/a.yaml"]
    assert changed(tmp_path, "app/s.yaml") == ["app"]
    assert changed(tmp_path, "other/s.yaml") == []


def test_a_comment_waives_a_finding(tmp_path):
    content = text(job({"hook": "Presync"})).replace("Presync", "Presync  # hookcheck: ignore[unknown-sync-phase] kept")
    report = report_on(write(tmp_path, {"a.yaml": content}))
    assert (report.findings, [each.by for each in report.waived]) == ((), ["comment"])


def test_a_baseline_outlives_a_new_wave_but_not_a_new_deed(tmp_path):
    def errors(document, **options):
        write(tmp_path, {"app/a.yaml": text(document)})
        chosen = LintOptions(baseline=tmp_path / "b.json", **options)
        return [each.rule for each in lint([], Project.open(tmp_path), Plugins.load(), chosen).findings]

    errors(job(PRE, script=RESTART, **ON_NODE), writes_baseline=True)
    assert errors(job(PRE | {"sync-wave": "3"}, script=RESTART, **ON_NODE)) == []
    assert errors(job(PRE, script=RESTART.replace("containerd", "docker"), **ON_NODE)) == [FORBIDDEN]


def test_no_run_is_advised_for_what_a_pod_does(tmp_path):
    report = report_on(write(tmp_path, {"a.yaml": text(daemon_set("nsenter -t 1 -m -- vendor-tool"))}))
    assert [(each.rule, each.remedy.partition(",")[0]) for each in report.findings] == [
        ("not-analysed", "Review it by hand")
    ]
