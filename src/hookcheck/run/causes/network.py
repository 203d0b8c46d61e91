"""The hook wanted the network."""

import re

from hookcheck.run.causes.failure import Failure

# The kernel's answer to a route through a gateway that is out of reach is the same on a real node.
_SIGNS = re.compile(
    r"(?i)(?<!RTNETLINK answers: )network is unreachable|no route to host|name or service not known"
    r"|temporary failure (?:in name resolution|resolving)"
    r"|(?:could not|couldn't|unable to) resolve(?! (?:the )?(?:module|action|collection|dependenc))"
    r"|failed to connect to (?!localhost|127\.|::1)\S+ port \d+"
)


def explain(failure: Failure) -> str:
    if failure.case.network or not _SIGNS.search(failure.last_words):
        return ""
    return "The hook needs the network, and a node has none. Pass --hookcheck-allow-network, and " + failure.paste(
        "network = true"
    )
