"""Flatten a page: ``python samples/page.py FOLDER``.

It draws a page, photographs it at a slant on a desk (FOLDER/desk.png), notes where the corners
are (FOLDER/corners.txt) and flattens it again (FOLDER/page.png). The last step is also:

    megimg rectify FOLDER/desk.png -o flat.png --corners FOLDER/corners.txt
"""

import argparse
import textwrap
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

import megimg
from megimg import matrices

PAGE_WIDTH, PAGE_HEIGHT, MARGIN = 840, 1188, 80
PHOTO_WIDTH, PHOTO_HEIGHT = 1600, 1200
FOCAL_LENGTH, DISTANCE = 1800, 2000  # in pixels of the photograph and of the page
PITCH_DEGREES, ROLL_DEGREES = 42, 24
TEXT = (
    "A camera keeps straight lines straight, and little else. The far edge of this page is "
    "shorter than the near one, and none of its corners is square.",
    "Four corners are enough to undo that. They even tell the page's proportions, since only one "
    "lens could have made a right angle look as these do.",
    "If the figure below is a circle in a square, the page is flat again.",
)

Pixels = NDArray[np.uint8]


def draw_page() -> Pixels:
    page = Image.new("RGB", (PAGE_WIDTH, PAGE_HEIGHT), "#faf6ec")
    pen = ImageDraw.Draw(page)
    pen.text((MARGIN, MARGIN), "On perspective", "#17132f", ImageFont.load_default(64))
    body = "\n\n".join(textwrap.fill(paragraph, 50) for paragraph in TEXT)
    pen.multiline_text((MARGIN, 190), body, "#17132f", ImageFont.load_default(28), spacing=12)
    left, top, side = (PAGE_WIDTH - 400) // 2, 700, 400
    for offset in range(0, side + 1, 50):
        pen.line((left + offset, top, left + offset, top + side), "#5b4a9b", 2)
        pen.line((left, top + offset, left + side, top + offset), "#5b4a9b", 2)
    pen.ellipse((left, top, left + side, top + side), outline="#d4533a", width=7)
    return np.asarray(page)


def camera() -> NDArray[np.float64]:
    """The matrix from the page to the photograph."""
    middle = np.array([PAGE_WIDTH - 1, PAGE_HEIGHT - 1]) / 2
    to_desk = matrices.invert(
        matrices.affine(degrees=ROLL_DEGREES, center_xy=middle, translate_xy=-middle - (0, 90))
    )
    pitch = np.radians(PITCH_DEGREES)
    to_space = [[1, 0, 0], [0, np.cos(pitch), 0], [0, -np.sin(pitch), DISTANCE]]
    lens = np.diag([FOCAL_LENGTH, FOCAL_LENGTH, 1.0])
    lens[:2, 2] = (PHOTO_WIDTH - 1) / 2, (PHOTO_HEIGHT - 1) / 2
    return np.asarray(lens @ to_space @ np.vstack([to_desk, (0, 0, 1)]))


def main() -> None:
    parser = argparse.ArgumentParser(description="Photograph a drawn page, and flatten it again.")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)

    matrix = matrices.invert(camera())
    photo = megimg.warp_perspective(
        draw_page(),
        matrix,
        (PHOTO_HEIGHT, PHOTO_WIDTH),
        antialias=True,
        border="constant",
        border_value=(92, 62, 44),
    )
    right, bottom = PAGE_WIDTH - 1, PAGE_HEIGHT - 1
    corners = matrices.map_points(matrix, [(0, 0), (right, 0), (right, bottom), (0, bottom)])
    flat = megimg.rectify(photo, corners, interpolation="catmull_rom", antialias=True)

    megimg.write(folder / "desk.png", photo)
    np.savetxt(folder / "corners.txt", corners, "%.1f", ",", header="x,y")
    megimg.write(folder / "page.png", flat)
    print(
        f"{folder / 'page.png'}: width over height is {flat.shape[1] / flat.shape[0]:.3f}; "
        f"the drawn page's is {PAGE_WIDTH / PAGE_HEIGHT:.3f}"
    )


if __name__ == "__main__":
    main()
