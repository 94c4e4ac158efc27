#!/usr/bin/env python3
"""Time what a call costs apart from its pixels, beside OpenCV: a tiny resize, and new sizes.

A data loader brings a new size with every call, so there no cached plan can help.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import cv2
import numpy as np
from compare import race
from workloads import picture

import megimg

KINDS = {"linear": cv2.INTER_LINEAR, "cubic": cv2.INTER_CUBIC, "area": cv2.INTER_AREA}
NEW_SIZES = 100


def resizes(image: Any, shape: tuple[int, int], kind: str) -> dict[str, Callable[[], Any]]:
    return {
        "opencv": partial(cv2.resize, image, shape[::-1], interpolation=KINDS[kind]),
        "megimg": partial(megimg.resize, image, shape, interpolation=kind),
    }


def tiny(kind: str, shape: tuple[int, int]) -> None:
    times = race(resizes(picture(32, 32), shape, kind))
    ours, theirs = times["megimg"] * 1e3, times["opencv"] * 1e3
    name = f"tiny/{kind}-32-to-{shape[0]}"
    print(f"{name:26}{ours - theirs:+6.1f} µs  opencv {theirs:.1f}  megimg {ours:.1f} µs")


def first_calls(kind: str, shape: tuple[int, int], rng: np.random.Generator) -> None:
    """Each library meets each size once, and they take turns to go first."""
    pixels = picture(1180, 2020).ravel()
    heights, widths = (side + rng.permutation(200)[:NEW_SIZES] for side in (980, 1820))
    times: dict[str, list[float]] = {"opencv": [], "megimg": []}
    for turn, (height, width) in enumerate(zip(heights, widths, strict=True)):
        image = pixels[: height * width * 3].reshape(height, width, 3)
        for name, call in sorted(resizes(image, shape, kind).items(), reverse=bool(turn % 2)):
            start = time.perf_counter()
            call()
            times[name].append((time.perf_counter() - start) * 1e3)
    ours, theirs = median(times["megimg"]), median(times["opencv"])
    name = f"first/{kind}-to-{shape[1]}x{shape[0]}"
    print(f"{name:26}{theirs / ours:6.2f}x    opencv {theirs:.3f}  megimg {ours:.3f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    threads = parser.parse_args().threads
    cv2.setNumThreads(threads)
    megimg.set_num_threads(threads)

    for kind in KINDS:
        for shape in [(20, 20), (48, 48)]:
            tiny(kind, shape)
    rng = np.random.default_rng(0)
    for kind in KINDS:
        for shape in [(224, 224), (675, 1200)]:
            first_calls(kind, shape, rng)


if __name__ == "__main__":
    main()
