#!/usr/bin/env python3
"""Time tile, repeat and convert_layout beside NumPy, by the median of interleaved calls.

"copy" is NumPy's copy of an array of the result's size: the practical limit on one thread.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations
from statistics import median
from typing import Any

import numpy as np

import megimg

ROUNDS = 10
Call = Callable[[], Any]

EXPANSIONS = [
    ("uint8", (540, 960, 3), (2, 2, 1)),
    ("uint8", (540, 960), (2, 2)),
    ("uint8", (32, 32, 3), (32, 32, 1)),
    ("uint8", (1080, 1920, 1), (1, 1, 3)),
    ("uint8", (270, 480, 3), (2, 2, 2)),
    ("float32", (540, 960, 3), (2, 1, 1)),
    ("float32", (4, 64, 28, 28), (1, 1, 2, 2)),
    ("float32", (4, 28, 28, 64), (1, 2, 2, 1)),
    ("float64", (100_000,), (5,)),
    ("float32", (8, 8), (2, 2)),
]
# The source's shape as NumPy must split it, and the order that it then puts those axes in.
CONVERSIONS = [
    *(
        case
        for dtype, height, width, channels in [
            ("uint8", 1080, 1920, 3),
            ("uint8", 1080, 1920, 4),
            ("uint8", 224, 224, 3),
            ("uint16", 1080, 1920, 3),
            ("float32", 1080, 1920, 3),
            ("float32", 224, 224, 3),
        ]
        for case in [
            (dtype, "HWC", "CHW", (height, width, channels), None, (2, 0, 1)),
            (dtype, "CHW", "HWC", (channels, height, width), None, (1, 2, 0)),
        ]
    ),
    ("float32", "NCHW", "NHWC", (4, 64, 56, 56), None, (0, 2, 3, 1)),
    ("float32", "NHWC", "NCHW", (4, 56, 56, 64), None, (0, 3, 1, 2)),
    ("float32", "NCHW", "NCHW88", (4, 64, 56, 56), (4, 8, 8, 56, 56), (0, 1, 3, 4, 2)),
    ("int8", "NCHW", "NCHW4", (8, 64, 56, 56), (8, 16, 4, 56, 56), (0, 1, 3, 4, 2)),
    ("int8", "NCHW", "NCHW32", (8, 64, 56, 56), (8, 2, 32, 56, 56), (0, 1, 3, 4, 2)),
    ("int8", "NCHW", "CHWN4", (8, 64, 56, 56), (8, 16, 4, 56, 56), (1, 3, 4, 0, 2)),
    ("int8", "NCHW4", "NCHW32", (8, 16, 56, 56, 4), (8, 2, 8, 56, 56, 4), (0, 1, 3, 4, 2, 5)),
]


def numpy_repeat(array: Any, times: tuple[int, ...]) -> Any:
    """Last axis first, which leaves the later passes long runs to copy."""
    for axis in reversed(range(array.ndim)):
        if times[axis] > 1:
            array = array.repeat(times[axis], axis)
    return array


def workloads() -> Iterator[tuple[str, Call, Call]]:
    """Each as its name, megimg's call and NumPy's."""
    rng = np.random.default_rng(0)
    for ours, theirs in [(megimg.tile, np.tile), (megimg.repeat, numpy_repeat)]:
        for dtype, shape, times in EXPANSIONS:
            array = rng.integers(0, 100, shape).astype(dtype)
            name = f"{ours.__name__} {dtype} {shape} by {times}"
            yield name, partial(ours, array, times), partial(theirs, array, times)
    for dtype, source, target, shape, split, order in CONVERSIONS:
        array = rng.integers(0, 100, shape).astype(dtype)
        yield (
            f"{source} to {target} {dtype} {shape}",
            partial(megimg.convert_layout, array, source, target),
            array.reshape(split or shape).transpose(order).copy,
        )


def median_milliseconds(*calls: Call) -> list[float]:
    """They go in every order, since each finds the cache as the one before left it."""
    times: dict[Call, list[float]] = {call: [] for call in calls}
    for order in ROUNDS * list(permutations(calls)):
        for call in order:
            start = time.perf_counter()
            call()
            times[call].append((time.perf_counter() - start) * 1e3)
    return [median(times[call]) for call in calls]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    megimg.set_num_threads(parser.parse_args().threads)
    for name, our_call, numpy_call in workloads():
        result = our_call()
        if result.tobytes() != numpy_call().tobytes():
            raise SystemExit(f"{name}: the results differ")
        ours, numpy, copy = median_milliseconds(our_call, numpy_call, result.copy)
        times = f"numpy {numpy:.3f}  megimg {ours:.3f}  copy {copy:.3f} ms"
        print(f"{name:52}{numpy / ours:6.2f}x  {times}")


if __name__ == "__main__":
    main()
