import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import FLOATS, everywhere, noise

from megimg import grad

from . import memory
from .cases import cases
from .memory import FORMS, assert_same_bits, canonical, guarded

COORDINATES = {"warp_affine": "matrix", "warp_perspective": "matrix", "remap": "map_xy"}
EACH_GRADIENT = [*((name, "image") for name in grad.__all__), *COORDINATES.items()]

every_gradient = pytest.mark.parametrize(("name", "wrt"), EACH_GRADIENT)
DTYPES = st.sampled_from(["float32", "float32", *FLOATS])


def in_float64(case):
    """Fresh values, too: among these no two tie for a maximum."""
    case.replace_image(noise(case.rng, case.image.shape, "float64"))
    return noise(case.rng, case.form.shape, "float64")


@pytest.mark.parametrize("name", grad.__all__)
@given(data=st.data())
def test_the_images_gradient_is_the_adjoint(name, data):
    case = data.draw(cases(name, wild=False, backward=True))
    dy = in_float64(case)
    dx = everywhere(lambda: case.backward(dy))
    assert (dx.shape, dx.dtype) == (case.image.shape, dy.dtype)
    linear = case.forward().astype(float) - case.forward(0 * case.image)
    error = 1e-6 if name == "normalize" else 1e-12  # whose result is float32
    assert np.vdot(dx, case.image) == pytest.approx(np.vdot(dy, linear), abs=error * dy.size)


@pytest.mark.parametrize("name", grad.__all__)
@given(data=st.data(), dtype=st.sampled_from(FLOATS[:3]))
def test_a_narrow_gradient_is_the_wide_one_rounded(name, data, dtype):
    case = data.draw(cases(name, wild=False, backward=True))
    dy = noise(case.rng, case.form.shape, dtype)
    dx, exact = everywhere(lambda: case.backward(dy)), case.backward(dy.astype(float))
    assert dx.dtype == dy.dtype
    # Each term may lose as much as a forward result does.
    terms = max(abs(case.backward(abs(dy).astype(float))).max(), 1)
    rounding, error = float(ml_dtypes.finfo(dtype).eps), 4 * case.row.float32_error * terms
    np.testing.assert_allclose(dx.astype(float), exact, rtol=rounding, atol=error)


@pytest.mark.parametrize(("name", "wrt"), COORDINATES.items())
@given(data=st.data(), interpolation=st.sampled_from(["cubic", "catmull_rom", "lanczos3"]))
def test_the_coordinates_gradient_is_the_slope(name, wrt, data, interpolation):
    """Along a drawn direction, with the kernels that have no corners."""
    case = data.draw(cases(name, wild=False, backward=True))
    at = case.options[wrt].astype(float)
    case.options |= {wrt: at, "interpolation": interpolation}
    dy = in_float64(case)
    step = case.rng.uniform(-1, 1, at.shape) * 1e-7
    if wrt == "matrix":  # no pixel should move much further than the others
        step *= np.outer([1, 1, 1e-3], [1e-2, 1e-2, 1])[: at.shape[-2]] * 10
    slopes = everywhere(lambda: case.backward(dy, wrt=wrt))
    assert (slopes.shape, slopes.dtype) == (at.shape, at.dtype)
    changes = dy * (case.forward(**{wrt: at + step}) - case.forward(**{wrt: at - step})) / 2
    error = 1e-3 * np.linalg.norm(changes) + 1e-10 * dy.size**0.5
    assert np.vdot(slopes, step) == pytest.approx(changes.sum(), abs=error)


@every_gradient
@given(st.data(), DTYPES, st.tuples(FORMS, FORMS, FORMS), st.none() | st.integers(0, 4))
def test_the_inputs_may_lie_in_any_memory(name, wrt, data, dtype, forms, axis):
    case = data.draw(cases(name, backward=True))
    dy, image = forms[0](noise(case.rng, case.form.shape, dtype)), forms[1](case.image)
    dy = dy if axis is None else memory.broadcast(dy, axis)
    result = everywhere(lambda: canonical(case.backward(dy, image, forms[2], wrt)))
    assert_same_bits(result, case.backward(canonical(dy), wrt=wrt))


@every_gradient
@given(st.data(), DTYPES)
def test_nothing_is_touched_past_either_end(name, wrt, data, dtype):
    case = data.draw(cases(name, backward=True))
    dy = noise(case.rng, case.form.shape, dtype)
    expected = case.backward(dy, wrt=wrt)

    def call(side):
        arrays = guarded(dy, side), guarded(case.image, side)
        with memory.guarded_allocations(side):
            result = case.backward(*arrays, lambda array: guarded(array, side), wrt)
        return canonical(result)

    assert_same_bits(everywhere(lambda: call("start")), expected)
    assert_same_bits(everywhere(lambda: call("end")), expected)
