"""What one release of a module makes of a task's options, checked in the way that Ansible validates them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hookcheck.api import FREE_FORM, is_known, listed
from hookcheck_rules import tables
from hookcheck_rules.refused.spelling import closest, slip_for

_BOOLEANS = {
    "True": {"y", "yes", "on", "1", "true", "t", "True"},
    "False": {"n", "no", "off", "0", "false", "f", "False"},
}
_MOST_CHOICES = 10
_MOST_NAMES = 3


class Fault(NamedTuple):
    """It is equal in all the releases that refuse the same thing."""

    kind: str  # `unknown`, `ignored`, `missing`, `exclusive` or `choice`.
    option: str  # Where to point. Empty for the whole task.
    text: str  # What follows the module's name in the message.
    value: str = ""


class Spec:
    def __init__(self, module: str, release: int) -> None:
        self.facts = tables.facts(module, release)
        self.options = tables.options(module, release)
        self._aliases = tables.pairs(module, release, "alias")
        self._defaults = tables.pairs(module, release, "default")
        self._choices = {name: choices for name, *choices in self.facts.get("choices", ())}

    def faults(self, args: Mapping[str, object], *, is_open: bool) -> Iterator[Fault]:
        """It `is_open` if the task may get options that are not in `args`."""
        if not self.facts:
            return
        unknown = list(self._unknown(args))
        yield from unknown
        yield from self.bad_choices(args)
        given = {name: name for name, value in args.items() if value is not None and not may_be_omitted(value)}
        given |= {self._aliases[name]: name for name in given if name in self._aliases}
        for group in self.facts.get("mutually_exclusive", ()):
            if len(both := list(dict.fromkeys(given[name] for name in group if name in given))) > 1:
                yield Fault("exclusive", both[1], f"takes `{both[0]}` or `{both[1]}`, not both")
        # A misspelt option is most likely the one that is missing.
        if not is_open and not any(fault.kind == "unknown" and self.meant(fault.option) for fault in unknown):
            yield from self._missing(args, given)

    def bad_choices(self, args: Mapping[str, object]) -> Iterator[Fault]:
        for name, value in args.items():
            if choices := self._choices.get(self._aliases.get(name, name)):
                words = (str(each) for each in listed(value) if is_literal(each))
                for word in (word for word in words if not _is_among(word, choices)):
                    setting = word if name == FREE_FORM else f"{name}: {word}"
                    yield Fault("choice", name, f"does not take `{setting}`", word)

    def remedy(self, fault: Fault, args: Mapping[str, object]) -> str:
        if fault.kind == "choice":
            choices = self._choices.get(self._aliases.get(fault.option, fault.option), [])
            meant = self.correction(fault, args)
            all_of_them = f"Use one of {', '.join(choices)}." if len(choices) <= _MOST_CHOICES else ""
            return f"Did you mean `{meant}`?" if meant else all_of_them
        if fault.kind == "exclusive":
            return "Keep one of the two."
        if fault.kind == "missing":
            return "Add it."
        if fault.option == FREE_FORM:
            return "Write the options as a mapping, or quote a value that has spaces."
        if _is_keyword(fault.option):
            return "It is a keyword of the task: indent it as far as the module's name."
        meant = self.correction(fault, args)
        return f"Did you mean `{meant}`?" if meant else "Remove it."

    def correction(self, fault: Fault, args: Mapping[str, object]) -> str | None:
        """The choice or the option that was most likely meant."""
        if fault.kind == "choice":
            return closest(fault.value, self._choices.get(self._aliases.get(fault.option, fault.option), []))
        is_misspelt = fault.kind in ("unknown", "ignored") and fault.option != FREE_FORM
        return self.meant(fault.option, args) if is_misspelt and not _is_keyword(fault.option) else None

    def meant(self, option: str, given: Mapping[str, object] | None = None) -> str | None:
        return closest(option, (name for name in self.options if name[0] != "_" and name not in (given or ())))

    def _unknown(self, args: Mapping[str, object]) -> Iterator[Fault]:
        for name, value in args.items():
            if name in self.options or not is_literal(name) or may_be_omitted(value):
                continue
            if "unchecked" in self.facts:
                if name != FREE_FORM and slip_for(name, self.options, 2):
                    yield Fault("ignored", name, f"has no option `{name}`")
            elif name != FREE_FORM:
                yield Fault("unknown", name, f"has no option `{name}`")
            elif is_literal(value):
                yield Fault("unknown", name, f"takes only named options, and `{value}` is none")

    def _missing(self, args: Mapping[str, object], given: Mapping[str, str]) -> Iterator[Fault]:
        values = {self._aliases.get(name, name): value for name, value in args.items()}
        present = {*args, *values}
        needs = [(group, "") for kind in ("required", "required_one_of") for group in self.facts.get(kind, ())]
        needs += (([other], f" with `{name}`") for name, other in self.facts.get("required_by", ()) if name in given)
        values = {**self._defaults, **values}
        for name, wanted, *group in self.facts.get("required_if", ()):
            if is_literal(value := values.get(name)) and _is_among(str(value), [wanted]):
                needs.append((group, f" with `{name}: {wanted}`"))
        for group, reason in needs:
            if present.isdisjoint(group):
                names = " or ".join(f"`{name}`" for name in group[:_MOST_NAMES] if name != FREE_FORM)
                yield Fault("missing", "", f"needs {names}{reason}")


def _is_keyword(option: str) -> bool:
    return option in tables.keywords("task") or option.startswith("with_")


def is_literal(value: object) -> bool:
    if isinstance(value, str):
        return "{{" not in value and "{%" not in value and is_known(value) and not value.startswith("$ANSIBLE_VAULT")
    return isinstance(value, bool | int | float)


def may_be_omitted(value: object) -> bool:
    return isinstance(value, str) and "omit" in value and not is_literal(value)


def _is_among(word: str, choices: list[str]) -> bool:
    """A boolean stands for any word of its meaning, and a list may be written with commas."""
    if word in choices or not _BOOLEANS.get(word, set()).isdisjoint(choices):
        return True
    if any(word.lower() in _BOOLEANS.get(choice, ()) for choice in choices):
        return True
    return "," in word and all(part.strip() in choices for part in word.split(","))
