"""tile, repeat and convert_layout, against NumPy."""

import itertools

import numpy as np
import pytest
from support import BATCH_LAYOUTS, against_guard, awkward_copies, everywhere, from_nchw, noise

import megimg


def numpy_repeat(array, times):
    for axis, count in enumerate(times):
        array = array.repeat(count, axis)
    return array


EXPANSIONS = pytest.mark.parametrize(
    ("expand", "oracle"), [(megimg.tile, np.tile), (megimg.repeat, numpy_repeat)]
)


def assert_copy(result, expected, source):
    assert result.flags.c_contiguous
    assert not np.may_share_memory(result, source)
    assert (result.shape, result.dtype) == (expected.shape, source.dtype)
    assert np.array_equal(result, expected)


@EXPANSIONS
def test_any_rank_and_counts(isa, rng, expand, oracle):
    for _ in range(600):
        rank = rng.integers(0, 5)
        shape = rng.choice([1, 2, 3, 5, 17, 40][: 8 - rank], rank)
        times = rng.choice([1, 1, 2, 3, 9, 70][: 8 - rank], rank)
        array = np.asarray(noise(rng, shape, rng.choice(["u1", "i2", "f4", "f8", "c16"])))
        guarded = against_guard(array, rng.choice(["start", "end"]))
        assert_copy(expand(guarded, times), oracle(array, times), guarded)


@EXPANSIONS
@pytest.mark.parametrize(
    ("shape", "times"),
    [
        ((300, 401, 3), (2, 3, 1)),
        ((600_001,), (2,)),
        ((3,), (300_001,)),
        ((2, 300_001), (3, 1)),
        ((2, 3, 2), (200, 70, 9)),
    ],
)
def test_work_split_at_any_axis(rng, expand, oracle, shape, times):
    array = noise(rng, shape)
    assert_copy(everywhere(lambda: expand(array, times)), oracle(array, times), array)


@EXPANSIONS
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_expanding_any_strides(isa, rng, expand, oracle, dtype):
    array = noise(rng, (5, 23, 3), dtype)
    copies = [*awkward_copies(array).values(), np.broadcast_to(array[:, :1], array.shape)]
    copies.append(np.lib.stride_tricks.sliding_window_view(array[..., 0].copy(), 3, axis=1))
    for copy, times in itertools.product(copies, [(1, 1, 1), (2, 3, 1), (1, 2, 2), (1, 30, 1)]):
        assert_copy(expand(copy, times), oracle(copy, times), copy)


@EXPANSIONS
@pytest.mark.parametrize("dtype", ["?", "U3", "O", "M8[s]", "u1,f4", "bfloat16"])
def test_expanding_any_dtype(expand, oracle, dtype):
    array = np.arange(6).reshape(2, 3).astype(dtype)
    assert_copy(expand(array, (2, 5)), oracle(array, (2, 5)), array)


@pytest.mark.parametrize(
    ("array", "times", "error", "message"),
    [
        ([[1]], (2,), ValueError, "each of the array's 2 axes"),
        ([[1]], 2, TypeError, "each of the array's 2 axes"),
        ([[1]], (2, 0), ValueError, "times must be from 1"),
        ([[1]], (2, 1.5), TypeError, "whole number"),
        ([[]], (2, 2), ValueError, "empty"),
        ([[1, 2, 3]], (2**62, 2**62), MemoryError, "cannot fit"),
    ],
)
def test_bad_expansions(array, times, error, message):
    with pytest.raises(error, match=message):
        megimg.tile(array, times)


def test_quantized_stays_quantized():
    image = megimg.Quantized(np.array([[1, 2]], np.uint8), "quint4", 0.5, 3)
    for result, data in [
        (megimg.tile(image, (1, 2)), [[1, 2, 1, 2]]),
        (megimg.repeat(image, (1, 2)), [[1, 1, 2, 2]]),
        (megimg.convert_layout(image, "hw", "nchw"), [[[[1, 2]]]]),
    ]:
        assert (result.kind, result.scale, result.zero_point) == ("quint4", 0.5, 3)
        assert result.data.tolist() == data


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32"])
@pytest.mark.parametrize("shape", [(3, 128, 5, 19), (1, 64, 2, 3)])
def test_between_any_two_layouts(isa, rng, dtype, shape):
    batch = noise(rng, shape, dtype)
    for source, target in itertools.product(BATCH_LAYOUTS, repeat=2):
        given = against_guard(from_nchw(batch, source), "end")
        assert_copy(megimg.convert_layout(given, source, target), from_nchw(batch, target), given)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32", "int64", "complex128"])
def test_any_count_of_channels(isa, rng, dtype):
    for channels, side in itertools.product(range(1, 19), ["start", "end"]):
        image = against_guard(noise(rng, (67, 63, channels), dtype), side)
        planes = against_guard(image.transpose(2, 0, 1), side)
        assert_copy(megimg.convert_layout(image, "HWC", "CHW"), planes, image)
        assert_copy(megimg.convert_layout(planes, "CHW", "HWC"), image, planes)


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_converting_any_strides(rng, dtype):
    image = noise(rng, (145, 226, 3), dtype)  # two bytes more than a task's share
    planes = image.transpose(2, 0, 1).copy()
    for given, expected, layouts in [(image, planes, "HWC CHW"), (planes, image, "CHW HWC")]:
        for copy in awkward_copies(given).values():
            result = everywhere(lambda: megimg.convert_layout(copy, *layouts.split()))  # noqa: B023
            assert_copy(result, expected, copy)


@pytest.mark.parametrize(
    ("shape", "source", "target", "message"),
    [
        ((4, 4, 3), "HWC", "NCHW4", "blocks of 4, and 3 do not fill them: pad the channels to 4"),
        ((2, 3, 4, 4), "NCHW", "HWC", "one image, got a batch of 2"),
        ((4, 4, 3), "HWC", "HW", "one channel, got 3"),
        ((4, 4, 3), "NCHW", "HWC", "has 4 axes"),
        ((4, 4, 3), "HWC", "WHC", "target must be one of"),
    ],
)
def test_bad_conversions(shape, source, target, message):
    with pytest.raises(ValueError, match=message):
        megimg.convert_layout(np.zeros(shape), source, target)
