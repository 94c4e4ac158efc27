"""Results recorded from MegEngine 1.13.0's reference kernels, for the operators that megimg has."""

import json
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest

import megimg

CASES = json.loads(Path(__file__).with_name("megengine.json").read_text())
OPERATORS = [
    "resize",
    "warp_affine",
    "cvt_color",
    "warp_perspective",
    "remap",
    "rotate",
    "flip",
    "tile",
    "repeat",
    "gaussian_blur",
    "pool",
    "adaptive_pool",
]
OPERATORS += [
    f"grad.{name}"
    for name in megimg.grad.__all__
    if any(case["call"] == f"grad.{name}" for case in CASES)
]


@pytest.fixture(scope="module")
def arrays():
    with np.load(Path(__file__).with_name("megengine.npz")) as file:
        return dict(file)


def argument(value, arrays):
    if isinstance(value, list):
        return tuple(argument(item, arrays) for item in value)
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return arrays[value["array"]]
    parameters = value["kind"], value["scale"], value["zero_point"]
    return megimg.Quantized(arrays[value["quantized"]], *parameters)


@pytest.mark.parametrize("operator", OPERATORS)
def test_vectors(isa, arrays, operator):
    cases = [case for case in CASES if case["call"] == operator]
    assert cases
    for case in cases:
        image, *rest = argument(case["args"], arrays)
        options = {name: argument(value, arrays) for name, value in case["kwargs"].items()}
        result = attrgetter(operator)(megimg)(image, *rest, **options)
        if isinstance(image, megimg.Quantized):
            assert vars(result) | {"data": None} == vars(image) | {"data": None}, case["id"]
            result = result.data
        expected = arrays[case["expect"]["array"]]
        assert (result.shape, result.dtype) == (expected.shape, expected.dtype), case["id"]
        np.testing.assert_allclose(
            result.astype(float),
            expected.astype(float),
            case["rtol"],
            case["atol"],
            False,
            case["id"],
        )
