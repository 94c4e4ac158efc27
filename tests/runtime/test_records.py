import pickle
from dataclasses import FrozenInstanceError, replace

import pytest

from megimg._records import record


@record()
class Margin:
    width: int
    border: str = "constant"


def test_a_record_is_a_value():
    margin = Margin(2, border="wrap")
    assert {margin, replace(Margin(width=2), border="wrap")} == {margin}
    assert margin not in (Margin(2), (2, "wrap"))
    assert (margin.width, Margin(2).border) == (2, "constant")
    assert pickle.loads(pickle.dumps(margin)) == margin


def test_a_record_cannot_change():
    with pytest.raises(FrozenInstanceError):
        Margin(2).width = 3
    with pytest.raises(FrozenInstanceError):
        del Margin(2).width


@pytest.mark.parametrize(
    ("args", "keywords"), [([], {}), ([1, 2, 3], {}), ([1], {"width": 2}), ([1], {"wide": 2})]
)
def test_wrong_arguments_are_refused(args, keywords):
    with pytest.raises(TypeError, match="Margin"):
        Margin(*args, **keywords)
