import pytest

from hookcheck.model.packages import MOST_NAMES, Demand
from hookcheck.run.nodes.demand import complained_of

PLAYBOOK = """\
- hosts: all
  gather_facts: false
  tasks:
    - command: test -e /etc/hookcheck-node
      changed_when: false
    - apt: {name: "{{ item }}", update_cache: true, cache_valid_time: 600}
      loop: "{{ values.packages }}"
"""
GUARD = "#!/bin/sh\nset -e\ntest -e /etc/hookcheck-node\n"
SCRIPTS = {
    "computed.sh": 'apt-get install -y "$(echo olleh | rev)"\nhello\n',
    "misspelt.sh": "apt-get update\napt-get install -y chronny\n",
    "foreign.sh": "echo 'deb https://apt.example.invalid/ ./' > /etc/apt/sources.list.d/a.list\n"
    "apt-get update\napt-get install -y chronny\n",
}


def test_only_package_names_are_asked_for():
    words = ["tree:amd64", "jq/stable", "a1>=2", "b1=1:2.0-*", "-oDebug=1", "./x.deb", "lib*", "x;y", "a\nb", "old-"]
    assert Demand.of(words).installed == ("a1", "b1=1:2.0-*", "jq", "tree")
    assert len(Demand.of(f"p{number}" for number in range(1000)).installed) == MOST_NAMES


@pytest.mark.parametrize(
    ("output", "name"),
    [
        ("No package matching 'tree' is available", "tree"),
        ("E: Package 'ntp' has no installation candidate", "ntp"),
        (" local : Depends: socat (>= 1.7) but it is not installable", "socat"),
        ("E: Version '1.0-1' for 'jq' was not found", "jq=1.0-1"),
        ("no available installation candidate for jq=1.0-1", "jq=1.0-1"),
    ],
)
def test_a_missed_package_is_read_from_the_complaint(output, name):
    assert complained_of(output) == [name]


@pytest.mark.node
def test_hooks_find_their_packages_or_are_told_why_not(run_gate, tmp_path):
    (tmp_path / "m").mkdir()
    (tmp_path / "m/metadata.yaml").write_text("name: m\nversion: 1.0.0\nplaybook: main.yaml\n")
    (tmp_path / "m/main.yaml").write_text(PLAYBOOK)
    cases = ['[[case]]\npath = "m"\nname = "m"\nvalues = { packages = ["tree"] }\n']
    for name, text in SCRIPTS.items():
        (tmp_path / name).write_text(GUARD + text)
        (tmp_path / name).chmod(0o755)
        cases.append(f'[[case]]\npath = "{name}"\nname = "{name[:-3]}"\n')
    (tmp_path / "hookcheck.toml").write_text("\n".join(cases))

    run = run_gate(tmp_path, "m", *SCRIPTS, "-k", "apply")

    module, computed, misspelt, foreign = (f"apply[{name}]" for name in ("m", "computed", "misspelt", "foreign"))
    assert [run.outcomes[each] for each in (module, computed, misspelt, foreign)] == [*["passed"] * 2, *["failed"] * 2]
    assert "chronny does not exist in Debian 12" in run.messages[misspelt]
    assert "Did you mean chrony?" in run.messages[misspelt]
    assert "could not reach the repository at apt.example.invalid" in run.messages[foreign]
    assert "network = true" in run.messages[foreign]
