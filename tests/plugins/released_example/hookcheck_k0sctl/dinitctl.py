"""What `dinitctl ACTION SERVICE` does. It controls the service manager Dinit."""

from collections.abc import Iterator

from hookcheck.api import Change, Command, Resource, Verb, is_known

_VERBS = {"start": Verb.START, "stop": Verb.STOP, "restart": Verb.RESTART}
_READS = {"status", "list", "is-started"}


def grammar(command: Command) -> Iterator[Change]:
    match command.args:
        case (action, service) if action in _VERBS and is_known(service):
            yield Change(_VERBS[action], Resource.UNIT, service)
        case (action, *_) if action in _READS:
            pass
        case _:  # Yielding nothing would say that it is harmless.
            yield Change(Verb.RUN, Resource.CODE, "this use of dinitctl")
