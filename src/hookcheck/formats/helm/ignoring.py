"""Which of a chart's files its `.helmignore` hides from helm."""

from fnmatch import fnmatchcase

NAME = ".helmignore"
_ALWAYS = "templates/.?*"


class Ignored:
    def __init__(self, text: str = "") -> None:
        lines = (line.strip() for line in text.split("\n"))
        self._rules = [*(line for line in lines if line and not line.startswith("#")), _ALWAYS]

    @property
    def refused(self) -> list[str]:
        """The rules for which helm refuses the whole chart."""
        return [rule for rule in self._rules if "**" in rule]

    def hides(self, name: str, *, is_directory: bool) -> bool:
        """To helm, `!PATTERN` hides all that does not match, and brings nothing back."""
        return any(_matches(rule.removeprefix("!"), name, is_directory) != rule.startswith("!") for rule in self._rules)


def _matches(rule: str, name: str, is_directory: bool) -> bool:
    if rule.endswith("/") and not is_directory:
        return False
    rule = rule.removesuffix("/").replace("[^", "[!")
    parts = name.split("/") if "/" in rule else [name.rpartition("/")[2]]
    patterns = rule.removeprefix("/").split("/")
    return len(parts) == len(patterns) and all(map(fnmatchcase, parts, patterns))
