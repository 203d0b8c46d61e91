from hookcheck.run.in_node.watch import log


def test_a_repeated_deed_is_one_within_a_step_and_two_across_steps(monkeypatch):
    monkeypatch.setattr(log.time, "monotonic", lambda: 1.0)
    seen = log.Log()
    seen.add("reboot", "machine")
    seen.add("reboot", "machine")
    assert len(seen.since(0)) == 1
    seen.add("reboot", "machine")
    assert len(seen.since(1)) == 1
