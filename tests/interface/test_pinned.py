import inspect

import pytest
from interface import pin

import megimg


def test_nothing_that_was_released_has_changed():
    assert sorted(set(pin.pinned()) - set(pin.facts())) == []


def test_everything_public_is_pinned():
    new = sorted(set(pin.facts()) - set(pin.pinned()))
    assert new == [], "if these are meant to be public for good, run tests/interface/pin.py"


def test_the_torch_operators_take_the_same_arguments():
    pytest.importorskip("torch")
    from megimg import torch as twins

    assert twins.__all__ == megimg.grad.__all__
    for name in twins.__all__:
        twin, operator = getattr(twins, name), getattr(megimg, name)
        assert list(pin.parameters(name, twin)) == list(pin.parameters(name, operator))


def test_no_module_is_public_by_accident():
    folder = pin.Path(inspect.getfile(megimg)).parent
    public = {path.stem for path in folder.iterdir() if path.name[0] not in "_."}
    assert public - {"cli"} == {"grad", "matrices", "py", "torch", "typing"}
