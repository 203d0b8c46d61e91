"""Which steps get an attempt, when there are too many."""

import hashlib

from hookcheck.harness.stops import Position

MOST_ATTEMPTS = 12
SEED = 1


def rank(position: Position) -> tuple[int, bytes]:
    """The lowest are chosen: the first turn of every step before any second one.

    It does not depend on the other steps, so a recording knows at once whether a state can be worth saving.
    """
    return position.turn, hashlib.sha256(repr((SEED, *position)).encode()).digest()
