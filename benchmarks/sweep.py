#!/usr/bin/env python3
"""Look for cliffs: time megimg beside OpenCV on one thread, far from compare.py's workloads.

    sweep.py [WORD ...] [--sample N] [--under R] [--worst R]

A case is named by words, such as "resize linear x0.5 256x256 uint8 c3 whole". Only cases with
every WORD given are run; "a,b" stands for either. Those under the ratio `--under` are timed again,
for longer, and printed. Under MEGIMG_ISA=avx2, OpenCV is held to AVX2 as well.
"""

import argparse
import os
import random
import sys
from collections import defaultdict
from functools import cache, partial
from itertools import product
from statistics import geometric_mean

os.environ["MEGIMG_NUM_THREADS"] = "1"
if os.environ.get("MEGIMG_ISA") == "avx2":
    os.environ.update(OPENCV_IPP="avx2", OPENCV_CPU_DISABLE="AVX512-SKX,AVX512F")

import cv2
import numpy as np
from compare import race
from workloads import picture

import megimg

SIZES = {"256x256": (256, 256), "701x1203": (701, 1203)}
DTYPES = ("uint8", "uint16", "int16", "float32", "float64")
SCALES = (1 / 16, 1 / 8, 1 / 4, 1 / 3, 1 / 2, 0.7, 1.3, 2, 3, 8)
FILTERS = ("nearest", "linear", "cubic", "lanczos4")
BORDERS = ("constant", "replicate", "reflect", "reflect_101", "wrap")
CODES = {
    1: ("GRAY2RGB",),
    2: (),
    3: ("RGB2GRAY", "RGB2BGR", "RGB2RGBA", "RGB2YUV", "YUV2RGB", "RGB2HSV", "HSV2RGB"),
    4: ("RGBA2GRAY", "RGBA2RGB", "RGBA2BGRA"),
}
LARGEST_RESULT = 2**23
BATCH = (32, 64, 64)


def flag(kind, name):
    return getattr(cv2, f"{kind}_{name.upper()}")


def resize(image, kernel, scale):
    height, width = (round(side * scale) for side in image.shape[:2])
    return (
        partial(megimg.resize, shape=(height, width), interpolation=kernel),
        partial(cv2.resize, dsize=(width, height), interpolation=flag("INTER", kernel)),
    )


def warp(image, kind, kernel, border, degrees, scale):
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1 / scale)
    ours = {"interpolation": kernel, "border": border}
    theirs = {"borderMode": flag("BORDER", border)}
    if kind == "remap":
        grid = np.dstack([*np.meshgrid(range(width), range(height)), np.ones((height, width))])
        map_xy = (grid @ matrix.T).astype(np.float32)
        theirs |= {"map1": map_xy, "map2": None, "interpolation": flag("INTER", kernel)}
        return partial(megimg.remap, map_xy=map_xy, **ours), partial(cv2.remap, **theirs)
    functions = megimg.warp_affine, cv2.warpAffine
    if kind == "perspective":
        matrix = np.vstack([matrix, [0.1 / width, -0.05 / height, 1]])
        functions = megimg.warp_perspective, cv2.warpPerspective
    theirs |= {"M": matrix, "dsize": (width, height)}
    theirs["flags"] = flag("INTER", kernel) | cv2.WARP_INVERSE_MAP
    return partial(functions[0], matrix=matrix, **ours), partial(functions[1], **theirs)


def blur(image, ksize, border):
    sigma = ksize / 5
    return (
        partial(megimg.gaussian_blur, sigma=sigma, ksize=ksize, border=border),
        partial(
            cv2.GaussianBlur, ksize=(ksize, ksize), sigmaX=sigma, borderType=flag("BORDER", border)
        ),
    )


def colour(image, code):
    return partial(megimg.cvt_color, code=code), partial(cv2.cvtColor, code=flag("COLOR", code))


def turn(image, degrees):
    code = {90: "90_counterclockwise", 180: "180"}[degrees]
    theirs = partial(cv2.rotate, rotateCode=flag("ROTATE", code))
    return partial(megimg.rotate, degrees=degrees), theirs


def flip(image, horizontal):
    ours = partial(megimg.flip, horizontal=horizontal, vertical=not horizontal)
    return ours, partial(cv2.flip, flipCode=int(horizontal))


def operations(pixels, dtype, channels):
    """Each one's words, and a function from an image to megimg's call and OpenCV's."""
    for kernel, scale in product((*FILTERS, "area"), SCALES):
        if pixels * scale**2 <= LARGEST_RESULT:
            yield f"resize {kernel} x{scale:.3g}", partial(resize, kernel=kernel, scale=scale)
    kinds, angles, zooms = ("affine", "perspective", "remap"), (0, 7, 45, 100), (1 / 16, 0.5, 1, 8)
    for kind, kernel, border, degrees, scale in product(kinds, FILTERS, BORDERS, angles, zooms):
        options = {"kind": kind, "kernel": kernel, "border": border, "degrees": degrees}
        words = f"warp {kind} {kernel} {border} {degrees}deg x{scale:.3g}"
        yield words, partial(warp, **options, scale=scale)
    for ksize, border in product((3, 5, 9, 31), BORDERS[:4]):  # OpenCV's blur cannot wrap.
        yield f"blur k{ksize} {border}", partial(blur, ksize=ksize, border=border)
    for code in CODES[channels] if dtype not in ("int16", "float64") else ():  # as OpenCV has them
        if "HSV" not in code or dtype != "uint16":
            yield f"color {code}", partial(colour, code=code)
    for degrees in (90, 180):
        yield f"move {degrees}deg", partial(turn, degrees=degrees)
    for name in ("horizontal", "vertical"):
        yield f"move {name}", partial(flip, horizontal=name == "horizontal")


def cases():
    forms = [*product(SIZES, ("whole", "cropped")), ("x".join(map(str, BATCH)), "batch")]
    for (size, form), dtype, channels in product(forms, DTYPES, (1, 2, 3, 4)):
        pixels = np.prod(SIZES.get(size, BATCH))
        for words, make in operations(pixels, dtype, channels):
            yield f"{words} {size} {dtype} c{channels} {form}", make, (size, dtype, channels, form)


@cache
def source(size, dtype, channels, form):
    if form == "batch":
        return picture(BATCH[0] * BATCH[1], BATCH[2], channels, dtype).reshape(*BATCH, channels)
    height, width = SIZES[size]
    if form == "cropped":
        return picture(height + 20, width + 37, channels, dtype)[9 : 9 + height, 13 : 13 + width]
    return picture(height, width, channels, dtype)


def calls(make, image):
    if image.ndim < 4:
        ours, theirs = make(image)
        return {"megimg": partial(ours, image), "opencv": partial(theirs, image)}
    ours, theirs = make(image[0])
    return {
        "megimg": partial(ours, image, layout="NHWC"),
        "opencv": lambda: [theirs(one) for one in image],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--sample", type=int, default=400, help="most cases of each operator")
    parser.add_argument("--under", type=float, default=0.9, help="print ratios under this")
    parser.add_argument("--worst", type=float, default=0, help="fail under this ratio")
    args = parser.parse_args()
    cv2.setNumThreads(1)

    groups = defaultdict(list)
    for case in cases():
        words = case[0].split()
        if all(set(wanted.split(",")).intersection(words) for wanted in args.words):
            groups[words[0]].append(case)
    worst, lines = np.inf, []
    for group, members in groups.items():
        chosen = random.Random(0).sample(range(len(members)), min(args.sample, len(members)))
        ratios = []
        for name, make, form in (members[index] for index in sorted(chosen)):
            both = calls(make, source(*form))
            times = race(both, rounds=2, seconds=0.001)
            if times["opencv"] < args.under * times["megimg"]:
                times = race(both, rounds=5, seconds=0.002)
            ratios.append(times["opencv"] / times["megimg"])
            if ratios[-1] < args.under:
                figures = "  ".join(f"{who} {1e3 * took:.1f}" for who, took in times.items())
                print(f"{name:72}{ratios[-1]:5.2f}x  {figures} us", flush=True)
        worst = min(worst, *ratios)
        lines.append(
            f"{group}: {len(ratios)} of {len(members)} cases, mean {geometric_mean(ratios):.2f}x, "
            f"worst {min(ratios):.2f}x, {sum(r < args.under for r in ratios)} under {args.under}"
        )
    print(*lines, sep="\n")
    return int(not lines or worst < args.worst)


if __name__ == "__main__":
    sys.exit(main())
