#!/usr/bin/env python3
"""Find the quality of each lossy format that scores as JPEG's 85 does, by SSIMULACRA 2."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import cache
from io import BytesIO
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from files import PHOTOS
from ssimulacra2 import compute_ssimulacra2

import megimg
from megimg._files.formats import format_named

JPEG_QUALITY = 85
NAMES = {"jpeg": "JPEG", "webp": "WebP", "avif": "AVIF", "heic": "HEIC", "jxl": "JPEG XL"}
USUAL_SLOPE = 0.6  # of the score, for each step of quality


class Trial(NamedTuple):
    score: float
    worst: float
    bytes: float


def encoded(image: np.ndarray, format: str, quality: int | None = None) -> BytesIO:
    file = BytesIO()
    megimg.write(file, image, format=format, quality=quality)
    file.seek(0)
    return file


def trial(images: list[np.ndarray], format: str, quality: int) -> Trial:
    files = [encoded(image, format, quality).getvalue() for image in images]
    scores = [
        compute_ssimulacra2(encoded(image, "bmp"), encoded(megimg.read(file, mode="RGB"), "bmp"))
        for image, file in zip(images, files, strict=True)
    ]
    return Trial(fmean(scores), min(scores), fmean(map(len, files)))


def nearest(score: Callable[[int], float], wanted: float, quality: int) -> int:
    """Of the two neighbours whose scores lie around `wanted`. A score takes seconds, so guess."""
    low, high = 0, 100
    while high - low > 1:
        low, high = (quality, high) if score(quality) < wanted else (low, quality)
        is_between = low > 0 and high < 100
        slope = (score(high) - score(low)) / (high - low) if is_between else USUAL_SLOPE
        quality = min(max(round(quality + (wanted - score(quality)) / slope), low + 1), high - 1)
    return min({low, high} - {0, 100}, key=lambda own: abs(score(own) - wanted))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, default=PHOTOS, help="a folder of JPEGs")
    parser.add_argument("--width", type=int, default=640, help="to which they are shrunk")
    parser.add_argument("--only", choices=list(NAMES)[1:])
    options = parser.parse_args()
    photos = sorted(options.photos.glob("*.jpg"))
    if not photos:
        print(f"Skipped: there are no photographs in {options.photos}; see --photos.")
        return

    how = {"width": options.width, "interpolation": "lanczos3", "antialias": True}
    images = [megimg.resize(megimg.read(photo, mode="RGB"), **how) for photo in photos]
    tried = cache(lambda format, quality: trial(images, format, quality))
    jpeg = tried("jpeg", JPEG_QUALITY)
    print(f"{len(images)} photographs, {options.width} pixels wide\n")
    print("| Format | Quality | Mean score | Worst score | Mean bytes | Of JPEG's |")
    print("|---|---|---|---|---|---|")
    for format in ["jpeg", options.only] if options.only else NAMES:
        quality = JPEG_QUALITY
        if format != "jpeg":
            start = format_named(format).quality
            quality = nearest(lambda q, f=format: tried(f, q).score, jpeg.score, start)
        score, worst, size = tried(format, quality)
        figures = f"{score:.1f} | {worst:.1f} | {size:,.0f} | {size / jpeg.bytes:.0%}"
        print(f"| {NAMES[format]} | {quality} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
