"""Results recorded from MegEngine 1.13.0's reference kernels, for the operators that megimg has."""

import numpy as np
import pytest
from recorded import CASES, replay

import megimg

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


@pytest.mark.parametrize("operator", OPERATORS)
def test_vectors(isa, operator):
    cases = [case for case in CASES if case["call"] == operator]
    assert cases
    for case in cases:
        result, expected = replay(case)
        np.testing.assert_allclose(
            result.astype(float),
            expected.astype(float),
            case["rtol"],
            case["atol"],
            False,
            case["id"],
        )
