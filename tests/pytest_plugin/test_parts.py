from pytest_hookcheck.scheduling import work_unit


def test_work_units():
    assert work_unit("m/a::apply[x::[y]]") == work_unit("m/a::reset[x::[y]]")
    assert work_unit("test_a.py::test_one[x]") == work_unit("test_a.py::Class::test_two")
    apart = ["m/a::lint", "m/a::apply[lint]", "m/a::apply[x]", "m/b::apply[x]"]
    assert len({work_unit(nodeid) for nodeid in apart}) == len(apart)
