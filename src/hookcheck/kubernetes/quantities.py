"""The numbers that quantities such as `500m` and `1Gi` stand for."""

import re
from fractions import Fraction

_QUANTITY = re.compile(r"\s*([+-]?(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE][+-]?\d{1,2})?)([KMGTPE]i|[numkMGTPE])?\s*")
_FACTORS = {
    **{suffix: Fraction(1000) ** power for power, suffix in enumerate(("n", "u", "m", "", *"kMGTPE"), -3)},
    **{f"{letter}i": Fraction(1024) ** power for power, letter in enumerate("KMGTPE", 1)},
}


def amount(quantity: object) -> Fraction | None:
    """None for what is no quantity, or is not known."""
    match = _QUANTITY.fullmatch(str(quantity))
    return Fraction(match[1]) * _FACTORS[match[2] or ""] if match else None


def exceeds(one: object, other: object) -> bool:
    first, second = amount(one), amount(other)
    return first is not None and second is not None and first > second
