import pickle

import numpy as np
import pytest

from megimg import Quantized


def test_from_float_rounds_halves_away_from_zero_and_clamps():
    values = [[-np.inf, -1.25, -0.25, 0.24999999999999997, 0.25, 1.25, 1e300]]
    quantized = Quantized.from_float(values, "QUINT8", 0.5, 10)
    assert quantized.kind == "quint8"
    assert quantized.data.tolist() == [[0, 7, 9, 10, 11, 13, 255]]


def test_to_float():
    quantized = pickle.loads(pickle.dumps(Quantized(np.uint8([[0, 200]]), "quint8", 0.25, 100)))
    np.testing.assert_array_equal(quantized.to_float(), np.float32([[-25, 25]]), strict=True)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((np.uint8([1]), "qint8", 1), TypeError, "must be int8, got uint8"),
        ((np.int8([8]), "qint4", 1), ValueError, "from -8 to 7"),
        ((np.int8([1]), "int8", 1), ValueError, "kind must be one of"),
        ((np.int8([1]), "qint8", 0), ValueError, "scale must be above 0"),
        ((np.uint8([1]), "quint4", 1, 16), ValueError, "zero_point of quint4"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        Quantized(*arguments)


def test_nan_has_no_value():
    with pytest.raises(ValueError, match="NaN"):
        Quantized.from_float([np.nan], "qint8", 1)
