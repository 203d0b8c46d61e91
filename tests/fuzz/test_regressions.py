"""Inputs that once broke a property, cut down, with others of their kind."""

import pytest

from fuzz import properties
from trees import HARMLESS, METADATA, play

DIGITS = "9" * 5000  # Python converts at most 4,300 between a number and text.
REBOOT = "forbidden-reboot"


def script(code):
    return {"hook.sh": f"#!/bin/bash\n{code}\nreboot\n"}


def tasks(*items):
    return {"main.yaml": play(HARMLESS + "".join(f"- {item}\n" for item in (*items, "reboot:")))}


def plugins_root(name):
    return {"group_vars/all.yml": f'kubeadm_plugins_dir: "{{{{ inventory_dir }}}}/{name}"\n'}


def checked(files):
    return properties.check({name: content.encode() for name, content in files.items()})


LINTED = {
    "command with an empty name": (script('""'), REBOOT),
    "list as a register": (tasks("{command: date, register: r}", "{ping: , register: [r]}"), REBOOT),
    "long positional parameter": (script(f"echo ${{{DIGITS}}}"), REBOOT),
    "positional parameter 00": (script("set --; echo ${00}"), REBOOT),
    "long count of xargs": (script(f"echo a | xargs -n {DIGITS} echo"), REBOOT),
    "long pin of a collection": (
        tasks("kubernetes.core.k8s: {generate_name: a, kind: Pod}")
        | {"requirements.yml": f"collections: [{{name: kubernetes.core, version: {DIGITS}.1.1}}]"},
        REBOOT,
    ),
    "long hexadecimal in YAML": (tasks(f"shell: 0x{DIGITS}"), "syntax-error"),
    "long hexadecimal in TOML": ({"dsf.toml": f"[namespaces.a]\n[apps.a]\nchart = 0x{DIGITS}\n"}, "syntax-error"),
    "long hexadecimal in Jinja": (tasks(f"shell: echo {{{{ 0x{DIGITS} }}}}"), REBOOT),
    "long hexadecimal from a filter": (tasks(f"shell: echo {{{{ '{DIGITS}' | int(0, 16) }}}}"), REBOOT),
    "Arabic digit in a Jinja float": (
        tasks("shell: echo {{ \u0663.5 + values.a }}") | {"metadata.yaml": METADATA},
        REBOOT,
    ),
    "script with only carriage returns": ({"hook.sh": "#!/bin/sh\rtrue\rreboot\r"}, "crlf-in-script"),
    "plugins root too long for the system": (plugins_root("x" * 300), "unread-plugins-root"),
    "plugins root with a NUL": (plugins_root("a\\0"), "unread-plugins-root"),
    "plugins root that is a loop": (
        {"kubeadm.plugins.d.symlink": "kubeadm.plugins.d", "kubeadm.plugin.d/a/post_run/a.yml": HARMLESS},
        "unreadable-file",
    ),
    "secret that repeats itself": (tasks(f"{{reboot: , vars: {{password: '{'a' * 200_000}'}}}}"), REBOOT),
}
REFUSED = {
    "date for a path": '[[bundle]]\npath = 2001-02-03\nformat = "day2"',
    "nan for a path": "[[case]]\npath = nan",
    "path too long for the system": f'[[case]]\npath = "{"x" * 300}"',
    "long hexadecimal": f"version = 0x{DIGITS}",
}


@pytest.mark.parametrize(("files", "rule"), LINTED.values(), ids=LINTED)
def test_it_is_linted(files, rule):
    assert rule in {finding.rule for finding in checked(files).findings}


@pytest.mark.parametrize("configuration", REFUSED.values(), ids=REFUSED)
def test_the_configuration_is_refused(configuration):
    assert checked(script("") | {properties.CONFIGURATION: configuration}) is None


@pytest.mark.parametrize("target", [properties.CONFIGURATION, "x" * 300], ids=["loop", "too long"])
def test_a_broken_link_for_a_configuration_is_refused(target):
    assert checked(script("") | {f"{properties.CONFIGURATION}.symlink": target}) is None
