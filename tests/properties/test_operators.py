import inspect

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import FLOATS, assert_close, everywhere, from_nhwc

import megimg
from megimg._arrays.quantized import STORAGE

from . import memory
from .cases import cases
from .memory import FORMS, WRITABLE_FORMS, assert_same_bits, canonical, guarded
from .table import TABLE

every_operator = pytest.mark.parametrize("name", TABLE)
with_out = pytest.mark.parametrize("name", [name for name in TABLE if not TABLE[name].stored])


def test_the_table_has_every_operator():
    public = {name: getattr(megimg, name) for name in megimg.__all__}
    functions = {name: f for name, f in public.items() if inspect.isfunction(f)}
    operators = {name for name, f in functions.items() if "._ops." in f.__module__}
    operators.remove("fill_polygons")  # which takes no image
    operators.remove("skew_angle")  # which gives none
    assert {*TABLE, "content_box", "histogram", "trim"} == operators  # whose results vary in shape


@every_operator
@given(data=st.data())
def test_the_result_is_the_references(name, data):
    case = data.draw(cases(name, wild=False))
    result, exact = everywhere(case.forward), case.row.exact(case, **case.options)
    assume(exact.dtype != object)
    if not case.row.stored:
        exact = from_nhwc(exact, case.result_layout())
    dtype = np.dtype("float32" if name == "normalize" else case.image.dtype)
    dtype = case.options["table"].dtype if name == "lut" else case.options.get("dtype", dtype)
    dtype = np.dtype(dtype)
    if case.options.get("mode") == "sum":
        np.testing.assert_allclose(result, exact, rtol=0, atol=1e-11)
    elif exact.dtype == dtype and dtype != np.float64:  # values that were only moved
        assert_same_bits(result, exact)
    elif dtype.name not in FLOATS and (dtype.kind not in "iu" or dtype.itemsize == 8):
        np.testing.assert_allclose(result.astype(complex), exact.real, rtol=1e-15)
    elif name == "normalize":
        assert result.dtype == dtype
        np.testing.assert_allclose(result, exact, rtol=4 * 2.0**-24, atol=1e-13)
    else:
        if case.quantized:
            exact = exact.clip(*STORAGE[case.quantized[0]][1:])
        # A drawn case may repeat one value throughout, and so err one way.
        assert_close(result, exact.astype(float), dtype, case.row.float32_error, unbiased=False)


@every_operator
@given(data=st.data(), form=FORMS, others=FORMS, axis=st.none() | st.integers(0, 4))
def test_the_inputs_may_lie_in_any_memory(name, data, form, others, axis):
    case = data.draw(cases(name))
    image = form(case.image) if axis is None else memory.broadcast(form(case.image), axis)
    case.replace_image(canonical(image))
    assert case.form.size
    expected = case.forward()
    assert_same_bits(everywhere(lambda: canonical(case.forward(image, place=others))), expected)
    assert_same_bits(image, case.image)


@with_out
@given(data=st.data(), form=WRITABLE_FORMS)
def test_out_may_lie_in_any_memory(name, data, form):
    case = data.draw(cases(name))
    blank = case.blank()
    assert_same_bits(everywhere(lambda: canonical(case.forward(out=form(blank)))), case.forward())


@with_out
@given(data=st.data(), margin=st.integers(1, 70))
def test_nothing_is_written_between_the_rows_of_out(name, data, margin):
    case = data.draw(cases(name))
    blank = case.blank()
    axis = data.draw(st.integers(0, blank.ndim - 1))
    margins = [(min(margin, n) * (i == axis),) * 2 for i, n in enumerate(blank.shape)]
    inside = tuple(slice(m, m + n) for (m, _), n in zip(margins, blank.shape, strict=True))

    def drawn_on_a_canvas():
        canvas = np.pad(blank, margins, constant_values=1)
        case.forward(out=canvas[inside])
        return canonical(canvas)

    expected = np.pad(case.forward(), margins, constant_values=1)
    assert_same_bits(everywhere(drawn_on_a_canvas), expected)


@with_out
@given(data=st.data(), shift=st.sampled_from([0, 0, 1, -1, 16, -16, 64, -64, 4096]))
def test_out_may_overlap_the_image(name, data, shift):
    case = data.draw(cases(name))
    blank = case.blank()
    image, out = memory.overlapping(case.image, blank, shift)
    expected = case.forward(out=out.copy())
    assert_same_bits(case.forward(image, out), expected)


@every_operator
@given(data=st.data(), flipped=st.sets(st.integers(0, 4), max_size=2), use_out=st.booleans())
def test_nothing_is_touched_past_either_end(name, data, flipped, use_out):
    case = data.draw(cases(name))
    blank = case.blank() if use_out and not case.row.stored else None
    assert case.form.size
    expected = case.forward()

    def call(side):
        out = None if blank is None else guarded(blank, side)
        image = guarded(case.image, side, flipped)
        with memory.guarded_allocations(side):
            result = case.forward(image, out, lambda array: guarded(array, side))
        return canonical(result)

    assert_same_bits(everywhere(lambda: call("start")), expected)
    assert_same_bits(everywhere(lambda: call("end")), expected)
