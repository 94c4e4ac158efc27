"""Ways to lay out the arrays of a call, none of which may change its result."""

from contextlib import contextmanager
from functools import partial
from unittest import mock

import numpy as np
from hypothesis import strategies as st
from support import AWKWARD, against_guard

FORMS = st.sampled_from([*AWKWARD.values(), np.copy])
WRITABLE_FORMS = st.sampled_from([form for name, form in AWKWARD.items() if name != "read-only"])


def guarded(array, side, flipped=()):
    """Against a guard page, which the `flipped` axes run backwards from."""
    axes = [axis for axis in flipped if axis < array.ndim]
    return np.flip(against_guard(np.flip(array, axes), side), axes)


@contextmanager
def guarded_allocations(side):
    """Results and temporaries lie against a guard page too, and start as litter if they may."""

    def allocate(byte, shape, dtype=float):
        dtype = np.dtype(dtype)
        memory = np.full(int(np.prod(shape)) * dtype.itemsize, byte, np.uint8)
        return against_guard(memory, side).view(dtype).reshape(shape)

    litter = {"start": 0x7F, "end": 0xA5}[side]
    with mock.patch.multiple(np, empty=partial(allocate, litter), zeros=partial(allocate, 0)):
        yield


def broadcast(array, axis):
    """Its first slice along an axis, repeated by a stride of zero."""
    return np.broadcast_to(array.take([0], axis % array.ndim), array.shape)


def overlapping(image, out, shift):
    """Copies of both in one buffer, `out` starting `shift` bytes later. `image` is whole."""
    memory = bytearray(max(image.nbytes, out.nbytes) + abs(shift))
    views = [
        np.ndarray(array.shape, array.dtype, memory, max(offset, 0))
        for array, offset in ((image, -shift), (out, shift))
    ]
    views[1][...], views[0][...] = out, image
    return views


def canonical(array):
    """In native byte order and with one kind of NaN, whose sign and payload are not promised."""
    array = array.astype(array.dtype.newbyteorder("="), order="C")
    if array.dtype.kind not in "iub":
        with np.errstate(invalid="ignore"):
            array[array != array] = np.nan
    return array


def assert_same_bits(result, expected):
    result, expected = canonical(result), canonical(expected)
    if result.tobytes() != expected.tobytes() or result.shape != expected.shape:
        np.testing.assert_array_equal(result, expected, strict=True)
        raise AssertionError("the results differ in the sign of a zero")
