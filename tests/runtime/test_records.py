import pickle
from dataclasses import FrozenInstanceError, replace

import pytest

from megimg._pipeline.moving import Crop, Flip, Pad

PADDING = ((1, 2), (3, 4))


def test_a_record_is_a_value():
    pad = Pad(PADDING, border="wrap")
    twins = pickle.loads(pickle.dumps(pad)), replace(Pad(padding=PADDING), border="wrap")
    assert len({pad, *twins}) == 1
    assert pad != Pad(PADDING)
    assert pad != PADDING
    assert (pad.padding, pad.border, pad.border_value) == (PADDING, "wrap", 0)


def test_a_record_cannot_change():
    flip = Flip(True, False)
    with pytest.raises(FrozenInstanceError):
        flip.vertical = True
    with pytest.raises(FrozenInstanceError):
        del flip.vertical


@pytest.mark.parametrize(
    ("kind", "args", "keywords"),
    [
        (Crop, [], {}),
        (Crop, [1, 2], {}),
        (Crop, [1], {"box": 2}),
        (Crop, [1], {"bocks": 2}),
        (Pad, [PADDING, "wrap"], {}),
    ],
)
def test_wrong_arguments_are_refused(kind, args, keywords):
    with pytest.raises(TypeError, match=kind.__name__):
        kind(*args, **keywords)
