"""Small charts, for the tests of lint."""

import io
import tarfile

from trees import report_on, write


def chart(templates=None, values=None, *, name="web", at="web", metadata=""):
    files = {f"{at}/Chart.yaml": f"apiVersion: v2\nname: {name}\nversion: 1.0.0\n{metadata}"}
    files |= {} if values is None else {f"{at}/values.yaml": values}
    return files | {f"{at}/templates/{file}": text for file, text in (templates or {}).items()}


def header(kind, name, hook=None, weight=None, policy=None, api="v1"):
    """Its `annotations` are on line 5."""
    given = {"hook": hook, "hook-weight": weight, "hook-delete-policy": policy}
    annotations = ", ".join(f'helm.sh/{key}: "{value}"' for key, value in given.items() if value is not None)
    return f"apiVersion: {api}\nkind: {kind}\nmetadata:\n  name: {name}\n  annotations: {{{annotations} }}\n"


def job(name="step", hook="pre-install", weight=None, policy=None, *, script="true", pod=""):
    """It can reach its node. Its script is on line 15, and `pod` follows it."""
    return (
        header("Job", name, hook, weight, policy, "batch/v1")
        + "spec:\n  template:\n    spec:\n      restartPolicy: Never\n      hostPID: true\n      containers:\n"
        + "        - name: main\n          image: busybox\n          securityContext: {privileged: true}\n"
        + f"          command: [nsenter, -t, '1', -m, --, sh, -c, '{script}']\n{pod}"
    )


def config_map(data="a: b", name="settings", **annotations):
    """Its data is on line 7."""
    return header("ConfigMap", name, **annotations) + f"data:\n  {data}\n"


def packaged(files):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        for name, text in files.items():
            content = text if isinstance(text, bytes) else text.encode()
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return stream.getvalue()


def rendered(root, files, *named):
    report = report_on(write(root, files), *named, asked_with=["helm"])
    assert not report.failures
    return report


def found(root, files, *named):
    return described(root, rendered(root, files, *named))


def described(root, report):
    return [
        f"{each.span.path.relative_to(root).as_posix()}:{each.span.line} {each.severity} {each.rule}"
        for each in report.findings
    ]
