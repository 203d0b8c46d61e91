"""One cluster for all processes that use the same cache."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hookcheck.drivers.kind.home import Home, homes
from hookcheck.drivers.locks import is_locked, locked
from hookcheck.model.errors import RuntimeUnavailableError


@contextmanager
def shared(
    gate: Path, create: Callable[[Home], None], answers: Callable[[Home], bool], *, keep: bool
) -> Iterator[Home]:
    """Joins the cluster that is up, or has `create` start one."""
    home = None
    try:
        with ExitStack() as use:
            with locked(gate):
                home = _running(gate, answers) or new_home(gate)
                use.enter_context(locked(home.users, shared=True))
                if not home.ready.exists():
                    create(home)
                if keep:
                    home.kept.touch()
            yield home
    finally:
        if home:
            with locked(gate):
                if not home.wanted:
                    home.dismiss()


def sweep(gate: Path, *, kept: bool) -> Iterator[str]:
    with locked(gate):
        for home in homes(gate):
            name, held = home.path.name, is_locked(home.path)
            if held and is_locked(home.users):
                yield f"Left the cluster {name}, which a run is using."
            elif held and home.kept.exists() and not kept:
                yield f"Left the kept cluster {name}. To remove it: hookcheck clean --kept"
            else:
                state = "kept" if held and home.kept.exists() else "abandoned"
                home.dismiss()
                if home.path.exists():
                    raise RuntimeUnavailableError(f"Cannot remove all of {home.path}.", "Run this as root.")
                yield f"Removed the {state} cluster {name}."


def _running(gate: Path, answers: Callable[[Home], bool]) -> Home | None:
    for home in homes(gate):
        up = is_locked(home.path) and home.ready.exists() and not home.dismissed.exists()
        if up and (is_locked(home.users) or answers(home)):
            return home
        home.dismiss()
    return None


def new_home(gate: Path) -> Home:
    home = Home(gate / f"hookcheck-{secrets.token_hex(4)}")
    home.path.mkdir(mode=0o700)
    home.users.touch()
    return home
