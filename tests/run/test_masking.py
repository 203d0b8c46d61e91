import base64
import json
from urllib.parse import quote

import pytest

from hookcheck.harness.state import Difference, Entry, Kind, Subject
from hookcheck.harness.trace import Purpose, Round, StepRun
from hookcheck.model.verdict import CheckResult, CheckStatus
from hookcheck.run.checks.wording import differences
from hookcheck.run.report.masking import Mask, conceal
from hookcheck.secrets import secret_data

SECRET = 'hun"ter 2é'
KEY = "9f8A7b6C5d4E3f2A1b0C9d8E7f6A5b4C"


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def test_no_part_of_a_verdict_tells_a_secret():
    told = CheckResult(CheckStatus.FAILED, "writes /etc/netplan/hunter2.yaml", ("stops hunter2.service",), ("hunter2",))
    masked = CheckResult(
        CheckStatus.FAILED, "writes /etc/netplan/********.yaml", ("stops ********.service",), ("********",)
    )
    assert Mask({"token": "hunter2"}).verdict(told) == masked
    assert Mask(None).verdict(told) == told


@pytest.mark.parametrize(
    "told",
    [
        SECRET,
        json.dumps(SECRET)[1:-1],
        quote(SECRET),
        encoded(SECRET),
        encoded(f"{SECRET}\n"),
        *(encoded(f"{user}:{SECRET}") for user in ("a", "ab", "abc")),
        KEY[9:],
        encoded(KEY)[:20],
        "20261231",
    ],
)
def test_a_secret_is_known_however_it_is_spelt(told):
    mask = Mask({"password": SECRET, "more": [KEY, 20261231, True]})
    assert mask.text(f"True: {told} was refused") == "True: ******** was refused"


@pytest.mark.parametrize(
    "text",
    [
        f"---\napiVersion: v1\ndata:\n  key: {encoded('hunter2')}\nkind: Secret\n",
        "  - kind: Secret\n    stringData:\n      key: |\n        hunter2\n",
        'Error: {"kind":"Secret","data":{"key":"' + encoded("hunter2") + '"}} is invalid',
        "refused {'kind': 'Secret', 'stringData': {'other': '}', 'key': 'hunter2'}}",
    ],
)
def test_the_data_of_a_manifest_in_output_is_secret(text):
    _, secrets = conceal([Round(Purpose.APPLY, steps=(StepRun(None, (), stderr=text),))], [])
    assert Mask(secrets).text(f"hunter2 {encoded('hunter2')}") == "******** ********"
    assert not list(secret_data.in_text(text.replace("Secret", "ConfigMap")))


def test_a_changed_secret_is_shown_as_changed_and_judged_as_it_is():
    old, new = (Entry({"type": "file", "content": f"sha256 {n}"}, f"user=me\nkey=hunter{n}\n") for n in (2, 3))
    change = Difference(Subject("node", Kind.FILE, "/etc/a"), old, new)
    [round_], _ = conceal([Round(Purpose.REPEAT, changes=(change,))], ["hunter2", "hunter3"])
    told = differences(round_.changes, "before", "after")
    assert told.endswith("-key=********\n    +key=********  (a secret changed)")
    assert "sha256" not in told
    assert round_.changes == (change,)


def test_a_private_key_that_a_hook_made_is_secret():
    pem = f"-----BEGIN EC PRIVATE KEY-----\n{KEY}\n-----END EC PRIVATE KEY-----\n"
    change = Difference(Subject("node", Kind.FILE, "/etc/a.key"), None, Entry({"type": "file"}, pem))
    [round_], _ = conceal([Round(Purpose.APPLY, changes=(change,))], [])
    assert "KEY-----\n    +********\n    +-----END" in differences(round_.changes, "before", "after")
