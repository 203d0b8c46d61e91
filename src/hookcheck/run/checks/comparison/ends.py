"""What two sequences have in common at their ends."""

from collections.abc import Sequence


def common_ends(one: Sequence[object], other: Sequence[object]) -> tuple[int, int]:
    """How many items they share at the start, and how many of the rest at the end."""
    start = _shared(one, other)
    return start, _shared(one[start:][::-1], other[start:][::-1])


def _shared(one: Sequence[object], other: Sequence[object]) -> int:
    unlike = (index for index, (item, twin) in enumerate(zip(one, other, strict=False)) if item != twin)
    return next(unlike, min(len(one), len(other)))
