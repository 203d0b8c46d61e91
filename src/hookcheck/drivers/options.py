"""Checks the `NAME=VALUE` words of a command line against the options that a driver declares."""

from collections.abc import Iterable

from hookcheck.model.errors import UsageError, nearest
from hookcheck.model.node import Driver, options_of


def read_options(driver: Driver, words: Iterable[str]) -> dict[str, str]:
    """The last value of a name counts. No message shows a value, which may be a credential."""
    declared = {option.name: option for option in options_of(driver)}
    listing = "".join(f"\n  {option.name}: {option.help}" for option in declared.values())
    choices = f"Its options are:{listing}" if declared else "It takes none."
    given = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not equals:
            raise UsageError(f"an option of the {driver.name} driver is not written as NAME=VALUE", choices)
        if name not in declared:
            close = nearest(name, declared)
            remedy = f"Did you mean `{close}`?" if close else choices
            raise UsageError(f"the {driver.name} driver has no option `{name}`", remedy)
        given[name] = value
    for option in declared.values():
        if option.required and option.name not in given:
            raise UsageError(f"the {driver.name} driver needs the option `{option.name}`", choices)
    return given
