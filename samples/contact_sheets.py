"""Draw the random steps' pictures: ``python samples/contact_sheets.py docs/images``.

A kite and a boat are painted on the sample picture. Each panel is a result of `Pipeline.apply`,
with its mask outlined in white, its boxes in green, and the kite's corners as dots.
"""

import argparse
from pathlib import Path

import numpy as np
from draw import scene
from pictures import SHARP, Panels, Pixels, sheet
from PIL import Image, ImageDraw

import megimg
from megimg import Pipeline, Sample

SHAPE, FINER = (120, 180), 4
# In pixel edges. The kite's corners are its top, left, bottom and right.
KITE = np.array([(52, 14), (33, 33), (52, 66), (71, 33)])
BOAT = np.array([(112, 48), (146, 88), (154, 90), (142, 104), (108, 104), (98, 90), (112, 88)])
DOTS, FLIP_PAIRS = ("white", "red", "white", "cyan"), [(1, 3)]
GREY = {"border_value": 96}

START = Pipeline()
MOVES = {
    "random_resized_crop": START.random_resized_crop(SHAPE, scale=(0.3, 1)),
    "random_crop": START.random_crop((90, 120)),
    "random_scale": START.random_scale((0.5, 1)),
    "random_flip": START.random_flip(0.5, 0.5),
    "random_quarter_turn": START.crop((30, 0, 150, 120)).random_quarter_turn(),
    "random_affine": START.random_affine(degrees=30, translate=0.1, scale=0.3, shear=10, **GREY),
    "random_perspective": START.random_perspective(0.5, **GREY),
    "random_elastic": START.random_elastic(250, 8, **GREY),
}
TONES = {
    "color_jitter": START.color_jitter(0.4, 0.4, 0.4, 0.1),
    "random_grayscale": START.random_grayscale(0.5),
    "random_blur": START.random_blur((0.1, 3)),
    "random_noise": START.random_noise((0.02, 0.2)),
    "random_erase": START.random_erase(1),
    "lighting": START.lighting(1),
    "rand_augment": START.rand_augment(2, 15, **GREY),
    "trivial_augment": START.trivial_augment(**GREY),
}


def subject() -> Sample:
    large = megimg.resize(scene(), np.multiply(SHAPE, FINER), box=(200, 120, 1640, 1080), **SHARP)
    for outline, colour in ((KITE, (250, 200, 40)), (BOAT, (40, 110, 230))):
        large[megimg.fill_polygons(large.shape[:2], [outline * FINER], True)] = colour
    return Sample(
        megimg.pool(large, FINER, mode="average"),
        mask=megimg.fill_polygons(SHAPE, [KITE, BOAT], [1, 2]),
        boxes=np.array([(*one.min(axis=0), *one.max(axis=0)) for one in (KITE, BOAT)]),
        keypoints=KITE[None] - 0.5,
    )


def moved(steps: Pipeline, sample: Sample, rng: np.random.Generator) -> Sample:
    targets = {"mask": sample.mask, "boxes": sample.boxes, "keypoints": sample.keypoints}
    return steps.apply(sample.image, **targets, flip_pairs=FLIP_PAIRS, rng=rng)


def marked(sample: Sample) -> Pixels:
    pixels = sample.image.copy()
    pixels[megimg.erode(sample.mask, 3) != sample.mask] = 255
    picture = Image.fromarray(pixels)
    pen = ImageDraw.Draw(picture)
    for left, top, right, bottom in sample.boxes.round():
        pen.rectangle((left, top, max(right - 1, left), max(bottom - 1, top)), outline="lime")
    for kite, corner in np.argwhere(sample.visible):
        x, y = sample.keypoints[kite, corner].round()
        pen.ellipse((x - 3, y - 3, x + 3, y + 3), fill=DOTS[corner], outline="black")
    return np.asarray(picture)


def draws(steps: dict[str, Pipeline], sample: Sample, rng: np.random.Generator) -> Panels:
    return {
        f"{name}, {number}": marked(moved(pipeline, sample, rng))
        for name, pipeline in steps.items()
        for number in (1, 2)
    }


def mosaics(sample: Sample, rng: np.random.Generator) -> Panels:
    tile = START.random_scale((0.6, 0.9)).random_flip()
    panels = {"the input": marked(moved(START, sample, rng))}
    for number in (1, 2):
        tiles = [moved(tile, sample, rng) for _ in range(4)]
        panels[f"mosaic, {number}"] = marked(megimg.mosaic(tiles, (180, 242), rng=rng))
    return panels


def main() -> None:
    parser = argparse.ArgumentParser(description="Draw the random steps' pictures into FOLDER.")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    sample, rng = subject(), np.random.default_rng(3)
    sheets = {
        "random-moves.webp": sheet(draws(MOVES, sample, rng), 4),
        "random-tones.webp": sheet(draws(TONES, sample, rng), 4),
        "mosaic.webp": sheet(mosaics(sample, rng), 3),
    }
    for name, picture in sheets.items():
        megimg.write(folder / name, picture, quality=88)


if __name__ == "__main__":
    main()
