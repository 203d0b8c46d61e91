import pytest

from hookcheck.run.in_node.watch.filter_calls import subject


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("xtables-nft-multi iptables -w -tnat -F", "the packet filter's table nat"),
        ("xtables-legacy-multi ip6tables --table=raw --flush", "the ip6tables-legacy table raw"),
        ("xtables-nft-multi iptables-nft-restore -n", "the packet filter"),
        ("xtables-nft-multi iptables -C INPUT -j LOG --log-prefix -DROP-", ""),
        ("xtables-nft-multi iptables -nvL", ""),
        ("xtables-nft-multi iptables -A --help", ""),
        ("xtables-nft-multi iptables-translate -A INPUT", ""),
        ("xtables-nft-multi", ""),
        ("ipset -exist add list 192.0.2.1", "an IP set"),
        ("ipset list new", ""),
    ],
)
def test_only_a_call_that_would_change_something_has_a_subject(call, expected):
    assert subject(*call.split()) == expected
