from dataclasses import FrozenInstanceError, field, replace

import pytest

from hookcheck.model.frozen import frozen


@frozen
class Point:
    x: int
    note: str = field(default="", compare=False, repr=False)


@frozen
class Corner(Point):
    pass


def test_values_are_compared_and_hashed_by_their_class_and_compared_fields():
    assert {Point(1, "a"), Point(1, "b"), Point(2)} == {Point(1), Point(2)}
    assert Point(1) != Point(2)
    assert Point(1) != Corner(1)


def test_it_is_a_frozen_data_class():
    assert repr(replace(Point(1, "a"), x=2)) == "Point(x=2)"
    with pytest.raises(FrozenInstanceError):
        Point(1).x = 2
