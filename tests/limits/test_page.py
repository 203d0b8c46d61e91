import re
from pathlib import Path

from hookcheck.model import limits


def test_the_page_states_every_limit():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text(encoding="utf-8")
    stated = {name: int(value.replace(",", "")) for name, value in re.findall(r"(?m)^\| `(\w+)` \| ([\d,]+) \|", page)}
    assert stated == {name: value for name, value in vars(limits).items() if name.isupper()}
