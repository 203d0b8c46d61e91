from hookcheck.run.masking import Mask
from hookcheck.run.verdict import Outcome, Verdict


def test_no_part_of_a_verdict_tells_a_secret():
    told = Verdict(Outcome.FAILED, "writes /etc/netplan/hunter2.yaml", ("stops hunter2.service",), ("hunter2",))
    masked = Verdict(Outcome.FAILED, "writes /etc/netplan/********.yaml", ("stops ********.service",), ("********",))
    assert Mask({"token": "hunter2"}).verdict(told) == masked
    assert Mask(None).verdict(told) == told
