#!/usr/bin/env python3
"""Time calls with `nodata` as a multiple of the plain call, for three patterns of missing data."""

from __future__ import annotations

import argparse
from functools import partial

import numpy as np
from compare import race

import megimg

CALLS = {
    "halve, area": partial(megimg.resize, scale=0.5, interpolation="area"),
    "shrink to 0.3, Lanczos3": partial(
        megimg.resize, scale=0.3, interpolation="lanczos3", antialias=True
    ),
    "enlarge by 1.5, linear": partial(megimg.resize, scale=1.5),
    "rotate by 12°": partial(megimg.rotate, degrees=12),
    "blur, σ = 2": partial(megimg.gaussian_blur, sigma=2),
    "mean of 2×2": partial(megimg.pool, window=2, mode="average"),
    "maximum of 3×3": partial(megimg.pool, window=3),
}


def patterns(side: int) -> dict[str, np.ndarray]:
    y, x = np.mgrid[:side, :side] / side
    return {
        "none": np.zeros((side, side), bool),
        "lake and coast": (np.hypot(x - 0.3, y - 0.4) < 0.12) | (x + 0.1 * np.sin(9 * y) > 0.8),
        "scattered": np.random.default_rng(0).random((side, side)) < 0.05,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=4000)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--dtypes", nargs="+", default=["float32", "int16", "uint8"])
    args = parser.parse_args()
    megimg.set_num_threads(args.threads)
    holes = patterns(args.side)
    headings = "Call", "Samples", "Plain, ms", *map(str.capitalize, holes)
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for dtype in args.dtypes:
        whole = np.random.default_rng(1).uniform(50, 200, (args.side, args.side)).astype(dtype)
        images = {name: whole * ~missing for name, missing in holes.items()}
        for name, call in CALLS.items():
            calls = {kind: partial(call, image, nodata=0) for kind, image in images.items()}
            times = race({"plain": partial(call, whole), **calls}, rounds=5)
            ratios = " | ".join(f"{times[kind] / times['plain']:.1f}" for kind in holes)
            print(f"| {name} | {dtype} | {times['plain']:.1f} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
