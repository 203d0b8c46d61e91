"""The probe asks systemd about some units only, and must learn all that asking about every unit would tell."""

import pytest

from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.harness.state import Kind
from hookcheck.model.node import NodeSpec
from hookcheck.run.observe.snapshot import Observer

UNITS = r"""
cd /usr/lib/systemd/system
for name in plain runtime aliased many@ masked masked-now 'odd\x2dname' off; do
    printf '[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n' > "$name.service"
done
printf '[Service]\nExecStart=/bin/true\n[Install]\nAlias=other.service\n' > aliased.service
cp plain.service /opt/outside.service
touch empty.service /etc/systemd/system/empty-here.service
ln -s /dev/null vendor-masked.service
systemctl enable plain aliased many@one.service 'odd\x2dname.service' /opt/outside.service
systemctl enable --runtime runtime
systemctl mask masked
systemctl mask --runtime masked-now
printf '[Service]\nType=oneshot\nExecStart=/bin/sh -c "sleep 1; touch /etc/late"\n' > late.service
systemctl daemon-reload
systemctl list-unit-files --no-legend --state=enabled,enabled-runtime,masked,masked-runtime
systemctl start --no-block late
"""


@pytest.mark.node
def test_a_snapshot_has_every_enabled_or_masked_unit_and_waits_for_jobs():
    with SandboxDriver().node(NodeSpec(), print) as node:
        observer = Observer("node", node)
        observer.snapshot()  # What it remembers of this reading must not hide what follows.
        done = node.run(["sh", "-ec", UNITS], timeout=60)
        assert done.code == 0, done.stderr.decode()
        snapshot = observer.snapshot()
        node.run(["sh", "-c", ": > /usr/lib/systemd/system/plain.service"], timeout=60)
        [emptied] = (each for each in observer.compare(snapshot, observer.snapshot()) if each.subject.kind is Kind.UNIT)

    assert (emptied.subject.name, emptied.after.facts["at boot"]) == ("plain.service", "masked")
    listed = dict(line.split()[:2] for line in done.stdout.decode().splitlines())
    seen = {subject.name: entry.facts["at boot"] for subject, entry in snapshot.items() if subject.kind is Kind.UNIT}
    assert set(listed.values()) == {"enabled", "enabled-runtime", "masked", "masked-runtime"}
    assert {name: seen.get(name) for name in listed} == listed
    assert "off.service" not in seen
    assert "/etc/late" in {subject.name for subject in snapshot}
