"""Results recorded from MegEngine 1.13.0's reference kernels, and megimg's for the same calls."""

import json
from functools import cache
from operator import attrgetter
from pathlib import Path

import numpy as np

import megimg

FOLDER = Path(__file__).with_name("conformance")
CASES = json.loads((FOLDER / "megengine.json").read_text())


@cache
def arrays():
    with np.load(FOLDER / "megengine.npz") as file:
        return dict(file)


def argument(value):
    if isinstance(value, list):
        return tuple(argument(item) for item in value)
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return arrays()[value["array"]]
    parameters = value["kind"], value["scale"], value["zero_point"]
    return megimg.Quantized(arrays()[value["quantized"]], *parameters)


def replay(case):
    """Our result and MegEngine's, as arrays of one shape and dtype."""
    image, *rest = argument(case["args"])
    options = {name: argument(value) for name, value in case["kwargs"].items()}
    result = attrgetter(case["call"])(megimg)(image, *rest, **options)
    if isinstance(image, megimg.Quantized):
        assert vars(result) | {"data": None} == vars(image) | {"data": None}, case["id"]
        result = result.data
    expected = argument(case["expect"])
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype), case["id"]
    return result, expected
