"""A waiver on a command holds in a run for what lint predicted of that command, and for nothing else."""

import pytest

from contexts import context
from hookcheck.api import Change, Effect, Problem, Resource, Rule, Verb, hookimpl
from hookcheck.harness.trace import Purpose, Round, StepRun, Trace
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.run.checks import forbidden
from trees import bundles_in, write

UNIT, FILE = Resource.UNIT, Resource.FILE
ETCD = "/etc/kubernetes/manifests/etcd.yaml"


def judge(root, script, *changes, plugins=None, deferred=False):
    [bundle] = bundles_in(write(root, {"a.sh": f"#!/bin/sh\n{script}\n"}), "a.sh").values()
    step = bundle.plans[0].steps[0]
    seen = tuple(Effect(change, step.hook.span, stage=step.hook.stage, deferred=deferred) for change in changes)
    trace = Trace((Round(Purpose.APPLY, steps=(StepRun(step, (), observed=seen),)),))
    return forbidden.judge(context(bundle, Project.open(root, []), plugins=plugins), trace)


@pytest.mark.parametrize(
    ("command", "rule", "seen", "outcome"),
    [
        ("systemctl restart containerd", "service-restart", Change(Verb.RESTART, UNIT, "containerd.service"), "passed"),
        ("systemctl restart containerd", "service-restart", Change(Verb.RESTART, UNIT, "kubelet.service"), "failed"),
        ("systemctl restart containerd", "service-restart", Change(Verb.MASK, UNIT, "containerd.service"), "failed"),
        ('systemctl restart "$KUBELET"', "service-restart", Change(Verb.RESTART, UNIT, "kubelet.service"), "passed"),
        ("shutdown -r now", "reboot", Change(Verb.REBOOT, Resource.MACHINE), "passed"),
        ("echo a >/etc/netplan/a.yaml", "network-change", Change(Verb.WRITE, FILE, "/etc/netplan/a.yaml"), "passed"),
        ("echo a >/etc/netplan/a.yaml", "network-change", Change(Verb.WRITE, FILE, "/etc/netplan/b.yaml"), "failed"),
        ("echo a >/etc/netplan/a.yaml", "network-change", Change(Verb.DELETE, FILE, "/etc/netplan/a.yaml"), "failed"),
        ("echo a >>/etc/netplan/a.yaml", "network-change", Change(Verb.WRITE, FILE, "/etc/netplan/a.yaml"), "failed"),
        ("touch /etc/netplan/a.yaml", "network-change", Change(Verb.WRITE, FILE, "/etc/netplan/a.yaml"), "failed"),
        (f"sed -i s/a/b/ {ETCD}", "service-restart", Change(Verb.WRITE, FILE, ETCD), "passed"),
    ],
)
def test_a_waived_command_excuses_only_what_it_does(tmp_path, command, rule, seen, outcome):
    verdict = judge(tmp_path, f"true\n\n{command}  # hookcheck: ignore[forbidden-{rule}] drained", seen)
    assert verdict.outcome == outcome
    assert bool(verdict.notes) == (outcome == "passed")


@pytest.mark.parametrize(("command", "outcome"), [("reboot", "failed"), ("echo reboot | at now", "passed")])
def test_what_is_left_for_later_needs_a_waiver_of_its_own(tmp_path, command, outcome):
    script = f"true\n\n{command}  # hookcheck: ignore[forbidden-reboot] drained"
    assert judge(tmp_path, script, Change(Verb.REBOOT, Resource.MACHINE), deferred=True).outcome == outcome


@pytest.mark.parametrize(("format_id", "outcome"), [("shell", "failed"), ("day2", "passed")])
def test_a_rule_judges_the_runs_of_its_formats_only(tmp_path, format_id, outcome):
    def check(activity):
        return [Problem("forbidden-anything", "does something", effect.span) for effect in activity.effects]

    class Plugin:
        @hookimpl
        def hookcheck_rules(self):
            page = Plugins.load().rules["forbidden-reboot"].page
            return [Rule("forbidden-anything", lambda: page, check, formats=(format_id,))]

    verdict = judge(tmp_path, "true", Change(Verb.WRITE, FILE, "/etc/a"), plugins=Plugins.load([Plugin()]))
    assert verdict.outcome == outcome
