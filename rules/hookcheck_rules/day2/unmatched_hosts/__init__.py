import re
from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, listed, replace_word
from hookcheck_rules.day2.modules import outline_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for play in outline_of(inspection).plays:
        written = ",".join(map(str, listed(play["hosts"])))
        if not {"all", "*"} & set(re.split(r"[,:\s]+", written)):
            message = f"`hosts: {written}` may not match the machine: the names in the agent's inventory are not known"
            fixes = replace_word(play["hosts"], written, "all")
            yield Problem("unmatched-hosts", message, play.key_span("hosts"), fixes=fixes)
