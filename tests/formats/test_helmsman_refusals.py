"""What Helmsman, or the helm and kubectl that it runs, refuse before any hook matters."""

import pytest

import charts
from hookcheck.formats.helmsman.bundle import read
from hookcheck.formats.helmsman.constraints import Constraint, Version
from hookcheck.project import Project
from trees import report_on, write

CHART = "apiVersion: v2\nname: web\nversion: 1.2.3\n"
CLUSTER = "kubeContext: lab, clusterURI: 'https://cluster.example.com:6443'"
PAIR = "certificates: {caCrt: ca.pem, caKey: ca.pem}"
INVALID, MISSING, SYNTAX = "error invalid-dsf", "error missing-dsf-file", "error syntax-error"


def project(top="", app="", namespace="", flags=(), files=None, chart="./web", version="1.2.3", enabled="true"):
    required = f"namespace: shop, enabled: {enabled}, chart: {chart}, version: '{version}'"
    return {
        "d.yaml": f"{top}\nnamespaces: {{shop: {{{namespace}}}}}\napps:\n  web: {{{required}, {app}}}\n",
        "web/Chart.yaml": CHART,
        "v.yaml": "a: 1\n",
        "ca.pem": "text\n",
        "hookcheck.toml": f"[[bundle]]\npath='d.yaml'\nformat='helmsman'\nflags={[*flags]}\n",
    } | (files or {})


def in_toml(more):
    app = "[apps.web]\nnamespace = 'shop'\nenabled = true\nchart = './web'\nversion = '1.2.3'\n"
    config = "[[bundle]]\npath='d.toml'\nformat='helmsman'\n"
    return {"d.toml": f"[namespaces.shop]\n{app}{more}\n", "web/Chart.yaml": CHART, "hookcheck.toml": config}


def settings(text, top="", **more):
    return project(f"settings: {{{text}}}\n{top}", **more)


def repository(url, name="vendor"):
    return project(f"helmRepos: {{{name}: {url}}}")


def values(text, *flags, **more):
    return project(app="valuesFile: v.yaml", files={"v.yaml": text}, flags=flags, **more)


def chart(text, **more):
    return project(files={"web/Chart.yaml": text}, **more)


def packaged(name, text):
    return project(chart="web.tgz", files={"web.tgz": charts.packaged({name: text})})


CASES = {
    "plain": (project(), None),
    "token without a cluster": (settings("bearerToken: true"), INVALID),
    "token unvalidated": (settings("bearerToken: true", flags=["--skip-validation"]), None),
    "token": (
        settings(f"{CLUSTER}, bearerToken: true, bearerTokenPath: ca.pem", "certificates: {caCrt: ca.pem}"),
        None,
    ),
    "token without a certificate": (settings(f"{CLUSTER}, bearerToken: true"), INVALID),
    "token file missing": (settings("bearerTokenPath: token"), MISSING),
    "password": (settings(f"{CLUSTER}, username: a, password: b", PAIR), None),
    "password missing": (settings(f"{CLUSTER}, username: a", PAIR), INVALID),
    "key missing": (settings(f"{CLUSTER}, username: a, password: b", "certificates: {caCrt: ca.pem}"), INVALID),
    "client certificate": (settings(CLUSTER, PAIR.replace("}", ", caClient: ca.pem}")), None),
    "context missing": (settings("clusterURI: 'https://a.example.com', username: a, password: b", PAIR), INVALID),
    "only a cluster": (settings("clusterURI: 'https://a.example.com'"), INVALID),
    "cluster without a scheme": (
        settings("kubeContext: a, clusterURI: '10.0.0.1:6443', bearerToken: true", PAIR),
        INVALID,
    ),
    "certificate missing": (project("certificates: {caCrt: gone.pem}"), MISSING),
    "slack": (settings("slackWebhook: 'https://hooks.example.com/a/b?c=%'"), None),
    "slack without a scheme": (settings("slackWebhook: hooks.example.com/a"), INVALID),
    "teams with a blank": (settings("msTeamsWebhook: 'https://hooks example.com'"), INVALID),
    "one eyaml key": (settings("eyamlPublicKeyPath: ca.pem"), INVALID),
    "two eyaml keys": (settings("eyamlPublicKeyPath: a, eyamlPrivateKeyPath: b"), None),
    "gkms": (settings("eyamlGkms: true, eyamlGkmsProject: a, eyamlGkmsLocation: b, eyamlGkmsKeyring: c"), INVALID),
    "backend": (settings("storageBackend: configmap"), None),
    "backend unknown": (settings("storageBackend: configMap"), INVALID),
    "context": (project("context: team a"), INVALID),
    "repository": (repository("'https://user:pass@charts.example.com:8443/a'"), None),
    "repository of a plugin": (repository("'git+https://example.com/a@charts?ref=main'"), None),
    "repository without a scheme": (repository("charts.example.com"), INVALID),
    "repository without a URL": (repository(""), INVALID),
    "repository with a bad port": (repository("'https://charts.example.com:port/a'"), INVALID),
    "repository with a bad escape": (repository("'https://charts.example.com/%zz'"), INVALID),
    "repository without a password": (repository("'https://user@charts.example.com'"), INVALID),
    "repository in a registry": (repository("'oci://registry.example.com/a'"), INVALID),
    "repository with a slash": (repository("'https://charts.example.com'", "a/b"), INVALID),
    "repository as a map": (repository("{url: 'https://charts.example.com'}"), INVALID),
    "only a repository": (project("preconfiguredHelmRepos: [vendor]", chart="vendor"), INVALID),
    "metadata nested": (project("metadata: {owner: {team: a}}"), INVALID),
    "set": (project(app="set: {a: 1, b: true, c: , d: 0.5}, timeout: 30.0"), None),
    "set nested": (project(app="set: {image: {tag: a}}"), INVALID),
    "setString listed": (project(app="setString: {hosts: [a]}"), INVALID),
    "set in TOML": (in_toml("[apps.web.set]\n'image.tag' = '2'"), None),
    "set a number in TOML": (in_toml("[apps.web.set]\nreplicas = 2"), INVALID),
    "set a dotted key in TOML": (in_toml("[apps.web.set]\nimage.tag = '2'"), INVALID),
    "quota in TOML": (in_toml("[namespaces.shop.quotas]\npods = '2'\ncpuLimits = '1'"), None),
    "quota as a number in TOML": (in_toml("[namespaces.shop.quotas]\npods = 2"), INVALID),
    "release name": (project(app="name: my_web"), INVALID),
    "release name too long": (project(app=f"name: {'a' * 54}"), INVALID),
    "exclusive flags": (project(flags=["--target", "web", "--group", "a"]), INVALID),
    "labels": (project(namespace="labels: {a.io/b: true, c: }, annotations: {A: b c}"), None),
    "label value": (project(namespace="labels: {a: b c}"), INVALID),
    "labels listed": (project(namespace="labels: [a]"), INVALID),
    "limits": (project(namespace="limits: [{type: Container, min: {cpu: 500m}, max: {cpu: 1, memory: 1Gi}}]"), None),
    "limits as a map": (project(namespace="limits: {type: Pod}"), INVALID),
    "limit without a type": (project(namespace="limits: [{max: {cpu: 1}}]"), INVALID),
    "limit quantity": (project(namespace="limits: [{type: Pod, max: {memory: 1GB}}]"), INVALID),
    "limit default of a Pod": (project(namespace="limits: [{type: Pod, default: {cpu: 1}}]"), INVALID),
    "limit inverted": (project(namespace="limits: [{type: Pod, min: {memory: 1Gi}, max: {memory: 1G}}]"), INVALID),
    "quotas": (project(namespace="quotas: {pods: 5, customQuotas: [{name: requests.storage, value: 1Gi}]}"), None),
    "quota quantity": (project(namespace="quotas: {limits.memory: lots}"), INVALID),
    "quota name": (project(namespace="quotas: {pods: 5, customQuotas: [{name: gpus, value: 1}]}"), INVALID),
    "only custom quotas": (project(namespace="quotas: {customQuotas: [{name: secrets, value: 1}]}"), INVALID),
    "values": (values("# Nothing.\n"), None),
    "values with a repeated key and anchor": (values("a: &x 1\na: &x 2\nb: *x\n"), None),
    "values broken": (values("a: [1\nb: 2\n"), SYNTAX),
    "values broken and not used": (values("a: [1\nb: 2\n", enabled="false"), None),
    "values with an unknown alias": (values("a: *x\n"), SYNTAX),
    "values listed": (values("- a\n"), SYNTAX),
    "values as text": (values("a=1\n"), SYNTAX),
    "values with a template": (values("a: {{ b }}\n"), SYNTAX),
    "values with infinity": (values("a: .inf\n"), SYNTAX),
    "values with a null key": (values("a: {null: 1}\n"), SYNTAX),
    "values with a variable that stays": (values("a: $NOT_SET_ANYWHERE\n"), None),
    "values with an unset variable": (values("a: $NOT_SET_ANYWHERE\n", "--subst-env-values"), "warning unset-variable"),
    "values extension": (project(app="valuesFiles: [v.yaml, ca.pem]"), INVALID),
    "values entry empty": (project(app="valuesFiles: [v.yaml, null]"), INVALID),
    "values scheme": (project(app="valuesFile: 'file://v.yaml'"), INVALID),
    "values replaced but missing": (
        project(
            app="valuesFile: gone.yaml", flags=["-f", "o.yaml"], files={"o.yaml": "apps: {web: {valuesFile: v.yaml}}"}
        ),
        MISSING,
    ),
    "secrets extension": (project(app="secretsFile: ca.pem"), INVALID),
    "setFile": (project(app="setFile: {a: ca.pem}"), None),
    "setFile missing": (project(app="setFile: {a: gone.pem}"), MISSING),
    "flags": (project(app="helmFlags: [-f, v.yaml, '--values=v.yaml,v.yaml', --set-file, a=ca.pem, null]"), None),
    "flag file missing": (project(app="helmFlags: [-f, gone.yaml]"), MISSING),
    "flag file attached": (project(app="helmFlags: ['--values=v.yaml,gone.yaml']"), MISSING),
    "flag file broken": (project(app="helmFlags: [--values, ca.pem]"), SYNTAX),
    "flag and value in one": (project(app="helmFlags: ['--timeout 5m']"), INVALID),
    "renderer missing": (project(app="postRenderer: ./gone.sh"), MISSING),
    "renderer not executable": (project(app="postRenderer: ./ca.pem"), INVALID),
    "chart without metadata": (project(chart="./other", files={"other/values.yaml": "a: 1\n"}), MISSING),
    "chart broken": (chart("name: [\n"), SYNTAX),
    "chart without a name": (chart("version: 1.2.3\n"), INVALID),
    "chart without an apiVersion": (chart("name: web\nversion: 1.2.3\n"), None),
    "chart version not SemVer": (chart(CHART.replace("1.2.3", "one")), INVALID),
    "chart is a library": (chart(f"{CHART}type: library\n"), INVALID),
    "chart name with a slash": (chart("name: a/web\nversion: 1.2.3\n"), INVALID),
    "chart version differs": (project(version="1.2.4"), INVALID),
    "chart version differs for a disabled app": (project(version="1.2.4", enabled="false"), INVALID),
    "chart version differs unvalidated": (project(version="1.2.4", flags=["--skip-validation"]), None),
    "chart version latest": (project(version="latest"), None),
    "chart version improper": (project(version=">=1.0.0 <2.0.0"), INVALID),
    "package": (packaged("web/Chart.yaml", CHART), None),
    "package version differs": (packaged("web/Chart.yaml", CHART.replace("1.2.3", "2.0.0")), INVALID),
    "package without metadata": (packaged("web/values.yaml", CHART), INVALID),
}


def faults(root, files):
    report = report_on(write(root, files))
    assert report.bundles
    assert not report.failures
    return [f"{each.severity} {each.rule}" for each in report.findings if each.severity != "note"]


@pytest.mark.parametrize(("files", "expected"), CASES.values(), ids=CASES)
def test_refusals(tmp_path, files, expected):
    assert faults(tmp_path, files) == ([expected] if expected else [])


@pytest.mark.parametrize(
    "files",
    [
        project("certificates: {caCrt: keys/a.pem}", files={".gitignore": "keys/\n"}),
        project("certificates: {caCrt: a.pem}", files={".github/workflows/a.yml": "run: base64 -d > a.pem\n"}),
        project(app="helmFlags: [-f, made.yaml]", files={"Makefile": "all:\n\tenvsubst < a > made.yaml\n"}),
        settings("bearerTokenPath: /var/run/secrets/token"),
        project(app="secretsFile: s.yaml", files={"s.yaml": "-----BEGIN PGP MESSAGE-----\nVersion: 2\n\nhQEM\n"}),
        project(app="valuesFile: 's3://bucket/v.yaml'"),
        values("a: {{ssm: /a}}\n", "--subst-ssm-values"),
        values("a: {{ssm: /a}}\nb:\n  ${BLOCK}\n  c: [${C}]\n") | {"hookcheck.toml": ""},
    ],
)
def test_what_the_deployer_supplies_is_no_fault(tmp_path, files):
    assert faults(tmp_path, files) == []


def test_a_download_keeps_its_query_in_its_name(tmp_path):
    assert faults(tmp_path, project(app="valuesFile: 'https://example.com/v.yaml?ref=main'")) == [INVALID]


def test_a_url_is_not_quoted(tmp_path):
    [finding] = report_on(write(tmp_path, repository("'https://hunter2@charts.example.com'"))).findings
    assert "hunter2" not in finding.message


def test_values_are_set_as_go_spells_them(tmp_path):
    write(tmp_path, project(app="set: {a: , b: y, c: 1.10, d: 12:30, e: 1234567.5, f: 100.0, g: 0.1, h: 'n'}"))
    [release] = read(tmp_path / "d.yaml", Project.open(tmp_path), {}).details.releases
    assert [*release.set_values.values()] == ["", "true", "1.1", "12:30", "1.2345675e+06", "100", "0.1", "n"]


CONSTRAINTS = [
    ("1.2.3", "v1.2.3+build", True),
    ("1.2", "1.2.3", False),
    ("1", "1.2.3", True),
    ("1.2.x", "1.2.9", True),
    ("1.2.x", "1.3.0", False),
    ("*", "3.0.0", True),
    ("*", "3.0.0-rc.1", False),
    ("^0.1.0", "0.9.0", True),
    ("^1.2.0", "2.0.0", False),
    ("~1.2.0", "1.3.0", False),
    (">=1.0.0, <2.0.0", "1.9.0", True),
    (">=1.0.0-0", "1.1.0-rc.1", True),
    (">1.0.0-rc.9", "1.0.0-rc.10", True),
    ("1.0 - 1.2", "1.2.3", False),
    ("<2", "2.5.0", True),
    ("!=1.2.3 || 2.x", "1.2.3", False),
]


@pytest.mark.parametrize(("constraint", "version", "expected"), CONSTRAINTS)
def test_constraints(constraint, version, expected):
    assert Constraint(constraint).allows(Version.parse(version)) is expected


@pytest.mark.parametrize(
    "line",
    [
        "kubectl apply -f $ROOT/utils/FILE",
        'kubectl create configmap a --from-file=key="${ROOT}/utils/FILE"',
        "kubectl create secret generic a --from-env-file utils/FILE",
        "kubectl patch deployment a --patch-file $ROOT/utils/FILE",
        "helm upgrade -i a vendor/a --set-file key=$ROOT/utils/FILE",
        "helm -n shop upgrade -i a $ROOT/utils/FILE",
        "sed -i s/a/b/ $ROOT/utils/FILE; helm upgrade -i a vendor/a --values $ROOT/utils/FILE",
        "envsubst < $ROOT/utils/FILE",
        ". $ROOT/utils/FILE",
    ],
)
@pytest.mark.parametrize(("name", "expected"), [("kept.yaml", False), ("gone.yaml", True)])
def test_files_that_a_script_needs(tmp_path, line, name, expected):
    files = {
        "hooks/a.sh": f"#!/bin/sh\n{line.replace('FILE', name)}\n",
        "hooks/b.sh": "#!/bin/sh\nopenssl rand -hex 8\n",
        "utils/kept.yaml": "# Nothing.\n",
    }
    hooks = "hooks: {preInstall: $ROOT/hooks/b.sh, postInstall: $ROOT/hooks/a.sh}"
    severity = "error" if "ROOT" in line else "warning"
    found = [each for each in faults(tmp_path, project(app=hooks, files=files)) if "missing-project-file" in each]
    assert found == [f"{severity} missing-project-file"] * expected


def test_a_helper_that_does_not_parse(tmp_path):
    files = {"hooks/a.sh": "#!/bin/sh\n. $ROOT/utils/b.sh\n", "utils/b.sh": "if true; then\n  date\n"}
    assert "error shell-syntax-error" in faults(
        tmp_path, project(app="hooks: {preInstall: $ROOT/hooks/a.sh}", files=files)
    )


@pytest.mark.parametrize(
    ("text", "is_refused"),
    [
        ("A=1\r\n\n  # note\nexport B = 'x y' # note\nC: 3\nD=\n", False),
        ('KEY="first\nsecond line\n"\nB=it\'s\n', False),
        ("A=1\nStart the tunnel first\n", True),
        ("MY-NAME=1\n", True),
        ("A=1\nexport A\n", True),
        ('A="open\nB=2\n', True),
    ],
)
def test_lines_of_an_env_file(tmp_path, text, is_refused):
    assert faults(tmp_path, project(files={".env": text})) == [INVALID] * is_refused


INIT = "init: {args: ['login ${WHO}'], env: [{name: WHO, valueFrom: {secretKeyRef: {name: a, key: b}}}]}\n"


@pytest.mark.parametrize(
    ("text", "is_error"),
    [
        (INIT, True),
        (INIT.replace("${", "$${"), False),
        (INIT + "secret: {b: '${WHO}'}\n", False),
        ("env: [{name: WHO, value: '${WHO}'}]\n", False),
        ("env: ['WHO=${WHO}']\n", False),
        ("script: WHO=me; login $WHO\n", True),
    ],
)
def test_a_variable_that_is_not_the_deployers(tmp_path, text, is_error):
    assert ("error unset-variable" in faults(tmp_path, values(text, "--subst-env-values"))) is is_error


WORKFLOW = "on: push\njobs:\n  deploy:\n    steps:\n      - run: helmsman --apply -f d.yaml\n"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({".github/workflows/a.yml": WORKFLOW}, ["error"]),
        ({".github/workflows/a.yml": WORKFLOW, "ci.sh": "echo PLACE=a >>$GITHUB_ENV\n"}, ["warning"]),
        ({}, ["warning"]),
    ],
)
def test_a_variable_that_the_workflow_does_not_give_a_script(tmp_path, files, expected):
    files = files | {"hooks/a.sh": "#!/bin/sh\nset -u\nkubectl get pods -n $PLACE\n"}
    found = faults(tmp_path, project(app="hooks: {preInstall: hooks/a.sh}", files=files))
    assert [each.split()[0] for each in found if "unset-shell-variable" in each] == expected
