from unittest.mock import Mock

import pytest

from hookcheck.harness import playbook
from hookcheck.model.node import Completed


@pytest.mark.parametrize(("switch", "sent"), [("", {"HOOKCHECK_BYTECODE", "HOOKCHECK_WARM"}), ("1", set())])
def test_the_switch_keeps_ansible_cold(monkeypatch, switch, sent):
    monkeypatch.setenv("HOOKCHECK_COLD_ANSIBLE", switch)
    node = Mock(**{"run.return_value": Completed(0, b"", b"")})

    playbook.run(node, Mock(), Mock(), playbook.Invocation("site.yml", {}), timeout=1)

    (call,) = (call for call in node.run.call_args_list if call.args[0][0] == "ansible-playbook")
    assert {"HOOKCHECK_BYTECODE", "HOOKCHECK_WARM"} & call.kwargs["env"].keys() == sent
