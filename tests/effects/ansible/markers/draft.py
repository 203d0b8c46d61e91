"""A project while it is being generated: its files, its dice, and the variables and conditions that it can use."""

import random
from dataclasses import dataclass, field, replace
from itertools import count

HOSTS = ("h1", "h2", "h3")
GROUPS = {"web": ("h1", "h2"), "db": ("h2", "h3"), "edge": ("h1",)}
CHILDREN = {"prod": ("web",), "web": ("edge",)}
PICKS = ("one", "two")
FEATURES = (
    "roles", "dependencies", "role-includes", "task-includes", "playbook-imports", "blocks", "failures", "handlers",
    "loops", "set-fact", "register", "include-vars", "vars-files", "tags", "endings", "run-once", "new-hosts",
    "hostvars", "module-defaults", "config", "collections", "inventory-vars", "conditions",
)  # fmt: skip


@dataclass(frozen=True)
class Place:
    """Where a task is written."""

    home: str = ""  # The directory of the playbook or the role, with its slash.
    label: str = "play"
    depth: int = 0
    roles: tuple = ()  # Those that may be entered from here. Only earlier ones, so that nothing recurses.
    marker: str = "marker"
    bound: dict = field(default_factory=dict)  # For each loop variable in sight, an expression that reads it.

    def deeper(self, bound=()):
        return replace(self, depth=self.depth + 1, bound={**self.bound, **dict(bound)})


class Draft:
    def __init__(self, seed):
        self.dice = random.Random(seed)
        # Each project has only some features, so that those it has meet often, and a miss has few suspects.
        share = self.dice.choice((0.25, 0.4, 0.6))
        self.features = {name for name in FEATURES if self.dice.random() < share}
        if self.features & {"dependencies", "collections"} and "role-includes" not in self.features:
            self.features.add("roles")
        self.files = {}
        self.results = []  # The names that have been registered.
        self.topics = []  # What can be notified.
        self._given = {"a": ["unset"], "b": ["unset"]}
        self._numbers = count(1)

    def chance(self, share, feature=None):
        return (feature is None or feature in self.features) and self.dice.random() < share

    def pick(self, *options):
        return self.dice.choice(options)

    def name(self, prefix):
        return f"{prefix}{next(self._numbers)}"

    def variables(self, origin):
        """Some of a few names, which therefore collide. A value says where it was set."""
        chosen = {}
        for name in ("a", "b"):
            if self.chance(0.55):
                chosen[name] = self.name(f"{origin}_")
                self._given[name].append(chosen[name])
        if "b" in chosen and self.chance(0.25):
            chosen["b"] += "+{{ a | default('unset') }}"
        if self.chance(0.3):
            chosen["flag"] = self.chance(0.5)
        if self.chance(0.3, "task-includes") or self.chance(0.2, "include-vars") or self.chance(0.2, "vars-files"):
            chosen["pick"] = self.pick(*PICKS)
        if self.chance(0.4, "config"):
            chosen["conf"] = {self.pick("x", "y"): self.name(f"{origin}_")}
        if self.chance(0.25, "loops"):
            chosen["things"] = [self.name(f"{origin}_") for _ in range(self.pick(0, 1, 2))]
        return chosen or {"a": self.name(f"{origin}_")}

    def expression(self, place):
        if place.bound and self.chance(0.6):
            return f"{self.pick(*place.bound.values())} | default('unset')"
        if self.chance(0.3, "hostvars"):
            host = self.pick("'h1'", "'h2'", "'h3'", "'localhost'", "inventory_hostname", "groups['db'][0]")
            return f"hostvars[{host}].{self.pick('a', 'b')} | default('unset')"
        if self.chance(0.25, "config"):
            return f"conf.{self.pick('x', 'y')} | default('unset')"
        if self.chance(0.06):
            return self.pick("inventory_hostname", "role_name | default('unset')", "group_names | join('+')")
        return f"{self.pick('a', 'a', 'b')} | default('unset')"

    def template(self, place):
        return "/".join(f"{{{{ {self.expression(place)} }}}}" for _ in range(self.pick(1, 1, 1, 2)))

    def condition(self):
        name = self.pick("a", "b")
        if self.results and self.chance(0.3):
            result = self.pick(*self.results)
            return f"{result} is defined and {self.test_of(result)}"
        return self.pick(
            "flag | default(true)",
            "not flag | default(false)",
            "flag | default(false)",
            f"{name} is defined",
            f"{name} is not defined",
            f"{name} | default('unset') {self.pick('==', '!=', '!=')} '{self.pick(*self._given[name][-4:])}'",
            f"'fact' not in {name} | default('unset')",
            self.host_condition(),
            self.host_condition(),
        )

    def host_condition(self):
        return self.pick(
            f"inventory_hostname {self.pick('==', '!=')} '{self.pick(*HOSTS)}'",
            f"'{self.pick(*GROUPS, 'prod')}' in group_names",
            f"inventory_hostname in groups['{self.pick(*GROUPS, 'prod')}']",
        )

    def test_of(self, result):
        return self.pick(
            f"{result} is {self.pick('', 'not ')}{self.pick('skipped', 'changed', 'failed', 'succeeded')}",
            f"{result}.{self.pick('skipped', 'failed')} is {self.pick('', 'not ')}defined",
            f"'skipped' {self.pick('in', 'not in')} {result}",
            f"{self.pick('', 'not ')}{result}.{self.pick('changed', 'failed', 'skipped')} | default(false)",
        )

    def keywords(self, origin, share=0.3):
        """What a task, a block, an include or a role's entry may have."""
        keywords = {}
        if self.chance(share):
            keywords["vars"] = self.variables(f"{origin}_vars")
        if self.chance(share, "conditions"):
            keywords["when"] = self.condition() if self.chance(0.85) else [self.condition(), self.condition()]
        if self.chance(0.2, "tags"):
            keywords["tags"] = self.pick("never", ["never", "debug"], "always", ["always", "never"], "setup")
        return keywords
