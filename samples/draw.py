"""Draw the sample picture: ``python samples/draw.py FOLDER`` writes FOLDER/scene.png.

It is a cable-stayed bridge at sunset. Its cables, the stripes of the sun, the ripples and the
stars are about a pixel or two wide, so a shrink that aliases breaks them up at once.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw

WIDTH, HEIGHT = 1920, 1280
HORIZON = 900
SUN_X, SUN_Y, SUN_RADIUS = 1010, 600, 250
DECK = 815
PYLONS = ((520, 190), (1500, 190))  # x, and the y of the top
SUPERSAMPLING = 3

Floats = NDArray[np.float64]


def ramp(position: Floats, stops: dict[float, str]) -> Floats:
    """The colours of a gradient, at each position."""
    colours = np.array([ImageColor.getrgb(colour) for colour in stops.values()])
    return np.stack([np.interp(position, list(stops), channel) for channel in colours.T], axis=-1)


def paint(canvas: Floats, colour: str | Floats, coverage: Floats) -> None:
    """Lay a colour over the canvas, as far as it covers each pixel."""
    values = np.array(ImageColor.getrgb(colour)) if isinstance(colour, str) else colour
    canvas += (values - canvas) * np.clip(coverage, 0, 1)[..., None]


def ridge(rng: np.random.Generator, height: float) -> Floats:
    """A mountain skyline: noise at seven scales, sinking towards the sun."""
    x = np.arange(WIDTH)
    noise = np.zeros(WIDTH)
    for octave in range(7):
        knots = np.linspace(0, WIDTH, 7 * 2**octave)
        noise += np.interp(x, knots, rng.uniform(-1, 1, len(knots))) * 0.5**octave
    valley = 1 - 0.75 * np.exp(-(((x - SUN_X) / 420) ** 2))
    return np.asarray(HORIZON - height * valley * (1 + 0.35 * noise))


def bridge() -> Floats:
    """How much of each pixel above the horizon the bridge covers."""
    mask = Image.new("L", (WIDTH * SUPERSAMPLING, HORIZON * SUPERSAMPLING))
    pen = ImageDraw.Draw(mask)

    def line(x0: float, y0: float, x1: float, y1: float, thickness: float) -> None:
        ends = [value * SUPERSAMPLING for value in (x0, y0, x1, y1)]
        pen.line(ends, fill=255, width=round(thickness * SUPERSAMPLING))

    for x, top in PYLONS:
        outline = [(x - 5, top), (x + 5, top), (x + 15, HORIZON), (x - 15, HORIZON)]
        pen.polygon([(u * SUPERSAMPLING, v * SUPERSAMPLING) for u, v in outline], fill=255)
        for cable in range(1, 31):
            for side in (-1, 1):
                line(x, top + 290 - 9 * cable, x + side * (10 + 16 * cable), DECK, 1.6)
    line(0, DECK, WIDTH, DECK, 7)
    line(0, DECK + 22, WIDTH, DECK + 22, 4)
    for x in range(0, WIDTH, 22):
        line(x, DECK, x + 11, DECK + 22, 2)
        line(x + 11, DECK + 22, x + 22, DECK, 2)
    return np.asarray(mask.reduce(SUPERSAMPLING), np.float64) / 255


def land_and_sky(rng: np.random.Generator) -> Floats:
    """Everything above the horizon."""
    y = np.arange(HORIZON, dtype=np.float64)[:, None]
    from_sun = np.hypot(np.arange(WIDTH) - SUN_X, y - SUN_Y)
    sky = {0.0: "#1b2a63", 0.3: "#5b4a9b", 0.55: "#d4739a", 0.75: "#ff9f7a", 1.0: "#ffd08a"}
    canvas = np.repeat(ramp(y / HORIZON, sky), WIDTH, axis=1)

    stars = rng.random(from_sun.shape) < 0.0012
    paint(canvas, "white", stars * rng.random(stars.shape) * (1 - y / 330))
    paint(canvas, "#ffc98f", 0.55 * np.exp(-((from_sun / 480) ** 2)))

    # The stripes grow finer towards the top, so that any shrink meets some that it cannot hold.
    depth = (y - SUN_Y + SUN_RADIUS) / (2 * SUN_RADIUS)
    stripes = 0.5 + 0.5 * np.cos(2 * np.pi * (165 * depth - 62 * depth**2))
    sun = ramp(depth, {0.0: "#fffbe0", 0.6: "#fff0a8", 1.0: "#ffe07a"})
    paint(sun, "#ffa94d", 0.8 * stripes)
    paint(canvas, sun, SUN_RADIUS - from_sun)

    for height, colour in ((250, "#a35f93"), (170, "#6f447f"), (95, "#43306a")):
        mist = ramp((HORIZON - y) / height, {-0.9: "#ffb48c", 0.9: colour})
        paint(canvas, mist, y - ridge(rng, height))
    paint(canvas, "#17132f", bridge())
    return canvas


def water(above: Floats, rng: np.random.Generator) -> Floats:
    """The reflection of `above`, in ripples that crowd towards the horizon."""
    y = np.arange(HEIGHT - HORIZON, dtype=np.float64)[:, None]
    x = np.arange(WIDTH)
    nearness = y / len(y)
    swell = np.zeros((len(y), WIDTH))
    for _ in range(6):
        across = rng.uniform(-0.02, 0.02) * (x - SUN_X) / (nearness + 0.35)
        swell += np.sin(rng.uniform(45, 130) * np.log(nearness + 0.14) + across) / 3
    rows = HORIZON - 1 - 1.75 * y + swell * (2 + 16 * nearness)
    columns = x + swell * (1 + 9 * nearness)
    canvas = above[
        np.clip(rows, 0, HORIZON - 1).astype(int), np.clip(columns, 0, WIDTH - 1).astype(int)
    ]
    paint(canvas, "#141c4d", 0.22 + 0.4 * nearness + 0.13 * swell)
    return np.asarray(canvas)


def scene() -> NDArray[np.uint8]:
    """The sample picture, as HWC RGB."""
    rng = np.random.default_rng(7)
    above = land_and_sky(rng)
    return np.asarray(np.concatenate([above, water(above, rng)]).round(), np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description="Draw the sample picture, FOLDER/scene.png.")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    Image.fromarray(scene()).save(folder / "scene.png", compress_level=3)


if __name__ == "__main__":
    main()
