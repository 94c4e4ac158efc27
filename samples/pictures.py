"""Draw the manual's pictures: ``python samples/pictures.py docs/images``.

Each is a sheet of captioned panels, and every panel is an operator's own result.
"""

import argparse
from pathlib import Path

import numpy as np
from draw import scene
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

import megimg
from megimg import matrices

GAP, CAPTION_HEIGHT = 8, 28
BACKDROP = (23, 19, 47)
SHARP = {"interpolation": "lanczos3", "antialias": True}
GREY = {"border": "constant", "border_value": 96}

Pixels = NDArray[np.uint8]
Panels = dict[str, Pixels]


def sheet(panels: Panels, columns: int) -> Image.Image:
    """The panels in rows, each centred in a cell of the largest one's size."""
    height, width = np.max([pixels.shape[:2] for pixels in panels.values()], axis=0).tolist()
    across, down = width + GAP, height + CAPTION_HEIGHT
    rows = -(-len(panels) // columns)
    canvas = Image.new("RGB", (GAP + columns * across, GAP + rows * down), BACKDROP)
    pen, font = ImageDraw.Draw(canvas), ImageFont.load_default(14)
    for index, (caption, pixels) in enumerate(panels.items()):
        left, top = GAP + index % columns * across, GAP + index // columns * down
        panel = Image.fromarray(pixels)
        canvas.paste(panel, (left + (width - panel.width) // 2, top + (height - panel.height) // 2))
        centre = (left + width / 2, top + height + CAPTION_HEIGHT / 2 - 1)
        pen.text(centre, caption, fill="white", font=font, anchor="mm")
    return canvas


def shrinks(image: Pixels) -> Panels:
    shape, box = (209, 342), (200, 150, 1400, 883)
    return {
        "linear, without antialiasing": megimg.resize(image, shape, box=box),
        "antialiased lanczos3: the command's default": megimg.resize(
            image, shape, box=box, **SHARP
        ),
    }


def operators(small: Pixels) -> Panels:
    y, x = np.mgrid[:120, :180].astype(np.float32)
    leaning = matrices.affine(scale=0.75, shear_degrees=25, center_xy=(89.5, 59.5))
    frame = [(0, 0), (179, 0), (179, 119), (0, 119)]
    corners = [(45, 18), (160, 6), (172, 112), (8, 92)]
    slanted = megimg.warp_perspective(
        small, matrices.from_points(frame, corners, kind="perspective"), antialias=True, **GREY
    )
    half = megimg.resize(small, scale=0.5, **SHARP)
    return {
        "the input": small,
        "resize": half,
        "crop": megimg.crop(small, (10, 10, 130, 90)),
        "pad": megimg.pad(megimg.crop(small, (15, 15, 165, 105)), 15, border_value=255),
        "flip": megimg.flip(small, horizontal=True),
        "rotate": megimg.rotate(small, 20, expand=False, **GREY),
        "warp_affine": megimg.warp_affine(small, leaning, antialias=True, **GREY),
        "remap": megimg.remap(small, np.dstack([x, y + 5 * np.sin(x / 9)])),
        "warp_perspective": slanted,
        "rectify, of that": megimg.rectify(slanted, corners, (120, 180)),
        "gaussian_blur": megimg.gaussian_blur(small, 3),
        "cvt_color": megimg.cvt_color(small, "RGB2GRAY"),
        "pool (max), then repeat": megimg.repeat(megimg.pool(small, 6), (6, 6, 1)),
        "adaptive_pool, then repeat": megimg.repeat(
            megimg.adaptive_pool(small, (6, 9)), (20, 20, 1)
        ),
        "tile": megimg.tile(half, (2, 2, 1)),
        "normalize, from -2 to 2": np.uint8(
            np.clip(megimg.normalize(small, (0.65, 0.45, 0.5), 0.15) * 64 + 128, 0, 255)
        ),
    }


def filters(small: Pixels) -> Panels:
    sobel = megimg.correlate(small, [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]], dtype=np.int16)
    return {
        "the input": small,
        "box_blur": megimg.box_blur(small, 9),
        "median_blur": megimg.median_blur(small, 9),
        "sharpen": megimg.sharpen(small, 2, amount=2),
        "correlate: emboss": megimg.correlate(small, [[-2, -1, 0], [-1, 1, 1], [0, 1, 2]]),
        "correlate: Sobel, in int16": megimg.convert_dtype(sobel, "u1", value_range=(-255, 255)),
        "erode": megimg.erode(small, 3),
        "dilate": megimg.dilate(small, 3),
        "opening": megimg.opening(small, 7),
        "closing": megimg.closing(small, 7),
        "erode, by a row": megimg.erode(small, (1, 9)),
        "dilate, by a disc": megimg.dilate(small, np.hypot(*np.mgrid[-4:5, -4:5]) < 4.4),
    }


def tones(small: Pixels) -> Panels:
    grey, inset = megimg.cvt_color(small, "RGB2GRAY"), megimg.resize(small, scale=0.4, **SHARP)
    framed = megimg.pad(inset, ((20, 52), (30, 78)), border_value=255)
    return {
        "the input": small,
        "adjust": megimg.adjust(small, saturation=1.5, hue=0.3),
        "autocontrast": megimg.autocontrast(small, cutoff=10),
        "equalize": megimg.equalize(small),
        "equalize, in tiles": megimg.equalize(small, tiles=4, clip_limit=4),
        "threshold: otsu": megimg.threshold(grey),
        "threshold: mean": megimg.threshold(grey, "mean", window=15, offset=5),
        "invert": megimg.invert(small),
        "posterize": megimg.posterize(small, 2),
        "solarize": megimg.solarize(small, 0.6),
        "lut": megimg.lut(small, (np.arange(256) ** 2 // 255).astype(np.uint8)),
        "convert_dtype, of a range": megimg.convert_dtype(small, "u1", value_range=(0, 160)),
        "composite": megimg.composite(small, inset, "bottom-right", margin=6, opacity=0.8),
        "blend": megimg.blend(small, megimg.flip(small, horizontal=True), 0.5),
        "with margins": framed,
        "trim, of that": megimg.trim(framed),
    }


def interpolations() -> Panels:
    dots = np.full((5, 5), 64, np.uint8)
    dots[1, 1] = dots[3, 2:4] = dots[2, 3] = 208
    names = ("nearest_exact", "linear", "catmull_rom", "cubic", "lanczos3", "lanczos4")
    return {name: megimg.resize(dots, (120, 120), interpolation=name) for name in names}


def borders(image: Pixels) -> Panels:
    small = megimg.resize(image, (56, 56), box=(400, 150, 1250, 1000), **SHARP)
    names = ("replicate", "reflect", "wrap", "constant")
    return {name: megimg.pad(small, (40, 62), border=name, border_value=96) for name in names}


def horizons() -> Panels:
    floor = megimg.repeat(np.array([[0, 255], [255, 0]], np.uint8), (16, 16))
    matrix = [[150, 0, -27000], [0, 0, 45000], [0, 1, 4]]
    return {
        f"antialias={antialias}": megimg.warp_perspective(
            floor, matrix, (160, 368), antialias=antialias, border="wrap"
        )
        for antialias in (False, True)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Draw the manual's pictures into FOLDER.")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    image = scene()
    small = megimg.resize(image, (120, 180), box=(200, 120, 1640, 1080), **SHARP)
    sheets = {
        "resize.webp": sheet(shrinks(image), 2),
        "operators.webp": sheet(operators(small), 4),
        "filters.webp": sheet(filters(small), 4),
        "tone.webp": sheet(tones(small), 4),
        "interpolations.png": sheet(interpolations(), 6),
        "borders.webp": sheet(borders(image), 4),
        "antialias.png": sheet(horizons(), 2),
    }
    for name, picture in sheets.items():
        megimg.write(folder / name, picture, quality=92)


if __name__ == "__main__":
    main()
