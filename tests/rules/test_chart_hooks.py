"""The rules about a chart's hooks, on what real helm renders."""

import pytest

from charts import chart, config_map, header, job, rendered

pytestmark = pytest.mark.slow(helm=True)

MOUNTS = "      volumes: [{name: a, configMap: {name: settings}}]\n"
RBAC = "rbac.authorization.k8s.io/v1"
KEEP = "annotations: {helm.sh/resource-policy: keep"


def verdicts(root, *documents):
    report = rendered(root, chart({"a.yaml": "---\n".join(documents)}))
    return [f"{each.severity} {each.rule}" for each in report.findings]


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (job(hook="pre-install post-install"), ["error skipped-chart-hook"]),
        (job(hook="pre-install,"), ["error skipped-chart-hook"]),
        (job(hook="crd-install"), ["error skipped-chart-hook"]),
        (job(hook="Pre-Install, test-success", weight="+5"), []),
        (job().replace("sh/hook", "sh/hooks"), ["error ignored-hook-annotation"]),
        (job().replace("annotations", "labels"), ["error ignored-hook-annotation"]),
        (job(weight=5).replace("hook-weight", "weight"), ["warning ignored-hook-annotation"]),
        (job(weight=5).replace('"5"', "5"), ["error invalid-object"]),
        (job(policy="before-hook-creation,hook-success"), ["warning ignored-hook-annotation"]),
        (job(hook="pre-upgrade", policy="hook-failed"), ["error hook-blocks-retry"]),
        (job(policy="hook-failed"), ["warning hook-blocks-retry"]),
        (job(policy="hook-succeeded,hook-failed"), []),
        (config_map(hook="pre-upgrade", policy="hook-succeeded"), []),
        (job("a-{{ .Release.Revision }}", "pre-upgrade", policy="hook-failed"), []),
        (job("a-{{ randAlpha 8 | lower }}", policy="hook-succeeded"), []),
        (job(policy="hook-succeeded").replace("spec:\n", "spec:\n  ttlSecondsAfterFinished: 60\n", 1), []),
    ],
)
def test_annotations(tmp_path, template, expected):
    assert verdicts(tmp_path, template) == expected


@pytest.mark.parametrize(
    ("event", "settings", "is_met"),
    [
        ("pre-install", config_map(hook="pre-install", weight=1), False),
        ("pre-install", config_map(hook="pre-install", weight=-1, policy="hook-succeeded"), True),
        ("pre-install", config_map(hook="pre-install"), False),  # `migrate` sorts before `settings`.
        ("pre-install", config_map(hook="post-install", weight=-1), False),
        ("pre-install", config_map(name="other"), True),
        ("post-install", config_map(), True),
        ("post-install", config_map(hook="pre-install"), True),
        ("post-install", config_map(hook="pre-install", policy="hook-succeeded"), False),
        ("pre-upgrade", config_map(), True),
        ("pre-upgrade", "{{ if .Release.IsUpgrade }}\n" + config_map() + "{{ end }}\n", False),
        ("pre-upgrade", config_map(hook="pre-install"), True),
        ("pre-delete", config_map(), True),
        ("post-delete", config_map(), False),
        ("post-delete", config_map().replace("annotations: {", KEEP), True),
    ],
)
def test_what_a_hook_needs(tmp_path, event, settings, is_met):
    assert verdicts(tmp_path, job("migrate", event, pod=MOUNTS), settings) == (
        [] if is_met else ["error unmet-hook-need"]
    )


@pytest.mark.parametrize(
    ("account", "role", "binding", "expected"),
    [
        (-1, -1, -1, []),
        (None, -1, -1, ["error unmet-hook-need"]),
        (-1, None, -1, ["warning unmet-hook-need"]),
        (-1, -1, 1, ["warning unmet-hook-need"]),
    ],
)
def test_a_hooks_account_and_its_rights(tmp_path, account, role, binding, expected):
    def made(kind, weight, api):
        return header(kind, "migrate", "pre-install" if weight else None, weight, api=api)

    reference = "roleRef: {kind: Role, name: migrate}\nsubjects: [{kind: ServiceAccount, name: migrate}]\n"
    objects = (
        made("ServiceAccount", account, "v1"),
        made("Role", role, RBAC),
        made("RoleBinding", binding, RBAC) + reference,
    )
    assert verdicts(tmp_path, job(pod="      serviceAccountName: migrate\n"), *objects) == expected


def secret(value="randAlphaNum 16 | b64enc", hook=None):
    return header("Secret", "db", hook) + f"data:\n  password: {{{{ {value} }}}}\n"


def guarded(name):
    old = f'(lookup "v1" "Secret" .Release.Namespace "{name}").data'
    return secret(f'{old} | default dict | dig "password" (randAlpha 9 | b64enc)')


@pytest.mark.parametrize(
    ("template", "is_drawn_again"),
    [
        (secret(), True),
        (secret(hook="pre-install,pre-upgrade"), True),
        (secret().replace("annotations: {", KEEP), True),
        (guarded("other"), True),
        (guarded("db"), False),
        (secret(hook="pre-install"), False),
        ("{{ if .Release.IsInstall }}\n" + secret().replace("annotations: {", KEEP) + "{{ end }}\n", False),
        (secret('"fixed" | b64enc') + "# {{ now }}\n", False),
        (
            '{{ if and .Release.IsUpgrade (not (lookup "v1" "Secret" "default" "db")) }}{{ fail "a" }}{{ end }}\n'
            + guarded("db"),
            False,
        ),
    ],
)
def test_secrets(tmp_path, template, is_drawn_again):
    assert verdicts(tmp_path, template) == ["warning regenerated-secret"] * is_drawn_again
