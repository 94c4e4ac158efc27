#!/usr/bin/env python3
"""Time four training recipes beside Albumentations, on one thread.

    augment.py [PHOTO ...] [--mean R] [--worst R] [--load R]

The photographs are shrunk to a longer side of 640, as COCO's are, and every recipe ends in the CHW
floats that a network takes. "load" starts from their JPEG files, so its limit is decoding alone.
"""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import cv2
import numpy as np
from compare import race
from files import PHOTOS

import megimg
from megimg import Pipeline

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
JITTER = 0.4, 0.4, 0.4, 0.1
BOXES = np.float32([20, 15, 90, 120] + np.arange(8)[:, None] * [25, 12, 25, 12])
SAMPLES, ROUNDS = 96, 5

Recipe = Callable[[np.ndarray, Any], np.ndarray]  # of an image and its mask


def peer_recipes() -> dict[str, Recipe]:
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # or importing it looks for a newer release
    import albumentations as A

    def recipe(*steps: Any, masks: bool = False, boxes: bool = False) -> Recipe:
        params = A.BboxParams("pascal_voc", label_fields=[], clip=True) if boxes else None
        compose = A.Compose([*steps, A.Normalize(MEAN, STD)], bbox_params=params, seed=1)

        def run(image: np.ndarray, mask: Any) -> np.ndarray:
            targets = {"mask": mask} if masks else {"bboxes": BOXES} if boxes else {}
            return np.ascontiguousarray(compose(image=image, **targets)["image"].transpose(2, 0, 1))

        return run

    crop = A.RandomResizedCrop((224, 224))
    vary = A.HorizontalFlip(), A.ColorJitter(*JITTER, p=1)
    degrade = A.ToGray(p=0.2), A.GaussianBlur(sigma_limit=(0.1, 2), p=0.5)
    letterbox = A.LongestMaxSize(640), A.PadIfNeeded(640, 640, fill=114)
    move = A.Affine((0.5, 1.5), translate_percent=(-0.1, 0.1), rotate=(-10, 10), fill=114, p=1)
    scale = A.RandomScale((-0.5, 1.0), p=1)
    window = A.RandomCrop(512, 512, pad_if_needed=True, fill_mask=255)
    return {
        "classification": recipe(crop, *vary),
        "self-supervised": recipe(crop, *vary, *degrade),
        "detection": recipe(*letterbox, move, *vary, boxes=True),
        "segmentation": recipe(scale, window, *vary, masks=True),
    }


def our_pipelines() -> dict[str, Pipeline]:
    start = Pipeline()
    crop = start.random_resized_crop(224)
    vary = start.random_flip().color_jitter(*JITTER)
    degrade = start.random_grayscale(0.2).maybe(0.5, start.random_blur((0.1, 2)))
    move = start.random_affine(degrees=10, translate=0.1, scale=(0.5, 1.5), border_value=114)
    pipelines = {
        "classification": crop + vary,
        "self-supervised": crop + vary + degrade,
        "detection": start.letterbox(640, border_value=114) + move + vary,
        "segmentation": start.random_scale((0.5, 2)).random_crop(512) + vary,
    }
    return {name: steps.normalize(MEAN, STD) for name, steps in pipelines.items()}


def our_recipes() -> dict[str, Recipe]:
    rng = np.random.default_rng(1)
    steps = {name: one.convert_layout("CHW") for name, one in our_pipelines().items()}
    detect = partial(steps["detection"].apply, boxes=BOXES, rng=rng)
    segment = partial(steps["segmentation"].apply, mask_fill=255, rng=rng)
    return {
        "classification": lambda image, _: steps["classification"](image, rng=rng),
        "self-supervised": lambda image, _: steps["self-supervised"](image, rng=rng),
        "detection": lambda image, _: detect(image).image,
        "segmentation": lambda image, mask: segment(image, mask=mask).image,
    }


def rates(calls: dict[str, Callable[[], Any]]) -> dict[str, float]:
    """Images a second, in the fastest round."""
    return {name: SAMPLES / ms * 1e3 for name, ms in race(calls, ROUNDS, seconds=0).items()}


def in_memory(images: list[np.ndarray], peer: Recipe, ours: Recipe) -> dict[str, float]:
    pairs = [(image, image[..., 0] // 32) for image in images]
    expected, result = peer(*pairs[0]), ours(*pairs[0])
    if (result.shape, result.dtype) != (expected.shape, expected.dtype):
        sys.exit(f"got {result.dtype} {result.shape}, the peer {expected.dtype} {expected.shape}")

    def run_all(recipe: Recipe) -> None:
        for pair in pairs:
            recipe(*pair)

    return rates({"peer": partial(run_all, peer), "megimg": partial(run_all, ours)})


def from_files(images: list[np.ndarray], peer: Recipe, ours: Pipeline) -> dict[str, float]:
    decode = partial(cv2.imread, flags=cv2.IMREAD_COLOR_RGB)
    with tempfile.TemporaryDirectory() as folder:
        paths = [str(Path(folder, f"{number}.jpg")) for number in range(len(images))]
        for path, image in zip(paths, images, strict=True):
            cv2.imwrite(path, image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 90])
        calls = {
            "decoding": lambda: [decode(path).shape for path in paths],
            "peer": lambda: np.stack([peer(decode(path), None) for path in paths]),
            "megimg": lambda: ours.load(paths, rng=1),
        }
        return rates(calls)


def print_row(name: str, rate: dict[str, float]) -> float:
    ratio = rate["megimg"] / rate["peer"]
    print(f"| {name} | {rate['peer']:.0f} | {rate['megimg']:.0f} | {ratio:.1f} |", flush=True)
    return ratio


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="*", type=Path, default=sorted(PHOTOS.glob("*")))
    parser.add_argument("--mean", type=float, default=0, help="fail under this geometric mean")
    parser.add_argument("--worst", type=float, default=0, help="fail under this single ratio")
    parser.add_argument("--load", type=float, default=0, help="fail under this share of decoding")
    args = parser.parse_args()
    if not args.photos:
        parser.error("name some photographs")
    os.environ["OMP_NUM_THREADS"] = "1"
    cv2.setNumThreads(1)
    megimg.set_num_threads(1)
    shrink = Pipeline().fit(640, antialias=True)
    photos = [shrink(megimg.read(path, mode="RGB")) for path in args.photos]
    images = list(islice(cycle(photos), SAMPLES))
    peer, ours = peer_recipes(), our_recipes()

    print("| Recipe | Albumentations, images/s | megimg, images/s | Speedup |\n|---|---|---|---|")
    ratios = [print_row(name, in_memory(images, peer[name], ours[name])) for name in ours]
    loading = from_files(images, peer["classification"], our_pipelines()["classification"])
    print_row("load", loading)
    mean, worst, load = geometric_mean(ratios), min(ratios), loading["megimg"] / loading["decoding"]
    print(f"\nIn memory, {mean:.2f}x Albumentations (geometric mean), and at worst {worst:.2f}x.")
    print(
        f"load has {load:.2f} of the speed of decoding alone, {loading['decoding']:.0f} images/s."
    )
    return int(mean < args.mean or worst < args.worst or load < args.load)


if __name__ == "__main__":
    sys.exit(main())
