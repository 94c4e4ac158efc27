#!/usr/bin/env python3
"""Time `read` and `write` on one thread and in memory, beside peers and beside the codec alone."""

from __future__ import annotations

import argparse
import io
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import cv2
import imagecodecs
import numpy as np
from compare import race
from PIL import Image, ImageCms

import megimg

IMAGES = Path(__file__).resolve().parents[2] / "shared" / "images"

Call = Callable[[], Any]
Case = tuple[str, Call, Call, dict[str, Call]]
"""A name, megimg's call, its codec's alone, and the peers'."""


def saved(image: Image.Image, format: str, **options: Any) -> bytes:
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def written(pixels: Any, format: str) -> bytes:
    megimg.write(file := io.BytesIO(), pixels, format=format)
    return file.getvalue()


def stream_of(png: bytes) -> bytes:
    from megimg._files.codecs.png_chunks import split

    return b"".join(body for kind, body in split(png) if kind == b"IDAT")


def reading(name: str, data: bytes) -> Case:
    peers = {"OpenCV": partial(cv2.imdecode, np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)}
    codec = peers["imagecodecs"] = partial(imagecodecs.jpeg8_decode, data)
    if data.startswith(b"\x89PNG"):
        peers["imagecodecs"] = partial(imagecodecs.png_decode, data)
        rows = bytearray(imagecodecs.deflate_decode(stream := stream_of(data)))
        codec = partial(imagecodecs.deflate_decode, stream, out=rows)
    return f"Read {name}", partial(megimg.read, data, mode="RGB"), codec, peers


def cases(photo: Image.Image, profile: bytes) -> Iterator[Case]:
    large, small, tiny = map(photo.resize, [(2000, 1500), (500, 375), (64, 64)])
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
    jpeg = partial(saved, format="JPEG", quality=90)
    yield reading("a JPEG of 2000×1500", jpeg(large))
    yield reading("a JPEG of 500×375", jpeg(small))
    yield reading("the same, tagged sRGB", jpeg(small, icc_profile=srgb.tobytes()))
    yield reading("a JPEG of 64×64", jpeg(tiny))
    yield reading("a PNG of 500×375", saved(small, "PNG"))
    yield reading("a PNG of 64×64", saved(tiny, "PNG"))
    wide = jpeg(large, icc_profile=profile)
    transform = ImageCms.buildTransform(io.BytesIO(profile), srgb, "RGB", "RGB")
    pillow = {"Pillow": lambda: np.asarray(transform.apply(Image.open(io.BytesIO(wide))))}
    yield *reading("a JPEG of 2000×1500 in Display P3", wide)[:3], pillow

    rgb, bgr = np.asarray(small), np.asarray(small)[..., ::-1].copy()
    options = [cv2.IMWRITE_JPEG_QUALITY, 85, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    codec = partial(imagecodecs.jpeg8_encode, rgb, 85, subsampling="420", optimize=True)
    peers = {"OpenCV": partial(cv2.imencode, ".jpg", bgr, options)}
    yield "Write a JPEG of 500×375", partial(written, rgb, "jpeg"), codec, peers
    rows = imagecodecs.deflate_decode(stream_of(written(rgb, "png")))
    peers = {"OpenCV": partial(cv2.imencode, ".png", bgr, [cv2.IMWRITE_PNG_COMPRESSION, 4])}
    peers["Pillow"] = partial(saved, small, "PNG")
    codec = partial(imagecodecs.deflate_encode, rows, 6)
    yield "Write a PNG of 500×375", partial(written, rgb, "png"), codec, peers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photo", type=Path, default=IMAGES / "photos" / "boat_4mp.jpg")
    parser.add_argument("--wide", type=Path, default=IMAGES / "icc" / "pizza-rgb8-displayp3.jpg")
    args = parser.parse_args()
    if not (args.photo.exists() and args.wide.exists()):
        print("Skipped: give a photograph as --photo, and one in Display P3 as --wide.")
        return
    cv2.setNumThreads(1)
    megimg.set_num_threads(1)
    photo, profile = Image.fromarray(megimg.read(args.photo)), megimg.info(args.wide).metadata
    print("| Job | ms | Fastest peer | Lead | Times the codec's |\n|---|---|---|---|---|")
    leads = []
    for name, ours, codec, peers in cases(photo, profile.icc_profile):
        times = race({"megimg": ours, "codec": codec, **peers})
        own, peer = times["megimg"], min(peers, key=times.__getitem__)
        leads.append(times[peer] / own)
        print(f"| {name} | {own:.3g} | {peer} | {leads[-1]:.2f} | {own / times['codec']:.2f} |")
    print(f"| Geometric mean | | | {geometric_mean(leads):.2f} | |")


if __name__ == "__main__":
    main()
